"""Fitting changed models: their keywords, their ranking, and choices between whole words."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from worlds import ROOT, SMALL_FONT

import miasuite
from miasuite.models.fitting.keywords import free_keywords
from miasuite.studies.fit.fit import Estimate, _at_an_end

POSITION, CONFUSION = (
    f"{ROOT}/examples/models/{name}.py:model" for name in ("position", "confusion")
)
WORDS = {"ABC": 5, "ABD": 2, "CDA": 3, "DDB": 1, "ACC": 2, "CBA": 1}
WORLD = {
    "lexicon": WORDS,
    "font": SMALL_FONT,
    "letter_reliability": 0.9,
    "feature_reliability": 0.95,
}
SHOWN = [f"{word[0]}{letter}_" for word in ("ABC", "CDA", "DDB") for letter in "ABCD"]
QUICK = {"lapse": 0.02, "chains": 2, "tune": 50, "draws": 100, "threads": 1}


@pytest.fixture(scope="module")
def trials():
    given = {"model": POSITION, "parameters": {"inner": 4.0}, "trials": 2400}
    return miasuite.simulate(items=SHOWN, **given, **WORLD).to_frame()


def test_a_keyword_comes_back_and_its_model_ranks_first(trials, tmp_path):
    models, free = ["standard", POSITION], "inner=1:8"
    found = miasuite.fit(
        trials, "frequency", model=models, free=free, out=tmp_path, **QUICK, **WORLD
    )
    assert found.ranking == ["frequency in position", "frequency in standard"]
    assert found.comparison[0].separated
    best = found.fits["frequency in position"]
    inner = best.parameters["inner"]
    assert inner.lower < 4 < inner.upper < inner.lower + 2
    assert not best.approximation.interpolation.matters
    settings = found.provenance["settings"]
    assert settings["parameters"]["inner"] == "Uniform(1, 8)"
    assert [each.get("model") for each in settings["models"]] == [None, POSITION]
    assert "parameters" not in settings["models"][1]

    # The table against the model read in full, at the posterior's mean.
    at_mean = {"model": POSITION, "parameters": {"inner": inner.mean}, **WORLD}
    words = miasuite.posterior("AD_", **at_mean).words
    rows = pd.DataFrame({"display": "AD_", "response": list(WORDS)})
    expected = [0.98 * words[each] + 0.02 / len(WORDS) for each in WORDS]
    assert found.predict(rows)["probability"].tolist() == pytest.approx(expected, abs=0.002)
    saved = miasuite.load(tmp_path / "fit-frequency-in-position.nc")
    assert float(saved.posterior["inner"].mean()) == pytest.approx(inner.mean)


@pytest.mark.parametrize(
    ("interval", "ends"), [((1.7, 1.997), "2"), ((1.02, 1.98), "1 and 2"), ((1.2, 1.8), None)]
)
def test_a_range_that_cuts_an_interval_off_is_a_fault(interval, ends):
    found = Estimate(1.5, 0.1, *interval, 1.0, 1000, 1000)
    faults = _at_an_end({"inner": found}, free_keywords("inner=1:2"))
    assert [f"cut off by its range, at {ends}." in each for each in faults] == [True] * bool(ends)


@pytest.mark.parametrize(
    ("distribution", "ends"),
    [
        (lambda: pm.Normal.dist(1, 2), (-np.inf, np.inf)),
        (lambda: pm.HalfNormal.dist(2), (0, np.inf)),
        (lambda: pm.Uniform.dist(2, 3), (2, 3)),
    ],
)
def test_a_distribution_gives_a_keyword_its_ends(distribution, ends):
    found = free_keywords({"slope": distribution()})["slope"]
    assert (found.lower, found.upper) == pytest.approx(ends)
    assert found.lower < found.likely[0] < found.likely[1] < found.upper


def idle(specification, display, slope=1.0):
    return miasuite.pymc_model(specification, display)


def tilted(specification, display, slope=1.0):
    with miasuite.pymc_model(specification, display) as model:
        pm.Potential("tilt", slope * model["word"])
    return model


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": CONFUSION, "free": "slop=0:1"}, "did you mean 'slope'"),
        ({"model": CONFUSION, "free": "slope=1"}, "takes NAME=LOW:HIGH"),
        ({"model": CONFUSION, "free": "slope=2:1"}, "the lower one first"),
        ({"model": CONFUSION, "free": "hide=0:1"}, "one of the fit's own names"),
        ({"model": CONFUSION, "free": "slope=0:1", "parameters": "slope=1"}, "both --set and"),
        ({"model": [CONFUSION, CONFUSION]}, "is given twice"),
        ({"model": POSITION, "free": "inner=-1:3"}, r"at inner = -0\.99.*narrow its range"),
        ({"model": idle, "free": "slope=0:1"}, "slope makes no difference"),
        ({"model": tilted, "free": "slope=0:1"}, "weighs the words anew"),
    ],
)
def test_a_keyword_that_cannot_be_fitted_is_refused(options, message):
    rows = pd.DataFrame({"display": "AB_", "response": ["ABC", "ABD"]})
    with pytest.raises(miasuite.InputError, match=message):
        miasuite.fit(rows, "frequency", **options, **QUICK, **WORLD)


def test_a_choice_between_whole_words_is_one_rule_in_run_simulate_and_fit():
    items = pd.DataFrame({"display": ["_B_"], "target": "ABD", "foil": "CBA"})
    words = miasuite.posterior("_B_", **WORLD).words
    right = (1 + words["ABD"] - words["CBA"]) / 2
    row = miasuite.run(items, trials=20_000, **WORLD).table.iloc[0]
    assert row.exact_accuracy == pytest.approx(right)
    assert abs(row.network_accuracy - right) < 4 * row.network_accuracy_se
    trials = miasuite.simulate(items=items, trials=4000, lapse=0, **WORLD).to_frame()
    counts = trials["response"].value_counts()
    assert counts["ABD"] / 4000 == pytest.approx(right, abs=0.03) != 0.5
    found = miasuite.fit(trials, "frequency", lapse=0.0, **WORLD).fits["frequency"]
    assert found.elpd == pytest.approx(counts[["ABD", "CBA"]] @ np.log([right, 1 - right]))
    with pytest.raises(miasuite.InputError, match="'DDD' under 'foil' is not in the lexicon"):
        miasuite.run(items.assign(foil="DDD"), **WORLD)
