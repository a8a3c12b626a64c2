import numpy as np
import pytest
from hypothesis import given
from worlds import joint_after, path_table, small_problems

import miasuite
from miasuite.comparison.settling import passes
from miasuite.comparison.settling.law import exact_settling


def settling_of(display, length=4, **model):
    return exact_settling(miasuite.reference(miasuite.specification(length, **model), display))


@given(small_problems())
def test_the_law_equals_the_matrix_product(problem):
    spec, display = problem
    settling = exact_settling(miasuite.reference(spec, display))
    posterior = path_table(spec, display)[0] ** (1 / spec.temperature)
    posterior /= posterior.sum()
    for cycles in (1, 2, 7, 600):
        joint = joint_after(spec, display, cycles)
        np.testing.assert_allclose(settling.law(cycles).words, joint.sum(axis=1), atol=1e-9)
        assert settling.kl(cycles) == pytest.approx(
            (joint * np.log(joint / posterior)).sum(), abs=1e-8
        )
        assert settling.distances(cycles)[1] == pytest.approx(
            np.abs(joint - posterior).sum() / 2, abs=1e-8
        )


@pytest.mark.parametrize("temperature", [1.0, 0.3, 0.01])
def test_the_shortcut_equals_one_pass_a_cycle(temperature):
    settling = settling_of("[FH]_[RT]", 3, temperature=temperature)
    cycle = passes.word_cycle(settling.posterior)
    words = cycle.first()
    for _ in range(1499):
        words = cycle.after(words)
    assert np.abs(settling.law(1500).words - words).sum() / 2 <= settling.error_bound(1500) < 1e-8


def test_figure_8_is_exact_at_once_only_with_equal_counts():
    needed = [
        settling_of("[FH][EO][WX]", 3, lexicon=name).first_cycle_below(1e-4)
        for name in ("figure8", "figure8-unequal")
    ]
    assert needed == [1, 546]


def test_the_first_settled_cycle_is_the_first():
    settling = settling_of("[FH][EO]A[RT]", temperature=0.5)
    first = settling.first_cycle_below(1e-4)
    assert settling.kl(first) <= 1e-4 < settling.kl(first - 1)
    assert settling.first_cycle_below(1e-4, limit=first - 1) is None


def test_pruning_stays_within_its_stated_bound(monkeypatch):
    whole = settling_of("MAVE", feature_reliability=0.99)
    monkeypatch.setattr(passes, "MAX_ENTRIES", 30_000)
    monkeypatch.setattr(passes, "_PRUNED_ENTRIES", (30_000,))
    pruned = settling_of("MAVE", feature_reliability=0.99)
    error = np.abs(pruned.law(5).words - whole.law(5).words).sum() / 2
    assert 1e-12 < error <= pruned.error_bound(5) < 1e-5


def test_a_long_hidden_display_has_no_exact_law(refusal):
    assert "out of reach" in refusal("settle", "_______")


def test_settle_lists_every_cycle_from_the_first(cli):
    settled = cli("settle", "[FH][EO]A[RT]", "--cycles", 20, "--json").json
    assert len(settled["kl"]) == len(settled["total_variation"]) == 20
    assert settled["kl"] == sorted(settled["kl"], reverse=True)
    assert settled["total_variation"][-1] == pytest.approx(0.28, abs=0.01)
