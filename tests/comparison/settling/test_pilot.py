"""Choosing the cycles where there is no exact law."""

import numpy as np

import miasuite
from miasuite.comparison.draws.clamped import Clamped, network_of
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.intervals import Interval
from miasuite.comparison.settling.cycles import Look, Pilot, extrapolated
from miasuite.comparison.settling.law import exact_settling


def test_a_pilot_runs_no_cycle_twice_and_stays_on_the_exact_law(monkeypatch):
    spec, work, run = miasuite.specification(4, top=60), [], Clamped.run
    reference = miasuite.reference(spec, "[FH][EO]A[RT]")

    def counted(network, plan, trials, cycles, rng, start):
        work.append(trials * cycles)
        return run(network, plan, trials, cycles, rng, start=start)

    monkeypatch.setattr(Clamped, "run", counted)
    trials = Pilot(network_of(reference), reference, Plan())
    for look in ((1000, 8), (1000, 16), (20_000, 16), (20_000, 32), (20_000, 64)):
        trials.look(*look)
    assert sum(work) == 20_000 * 64
    settling, kl = exact_settling(reference), trials.looks[-1].kl
    assert abs(kl.estimate - settling.kl(64)) < kl.upper - kl.lower < settling.kl(32) - kl.upper


def test_the_estimate_follows_a_geometric_fall_and_needs_a_clear_one():
    def looks(width):
        kls = {cycles: np.exp(-cycles / 100) for cycles in (50, 100, 200)}
        return [Look(9, t, Interval(kl, kl / width, kl * width)) for t, kl in kls.items()]

    assert extrapolated(looks(1.1), np.exp(-6.5)) == 700
    assert extrapolated(looks(3), np.exp(-6.5)) is None


def test_an_unsettled_verdict_comes_with_an_estimate():
    (result,) = miasuite.validate("_A____", max_cycles=300).results
    assert (result.cause, result.exact_kl, result.draws) == ("unsettled", None, 2000)
    assert "it needs roughly" in result.explanation
