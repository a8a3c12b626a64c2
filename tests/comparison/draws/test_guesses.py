"""Where a guess could change the verdict there is none, and size is checked before loading."""

import gzip
import io
import os
import shutil
import zipfile
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from worlds import ROOT

import miasuite
from miasuite import InputError
from miasuite.comparison.draws import sources, tool_files
from miasuite.models.backend import without_c_compiler

SHOWN = "[FH][EO][WX]"
STAN = "# stan_version_major = 2\nlp__,word\n"


@pytest.fixture(scope="module")
def words():
    return miasuite.sample(SHOWN, sampler="exact", lexicon="figure8-unequal").draws.words


def check(draws, **options):
    return miasuite.check(SHOWN, draws, lexicon="figure8-unequal", **options)


@pytest.mark.parametrize("name", ["log_importance_weight", "lw", "Log IW", "omega"])
def test_what_may_be_weights_is_used_or_waived(words, name):
    draws = pd.DataFrame({"word": words, name: 0.5 * words})
    with pytest.raises(InputError, match=f"--variable log_weight={name} "):
        check(draws)
    assert check(draws, variables=f"log_weight={name}").verdict == "mismatch"
    assert check(draws, variables="weight=none").verdict == "match"


def test_the_same_in_sample_stats(words, tmp_path):
    def saved(name):
        groups = {"posterior": {"word": words}, "sample_stats": {name: 0.5 + words}}
        tree = xr.DataTree.from_dict(
            {
                group: xr.Dataset({key: ("draw", each) for key, each in arrays.items()})
                for group, arrays in groups.items()
            }
        )
        tree.to_netcdf(tmp_path / f"{name}.nc", engine="h5netcdf")
        return tmp_path / f"{name}.nc"

    assert check(saved("Weight")).verdict == "mismatch"
    with pytest.raises(InputError, match="lw may hold the draws' weights"):
        check(path := saved("lw"))
    assert check(path, variables={"log_weight": "lw"}).verdict == "mismatch"


def test_columns_that_cannot_change_the_verdict_stop_nothing(words, rng):
    others = {"lw": np.zeros(len(words)), "seconds": rng.random(len(words)), "lp": -0.5 * words}
    assert check({"word": words, "group": words // 2, **others}).verdict == "match"


def test_a_parameter_from_an_mcmc_program_is_no_weight(words, rng):
    arrays = {"word": words, "mu": words + rng.normal(size=len(words))}
    posterior = xr.Dataset({key: ("draw", each) for key, each in arrays.items()})
    posterior.attrs["inference_library"] = "pymc"
    assert check(posterior).verdict == "match"
    with pytest.raises(InputError, match="lw may hold"):
        check(posterior.rename(mu="lw"))


def test_a_samplers_stray_weights_are_refused(words):
    with pytest.raises(InputError, match="a sampler function must return it"):
        miasuite.validate(
            SHOWN, sampler=lambda *_: {"word": words, "w": words}, lexicon="figure8-unequal"
        )


@pytest.mark.parametrize("labels", [[3, 1, 2], ["c", "a", "b"], [30, 10, 20]], ids=str)
def test_columns_go_by_the_models_labels(labels, rng):
    with without_c_compiler():
        import pymc as pm

        with pm.Model(coords={"site": labels}) as model:
            pm.Bernoulli("x", np.array([0.1, 0.5, 0.8]), dims="site")
    drawn = miasuite.exact(model).draw(50_000, rng)["x"]
    table = pd.DataFrame(drawn, columns=[f"x[{label}]" for label in labels])
    assert miasuite.judge(model, table).verdict == "match"
    table = table[sorted(table)]
    if labels == [3, 1, 2]:
        assert (
            miasuite.judge(model, pd.DataFrame(drawn, columns=["x.3", "x.1", "x.2"])).verdict
            == "match"
        )
        with pytest.raises(InputError, match=r"--variable 'x=x\[label\]'"):
            miasuite.judge(model, table)
        assert miasuite.judge(model, table, variables="x=x[position]").verdict == "mismatch"
    assert miasuite.judge(model, table, variables="x=x[label]").verdict == "match"


def test_sticky_chains_with_their_axes_swapped(words):
    chains = np.repeat(words[:3200], 10).reshape(32, -1)
    assert check({"word": chains}).verdict != "mismatch"
    with pytest.raises(InputError, match=r"\(draw, chain\)"):
        check({"word": chains.T})
    assert check({"word": chains.reshape(-1, 10)[:, :5]}).draws == 16_000


def test_indices_from_one_are_refused_though_the_posterior_is_smooth(rng):
    p = np.exp(-0.5 * ((np.arange(100) - 50) / 8) ** 2)
    lexicon = dict(zip((a + b for a in "ABCDEFGHIJ" for b in "ABCDEFGHIJ"), p, strict=True))
    drawn = miasuite.sample("__", sampler="exact", lexicon=lexicon).draws.words
    with pytest.raises(InputError, match="--index-base 1"):
        miasuite.check("__", {"word": drawn + 1}, lexicon=lexicon)


def test_a_record_speaks_only_for_the_content_that_it_was_saved_with(cli, caplog):
    drawn = miasuite.sample("WOR[RK]", sampler="exact", trials=500, out="d.csv").draws.words
    pd.DataFrame({"word": drawn + 1}).to_csv("d.csv", index=False)
    with pytest.raises(InputError, match="--index-base 1"):
        miasuite.check("WOR[RK]", "d.csv")
    assert miasuite.load("d.csv").attrs == {}
    assert "d.csv.json is not the record" in caplog.text


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (lambda text: text + text, "lines where CODAindex.txt has"),
        (lambda text: "".join(f"9{line}" for line in text.splitlines(True)), "other iterations"),
        (None, "is older than"),
    ],
)
def test_a_coda_chain_left_from_another_run(cli, change, sign):
    shutil.copytree(ROOT / "tests" / "fixtures" / "jags", ".", dirs_exist_ok=True)
    Path("CODAchain3.txt").write_text((change or str)(Path("CODAchain1.txt").read_text()))
    if change is None:
        os.utime("CODAchain3.txt", (0, 0))
    with pytest.raises(InputError, match=f"CODAchain3.txt .*{sign}"):
        check("CODAindex.txt", index_base=1)
    assert check(["CODAchain1.txt", "CODAchain2.txt"], index_base=1).draws == 20


