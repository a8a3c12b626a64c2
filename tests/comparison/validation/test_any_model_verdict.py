"""`judge`: the verdict for models with no words in them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from worlds import ROOT

import miasuite
from miasuite.models.backend import without_c_compiler
from miasuite.support.user_code import NamedCode

with without_c_compiler():
    import pymc as pm

ASIA, CHAIN = (f"{ROOT}/examples/networks.py:{name}" for name in ("asia", "hidden_markov"))
exact = cache(miasuite.exact)


def test_the_chest_clinic_has_its_known_marginals():
    # From pyAgrum 3.3.1, given dyspnoea.
    expected = {"cancer": 0.1027592, "tuberculosis": 0.0188453, "bronchitis": 0.8339673}
    found = {name: exact(ASIA).marginals[name][1] for name in expected}
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("model", "tested"), [(ASIA, "joint"), (CHAIN, "projections")], ids=range(2)
)
def test_exact_draws_match_and_right_marginals_do_not(model, tested, rng):
    draws = exact(model).draw(100_000, rng)
    right = miasuite.judge(model, draws, scope="full" if tested == "joint" else "local")
    assert (right.verdict, right.tested) == ("match", tested)
    apart = miasuite.judge(
        model, {name: rng.permuted(each, axis=0) for name, each in draws.items()}
    )
    assert (apart.verdict, apart.cause) == ("mismatch", "wrong_distribution")


def test_one_wrong_step_in_a_long_chain_is_found_by_a_projection(rng, tmp_path):
    with without_c_compiler():
        model = NamedCode.find("model", CHAIN).function(100)
    level = miasuite.exact(model).draw(30_000, rng)["level"]
    level[:, 91:] = level[rng.permutation(len(level)), 91:]  # each half is right by itself
    result = miasuite.judge(model, {"level": level}, out=tmp_path)
    assert (result.verdict, result.checks["projections"]) == ("mismatch", "fail")
    assert result.projection.name == "level[90], level[91]"
    assert result.faults[0].where == "`moves` over `level[90]`, `level[91]`"
    assert "level[90], level[91]" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_unknowns_that_share_their_random_numbers_are_a_mismatch(rng):
    with pm.Model() as model:
        pm.Bernoulli("a", 0.5, shape=20)
        pm.Bernoulli("b", 0.4, shape=20)
    right = miasuite.exact(model).draw(100_000, rng)
    assert miasuite.judge(model, right, scope="local").verdict == "match"
    # Every marginal is right, and no factor joins the two.
    a, b = rng.random((2, 100_000, 20))
    b[:, 17] = a[:, 3]
    result = miasuite.judge(model, {"a": a < 0.5, "b": b < 0.4})
    assert (result.verdict, result.projection.name) == ("mismatch", "a[3] and b[17] together")
    assert "`a[3]`" in result.advice and "`b[17]`" in result.advice


def test_a_network_that_is_walled_in_never_matches():
    # Without the evidence a trial's start is an exact draw, and the network is stuck all the same.
    with pm.Model() as copy:
        pm.Bernoulli("b", pm.Bernoulli("a", 0.3))
    for model in (ASIA, copy):
        result = miasuite.judge(model, trials=30_000)
        assert result.verdict != "match"
        assert (result.cause, "is stuck" in result.explanation) == ("poor_mixing", True)
        assert "Longer runs cannot help" in result.advice


def test_draws_of_some_unknowns_under_other_names(cli, refusal, rng):
    draws = exact(ASIA).draw(50_000, rng)
    pd.DataFrame({"lung": draws["cancer"], "smoker": draws["smoker"] == 1, "xray": 0}).to_csv(
        "d.csv", index=False
    )
    named = ["--variable", "cancer=lung", "--variable", "smoker"]
    result = cli("judge", ASIA, "d.csv", *named, "--json", "--out", "r").json
    assert (result["verdict"], result["tested"]) == ("match", "smoker, cancer")
    assert result["columns"] == {"used": ["lung", "smoker"], "unused": ["xray"]}
    assert "went untested" in Path("r/report.html").read_text(encoding="utf-8")
    assert cli("judge", ASIA, "d.csv").status == 1
    assert "no unknown 'lung'" in refusal("judge", ASIA, "d.csv", "--variable", "lung")
    assert "nothing named visit" in refusal("judge", ASIA, "d.csv", "--variable", "visit")


def test_weights_and_log_q_serve_judge_too(rng):
    posterior = exact(ASIA)
    draws = posterior.draw(50_000, rng)
    stated = miasuite.judge(ASIA, {**draws, "log_q": posterior.log_probability(draws)})
    assert (stated.verdict, stated.full_kl.estimate) == ("match", pytest.approx(0))
    # A draw of no weight may be impossible, as in likelihood weighting.
    draws["either"][::10] ^= 1
    weighted = miasuite.judge(ASIA, {**draws, "weight": np.arange(50_000) % 10 > 0})
    assert (weighted.verdict, weighted.effective_draws) == ("match", pytest.approx(45_000))


def test_xarray_draws_are_read_by_their_dimensions_and_labels(rng):
    coords = {"town": ["north", "south"], "day": [1, 2]}
    with pm.Model(coords=coords) as model:
        pm.Bernoulli("rain", np.array([[0.1, 0.3], [0.6, 0.9]]), dims=("town", "day"))
    rain = miasuite.exact(model).draw(30_000, rng)["rain"]
    data = xr.Dataset({"rain": (("draw", "town", "day"), rain)}, coords)
    plain = miasuite.judge(model, {"rain": rain})
    turned = data.sel(town=["south", "north"], day=[2, 1]).transpose("day", "draw", "town")
    assert (plain.verdict, miasuite.judge(model, turned).kl) == ("match", plain.kl)
    with pytest.raises(miasuite.InputError, match="labels east, west, and the model has north"):
        miasuite.judge(model, data.assign_coords(town=["east", "west"]))


def test_a_name_of_the_model_is_taken_for_nothing_else(rng):
    with pm.Model() as model:
        z, z2 = pm.Bernoulli("z", 0.3, shape=2), pm.Bernoulli("z2", 0.8)
        pm.Bernoulli("K", 0.2), pm.Bernoulli("k", 0.7)
        pm.Deterministic("weight", 1 + 4 * z2), pm.Deterministic("n", z.sum())
    draws = miasuite.exact(model).draw(50_000, rng)
    draws |= {"weight": 1 + 4 * draws["z2"], "n": draws["z"].sum(axis=1)}
    result = miasuite.judge(model, draws)
    assert (result.verdict, result.tested, result.effective_draws) == ("match", "joint", 50_000)
    del draws["K"]
    assert miasuite.judge(model, draws).tested == "z, z2, k"
