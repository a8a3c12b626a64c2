"""Draws as other tools write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from worlds import ROOT

import miasuite

SHOWN, LEXICON = "[FH][EO][WX]", ["--lexicon", "figure8-unequal"]
OPTIONS = {"lexicon": "figure8-unequal"}


@pytest.fixture(scope="module")
def exact():
    return miasuite.sample(SHOWN, sampler="exact", trials=40_000, **OPTIONS).draws


def columns(draws, pattern, first=1, base=0):
    letters = {pattern.format(p + first): each + base for p, each in enumerate(draws.letters.T)}
    return pd.DataFrame({"word": draws.words + base, **letters})


def check(draws, **options):
    return miasuite.check(SHOWN, draws, **OPTIONS, **options)


@pytest.mark.parametrize(
    "pattern", ["letters[{}]", "letters.{}", "letter{}", "Letter_{}", "letters.{}."]
)
def test_junk_in_a_column_for_each_position_is_a_mismatch(pattern, exact):
    frame = columns(exact, pattern).head(3000)
    assert check(frame.iloc[:, ::-1]).verdict == "inconclusive"
    frame[pattern.format(1)] = 25
    assert (check(frame).verdict, check(frame).tested) == ("mismatch", "joint")


def test_every_form_gets_the_same_answer(exact, tmp_path):
    arrays = {"word": exact.words, "letters": exact.letters}
    np.savez(tmp_path / "d.npz", **arrays)
    dataset = xr.Dataset(
        {"word": ("draw", exact.words), "letters": (("p", "draw"), exact.letters.T)}
    )
    dataset.to_netcdf(tmp_path / "d.nc", engine="h5netcdf")
    columns(exact, "letters[{}]", first=0).astype(float).to_csv(tmp_path / "d.csv", index=False)
    forms = [arrays, dataset, *(tmp_path / f"d.{suffix}" for suffix in ("npz", "nc", "csv"))]
    assert {check(form).kl for form in forms} == {check(exact).kl}


def test_stan_files_are_chains_with_indices_from_one(exact, cli, refusal, caplog):
    frame = columns(exact, "letters.{}", base=1)
    frame.insert(0, "lp__", -1.5)
    for chain in range(2):
        header, *rows = frame[chain::2].to_csv(index=False).splitlines()
        lines = [
            "# stan_version_major = 2",
            "#   file = a,b.csv",
            header,
            "0,1,1,1,1",
            "# Adaptation terminated",
        ]
        Path(f"{chain}.csv").write_text(
            "\n".join([*lines, *rows, "# ", "#  Elapsed Time: 1 s", ""])
        )
    result = cli("check", SHOWN, "0.csv", "1.csv", *LEXICON, "--index-base", 1, "--json").json
    assert (result["verdict"], result["draws"], result["diagnostics"]["chains"]) == (
        "match",
        40_000,
        2,
    )
    assert (result["columns"]["unused"], "1 warm-up" in caplog.text) == (["lp__"], True)
    assert "--index-base 1" in refusal("check", SHOWN, "0.csv", "1.csv", *LEXICON)


@pytest.mark.parametrize(
    ("save_warmup", "own", "rows", "kept"),
    [
        ("false (Default)", ["lp__"], 600, 600),
        ("1", ["lp__", "accept_stat__", "stepsize__"], 600, 500),
        ("true", ["lp__"], 130, 30),
        ("true", ["lp__", "accept_stat__"], 500, 500),
    ],
    ids=["not saved", "saved", "stopped early", "fixed_param"],
)
def test_stan_warm_up_that_no_comment_ends_is_left_out(
    save_warmup, own, rows, kept, exact, tmp_path
):
    frame = columns(exact, "letters.{}", base=1).head(rows).assign(**dict.fromkeys(own, 0))
    head = "# stan_version_major = 2\n#   num_samples = 1000\n#   num_warmup = 200\n#   thin = 2\n"
    head += f"#   save_warmup = {save_warmup}\n"
    (tmp_path / "d.csv").write_text(head + frame.to_csv(index=False))
    assert check(tmp_path / "d.csv", index_base=1).draws == kept


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("width", [1, 4, 5])
def test_the_header_that_numpy_writes_names_the_columns(delimiter, width, exact, tmp_path):
    frame = columns(exact, "letter{}", first=0).head(400).assign(accepted=[0, 1] * 200)
    frame, path = frame.iloc[:, :width], tmp_path / "d.txt"
    np.savetxt(path, frame, delimiter=delimiter, header=delimiter.join(frame))
    found, clean = check(path), check(frame)
    assert (found.kl, found.tested, found.draws) == (clean.kl, clean.tested, 400)


def test_the_long_form_is_named(exact):
    draws = {"word": exact.words[None, :9], "letters": exact.letters[None, :9]}
    axes = ("chain", "draw", "letters_dim_0")
    long = xr.Dataset({key: (axes[: v.ndim], v) for key, v in draws.items()}).to_dataframe()
    by_position = long.rename_axis(["chain", "draw", "position"]).drop(columns="letters")
    for frame, sign in ((long, "letters_dim_0"), (by_position, "chain and draw in row 2")):
        with pytest.raises(miasuite.InputError, match=f"{sign}, as the long form"):
            check(frame)


@pytest.mark.parametrize("is_observed", [True, False])
def test_a_model_with_minibatches_is_refused_by_name(is_observed):
    import pymc as pm

    with pm.Model() as model:
        on, batch = pm.Bernoulli("on", 0.5), pm.Minibatch(np.linspace(0, 1, 9), batch_size=3)
        if is_observed:
            pm.Normal("y", on, observed=batch, total_size=9)
        else:
            pm.Potential("y", on * batch.sum())
    with pytest.raises(miasuite.InputError, match=r"pm\.Minibatch"):
        miasuite.judge(model, {"on": [0, 1]})


def test_indices_from_one_that_stay_in_range_are_not_called_wrong():
    words = miasuite.sample("WOR[RK]", sampler="exact").draws.words
    with pytest.raises(miasuite.InputError, match="--index-base 1"):
        miasuite.check("WOR[RK]", {"word": words + 1})
    verdicts = [
        miasuite.check("WOR[RK]", {"word": words + 1}, index_base=b).verdict for b in (1, 0)
    ]
    assert verdicts == ["match", "mismatch"]


def test_coda_files_as_jags_wrote_them(cli, refusal):
    folder = ROOT / "tests" / "fixtures" / "jags"
    index, *chains = (folder / f"CODA{name}.txt" for name in ("index", "chain1", "chain2"))
    for files in ([index], chains, [index, *chains]):
        result = cli("check", SHOWN, *files, *LEXICON, "--index-base", 1, "--json").json
        assert (result["verdict"], result["tested"], result["draws"]) == (
            "inconclusive",
            "joint",
            20,
        )
        for pool, shown in zip(result["marginals"][1:], ("FH", "EO", "WX"), strict=True):
            assert sum(each["sampler"] for each in pool["shares"] if each["label"] in shown) > 0.8
    Path("CODAchain1.txt").write_text(chains[0].read_text()[:100].rpartition("\n")[0])
    assert "needs its index" in refusal("check", SHOWN, "CODAchain1.txt", *LEXICON)
    Path("CODAindex.txt").write_text(index.read_text())
    assert "cut short" in refusal("check", SHOWN, "CODAchain1.txt", *LEXICON)


def test_weights_and_log_q_are_saved_and_read_back(exact, tmp_path, rng):
    for column, suffix in (("log_weight", "csv"), ("log_weight", "nc"), ("log_q", "csv")):
        numbers = np.append(-np.inf if column == "log_weight" else -1, rng.normal(-3, 1, 39_999))
        draws = {"word": exact.words, column: numbers}
        miasuite.sample(
            SHOWN, sampler=lambda *_, d=draws: d, out=tmp_path / f"d.{suffix}", **OPTIONS
        )
        np.testing.assert_allclose(getattr(check(tmp_path / f"d.{suffix}")._draws, column), numbers)


def test_a_header_in_words_still_weights_the_draws():
    assert (
        check(pd.DataFrame({"Word": ["FEW", "HEX"], "Log Weight": [0, -9]})).effective_draws < 1.1
    )


def test_notices(exact, cli, caplog):
    check({"word": exact.words.reshape(-1, 4), "score": 1})
    assert "10,000 chains of 4 draws; if those axes are swapped" in caplog.text
    assert "Columns used: word. Not used: score." in caplog.text
    for name in ("d.csv", "d.nc"):
        cli("sample", "FEW", *LEXICON, "--trials", 10, "--out", name)
        cli("check", SHOWN, name, *LEXICON)
        assert f"{name} was sampled for the display FEW" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "word,letter1,letter3\nFEW,F,W\n",
            "letter1, letter3, and letters needs one for each of its 3",
        ),
        ("letters,letter1,letter2,letter3\nFEW,F,O,W\n", "letters disagrees with letter1"),
        ("word\n1.5\n", "row 2: 1.5 is no word index"),
        ("word\n4\n", "--index-base 1"),
        ("word,weight\nFEW,1\nFEW,-1\n", "row 3: weight cannot be -1"),
        ("word,weight\nFEW,0\n", "every weight is zero"),
        ("word,log_q\nFEW,\n", "row 2: the empty cell under 'log_q'"),
        ("word,chain,word\nFEW,1,HEX\n", "two columns named 'word'"),
    ],
)
def test_bad_columns_name_the_cause(text, cause, refusal):
    Path("d.csv").write_text(text)
    assert cause in refusal("check", SHOWN, "d.csv", *LEXICON)


def test_bad_sets_of_files(refusal):
    Path("a.csv").write_text("word\nFEW\n")
    Path("b.csv").write_text("word,letters\nFEW,FEW\n")
    assert "must hold the same" in refusal("check", SHOWN, "a.csv", "b.csv", *LEXICON)
    Path("d.npz").write_text("word")
    assert "not an .npz file" in refusal("check", SHOWN, "d.npz", *LEXICON)