@pytest.mark.parametrize("old", [0.5, 0.56])
def test_and_one_whose_time_a_copy_has_hidden(cli, old):
    rng = np.random.default_rng(0)
    Path("CODAindex.txt").write_text("word 1 10000\n")
    chains = [Path(f"CODAchain{n}.txt") for n in (1, 2, 3, 4)]
    for hour, (chain, p) in enumerate(zip(chains, (0.5, 0.5, old, old), strict=True)):
        chain.write_text("".join(f"{i} {1 + (rng.random() < p)}\n" for i in range(10_000)))
        os.utime(chain, (3600 * hour, 3600 * hour))
    assert check(chains, index_base=1).draws == 40_000
    if old == 0.5:
        assert check("CODAindex.txt", index_base=1).draws == 40_000
    else:
        with pytest.raises(InputError, match=r"CODAchain3\.txt differs from the chains before"):
            check("CODAindex.txt", index_base=1)


def test_compressed_stan_and_old_netcdf(cli):
    Path("s.csv.gz").write_bytes(
        gzip.compress(f"{STAN}0,1\n# Adaptation terminated\n0,2\n".encode())
    )
    assert check("s.csv.gz", index_base=1).draws == 1
    xr.Dataset({"word": ("draw", np.int32([0, 1]))}).to_netcdf("old.nc", engine="scipy")
    with pytest.raises(InputError, match="NetCDF-3"):
        check("old.nc")


def test_too_many_draws_are_refused_before_they_are_loaded(cli, monkeypatch):
    for loader in ("_from_stan", "_from_npz", "_from_netcdf"):
        monkeypatch.setattr(sources, loader, pytest.fail)
    for name, size in (("word", 2 * 10**8), ("log_weight", 10**9)):
        with h5netcdf.File(f"{name}.nc", "w") as file:
            file.dimensions = {"one": 1, "many": size}
            draws, stats = map(file.create_group, ("posterior", "sample_stats"))
            draws.create_variable("word", ("many" if name == "word" else "one",), "i1")
            stats.create_variable("log_weight", ("one" if name == "word" else "many",), "f8")
    header = io.BytesIO()
    shape = {"descr": "|i1", "fortran_order": False, "shape": (3 * 10**8,)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile("d.npz", "w") as archive:
        archive.writestr("word.npy", header.getvalue())
    for name in ("word.nc", "log_weight.nc", "d.npz"):
        with pytest.raises(InputError, match="00,000,000 draws are over the limit"):
            check(name)
    monkeypatch.setattr(tool_files, "MAX_TRIALS", 10)
    Path("s.csv").write_text(STAN + "0,1\n" * 6)
    with pytest.raises(InputError, match="12 draws are over the limit"):
        check(["s.csv", "s.csv"])
