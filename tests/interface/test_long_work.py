"""A call that will be long says so before its work starts, and a short one says nothing."""

import pymc as pm
import pytest

import miasuite
from miasuite.comparison.fits import study
from miasuite.network import sampling

WORDS = {"lexicon": {"CAT": 5, "COT": 2, "CUT": 3, "HAT": 1, "HOT": 4}}


class Started(Exception):
    pass


def coins():
    with pm.Model() as model:
        pm.Bernoulli("coin", 0.3, shape=3)
    return model


def fit(trials, cycles):
    table = miasuite.simulate(trials=30, **WORDS).to_frame()
    miasuite.fit(
        table, "power", draws=max(50, cycles // 10), chains=max(2, cycles // 20_000), **WORDS
    )


CALLS = {
    "validate": lambda **size: miasuite.validate("C_T", **WORDS, **size),
    "sample": lambda **size: miasuite.sample("C_T", **WORDS, **size),
    "judge": lambda **size: miasuite.judge(coins(), **size),
    "calibrate": lambda **size: miasuite.calibrate(length=3, **WORDS, **size),
    "priors": lambda **size: miasuite.priors("C_T", **WORDS, **size),
    "additivity": lambda **size: miasuite.additivity(["[CH]AT", "[CH]OT"], **WORDS, **size),
    "fit": fit,
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("trials", "cycles"), [(10_000_000, 1_000_000), (1000, 20)])
def test_the_first_guess_comes_before_the_work(name, trials, cycles, monkeypatch, caplog):
    def start(*_, **__):
        raise Started

    monkeypatch.setattr(sampling, "progress", start)
    monkeypatch.setattr(study, "fit_prior", start)
    monkeypatch.setattr("miasuite.support.limits.available_cores", lambda: 2)
    with pytest.raises(Started):
        CALLS[name](trials=trials, cycles=cycles)
    guesses = [each for each in caplog.messages if each.endswith("as a first guess")]
    assert len(guesses) == (cycles > 20)


@pytest.mark.parametrize(("names", "is_long"), [(None, True), ("bayes", False)])
def test_reproduce_guesses_from_the_claims_chosen(names, is_long, monkeypatch, caplog):
    def start(*_):
        raise Started

    monkeypatch.setattr("miasuite.api.reproduce.measure", start)
    with pytest.raises(Started):
        miasuite.reproduce(names, threads=1)
    assert len(caplog.messages) == is_long
    assert all(each.startswith("Claims: may take about") for each in caplog.messages)
