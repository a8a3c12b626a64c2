"""`settled` is `yes` only where the whole state is within the tolerance."""

import numpy as np
import pytest
from worlds import ROOT

import miasuite
from miasuite.studies.sweep.tally import Agreement, Tally, settled


def tally(sums, trials):
    sums = np.append(sums, np.zeros(3))
    return Tally(trials, sums, sums)


@pytest.mark.parametrize(("tilt", "allowed"), [(0, {"yes"}), (0.1, {"no"})])
def test_a_gap_among_the_less_likely_words_is_seen(rng, tilt, allowed):
    exact = np.append(np.full(10, 0.02), np.full(100, 0.008))
    truth = exact * np.append(np.ones(10), 1 + tilt * np.tile([1, -1], 50))
    sides = [(tally(exact, 1), tally(n, 200_000)) for n in rng.multinomial(200_000, truth, 20)]
    assert {Agreement.of(*each).settled(0.001) for each in sides} == {"yes"}
    assert {settled(*each, 0.001) for each in sides} == allowed


def test_the_exact_law_decides_on_either_side_of_the_tolerance():
    kl = miasuite.settle("____", top=50).kl
    last_over = int(np.sum(np.array(kl) > 0.001))
    table = miasuite.run(["____"], top=50, cycles=[last_over, last_over + 1], trials=10_000).table
    assert table["settled"].tolist() == ["no", "yes"]


def test_right_words_are_not_enough_where_letters_depend_on_each_other(monkeypatch):
    monkeypatch.setattr("miasuite.studies.sweep.rows._LAW_STRINGS", 0)
    options = {"lexicon": "figure8", "cycles": 20, "trials": 10_000, "tolerance": 0.01}
    answers = [
        miasuite.run(["FEW"], model=f"{ROOT}/examples/models/{name}.py:model", **options)
        for name in ("confusion", "crowding")
    ]
    assert [each.table["settled"].item() for each in answers] == ["yes", "unsure"]
