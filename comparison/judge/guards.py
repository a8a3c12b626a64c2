"""Checks on what the cells cannot see: mean goodness, single states, and projections."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from miasuite.comparison.judge.cells import finest_cells, most_cells
from miasuite.comparison.judge.evidence import Evidence
from miasuite.comparison.judge.intervals import (
    TAIL,
    Interval,
    binary_kl,
    clopper_pearson,
)
from miasuite.comparison.judge.protocols import Law
from miasuite.models.exact.partition import flat_partition
from miasuite.support.arrays import Floats

PASS, FAIL, UNSURE = "pass", "fail", "unsure"
# The chance that a guard accuses exact draws. It is small, because it adds to the KL test's own.
FALSE_ALARM = 0.0005
# Each step towards a bound that sets its own level at least halves the error in its log.
_REFINEMENTS = 12


def outcome_of(kl: Interval, tolerance: float) -> str:
    """For a lower bound on the full KL, which can show an error and never rule one out."""
    is_doubtful = kl.lower > 0 and kl.estimate > tolerance
    return FAIL if kl.lower > tolerance else UNSURE if is_doubtful else PASS


@dataclass(frozen=True)
class Goodness:
    """The draws' mean goodness less the reference's, over T, and the margin it must stay within."""

    shift: Interval
    margin: float
    outcome: str


def goodness_check(law: Law, log_p: Floats, evidence: Evidence, tolerance: float) -> Goodness:
    """An equivalence test on the mean of `log_p`, the law's log probability of each draw."""
    mean, sd = law.log_probability_moments()
    drawn, variance, freedom = evidence.mean(log_p)
    shift, variance = drawn - mean, max(variance, sd**2 / evidence.effective)
    width, wide = special.stdtrit(freedom, [1 - TAIL, 1 - FALSE_ALARM]) * np.sqrt(variance)

    # A shift of sd·√(2·KL) costs that KL. Where the reference is all but certain, sd is lost in
    # rounding, and the margin is the tolerance itself.
    margin = max(sd * np.sqrt(2 * tolerance), tolerance)
    outcome = PASS if abs(shift) + width < margin else UNSURE
    surely = abs(shift) - wide
    if surely > margin and _is_beyond_reach(law, mean, float(np.sign(shift)), surely, tolerance):
        outcome = FAIL
    return Goodness(Interval(shift, shift - width, shift + width), float(margin), outcome)


def _is_beyond_reach(law: Law, mean: float, sign: float, shift: float, tolerance: float) -> bool:
    """Whether no sampler within the tolerance can move the mean so far (Donsker and Varadhan).

    Each slope gives a bound, and the best lies near √(2·tolerance) / sd.
    """
    best = np.sqrt(2 * tolerance) / max(law.log_probability_moments()[1], 1e-9)
    slopes = sorted(np.geomspace(1e-4, 30, 40), key=lambda slope: abs(np.log(slope / best)))
    return any(
        shift > (law.log_power_sum(1 + sign * slope) - sign * slope * mean + tolerance) / slope
        for slope in slopes
    )


def rare_state_check(evidence: Evidence, log_p: Floats, tolerance: float) -> str:
    """Does one over-drawn state take KL over the tolerance by itself?

    `log_p` is each distinct state's log probability. A state's frequency q is bounded below at a
    level in proportion to q, so the levels sum to the false-alarm rate however many there are.
    """
    kind, weights, draws = evidence.kind, evidence.weights, len(evidence.kind)
    if evidence.batch is not None:
        # A chain's repeats are no fresh evidence, so a state counts once in each long batch.
        once = np.unique(evidence.batch * len(log_p) + kind, return_index=True)[1]
        kind, weights = kind[once], None if weights is None else weights[once]
    totals = counts = np.bincount(kind, weights).astype(float)
    if weights is not None:
        counts = totals**2 / np.maximum(np.bincount(kind, weights**2), 1e-300)
    suspects = (counts > 1.5) & (totals > draws * np.exp(log_p))
    suspects[suspects] = binary_kl(totals[suspects] / draws, log_p[suspects]) > tolerance
    share, log_p = np.minimum(totals[suspects] / draws, 1.0), log_p[suspects]
    least = share
    for _ in range(_REFINEMENTS):
        least = clopper_pearson(share, counts[suspects] / share, FALSE_ALARM * least)[0]
    if ((least > np.exp(log_p)) & (binary_kl(least, log_p) > tolerance)).any():
        return FAIL
    # Repeats of a state that should hardly occur once prove little, but they rule out a match.
    return UNSURE if (draws * np.exp(log_p) < FALSE_ALARM).any() else PASS


@dataclass(frozen=True)
class Projected:
    """Of the `count` projections, the one whose KL is surest to be large."""

    count: int
    name: str
    kl: Interval
    outcome: str


def projection_check(law: Law, evidence: Evidence, tolerance: float) -> Projected | None:
    """KL on each projection, over cells of its own. A cell of the joint can pool many states, and
    here those are told apart by a few columns at a time."""
    most = most_cells(evidence.worth, tolerance, evidence.weights is not None)
    count = sum(1 for _ in law.projections(evidence.states[:1], None))
    found = []
    for each in law.projections(evidence.states, evidence.weights):
        cells = finest_cells(partial(flat_partition, each.log_p), evidence.worth, most)
        kl = evidence.kl(cells.assign(each.outcomes), cells, FALSE_ALARM / count / each.among)
        found.append(Projected(count, each.name, kl, outcome_of(kl, tolerance)))
    return max(found, key=lambda p: (p.outcome != PASS, p.kl.lower, p.kl.estimate), default=None)
