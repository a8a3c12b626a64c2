"""A call that will be long says so once it has measured its pace, and a short one says nothing."""

import pymc as pm
import pytest

import miasuite
from miasuite.support import progress

WORDS = {"lexicon": {"CAT": 5, "COT": 2, "CUT": 3, "HAT": 1, "HOT": 4}, "temperature": 3}


def coins():
    with pm.Model() as model:
        pm.Bernoulli("coin", 0.3, shape=3)
    return model


CALLS = {
    "validate": lambda **size: miasuite.validate("C_T", **WORDS, **size),
    "sample": lambda **size: miasuite.sample("C_T", **WORDS, **size),
    "judge": lambda **size: miasuite.judge(coins(), **size),
    "calibrate": lambda **size: miasuite.calibrate(length=3, lexicon=WORDS["lexicon"], **size),
    "priors": lambda **size: miasuite.priors("C_T", **WORDS, **size),
    "additivity": lambda **size: miasuite.additivity(["[CH]AT", "[CH]OT"], **WORDS, **size),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_measured_pace_comes_early_in_long_work(name, monkeypatch, caplog):
    class Announced(Exception):
        pass

    def log(text):
        if " left" in text:
            raise Announced

    CALLS[name](trials=1000, cycles=20)
    assert not [each for each in caplog.messages if " left" in each]
    monkeypatch.setattr(progress, "_log", log)
    monkeypatch.setattr(progress, "_MEASURING", 0.1)
    with pytest.raises(Announced):
        CALLS[name](trials=1_000_000, cycles=100_000)
