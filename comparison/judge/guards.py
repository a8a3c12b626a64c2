"""Checks on what the cells cannot see: log probability, rare states, and projections."""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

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
from miasuite.support.arrays import Floats, Ints
from miasuite.support.seeds import generator

PASS, FAIL, UNSURE = "pass", "fail", "unsure"
# The chance that a guard accuses exact draws. It is small, because it adds to the KL test's own.
FALSE_ALARM = 0.0005
# Each step towards a bound that sets its own level at least halves the error in its log.
_REFINEMENTS = 12
# Twenty even bins, with the outer two split again.
_QUANTILES = np.array([0.01, *np.linspace(0.05, 0.95, 19), 0.99])
# Exact draws: the fewer serve to judge up to as many. The last limits draws × columns.
_FEWER, _MORE, _MOST_VALUES = 10_000, 100_000, 20_000_000
_samples: WeakKeyDictionary[Law, dict[int, Floats]] = WeakKeyDictionary()
# States that expect more draws than this are left to the cells.
_RARE = 5.0


def _outcome_of(kl: Interval, tolerance: float) -> str:
    """The outcome of a lower bound on the full KL, which can show an error but not rule one out."""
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
    """The projection, among `count`, whose KL is surest to be large."""

    count: int
    name: str
    kl: Interval
    outcome: str


def projection_check(law: Law, evidence: Evidence, tolerance: float) -> Projected | None:
    """KL on each projection, over cells of its own. A cell of the joint can pool many states, and
    here those are told apart by a few columns at a time."""
    count = sum(1 for _ in law.projections(evidence.states[:1], None))
    found = []
    for each in law.projections(evidence.states, evidence.weights):
        kl, _ = _kl_over(
            each.log_p, each.outcomes, evidence, tolerance, FALSE_ALARM / count / each.among
        )
        found.append(Projected(count, each.name, kl, _outcome_of(kl, tolerance)))
    return max(found, key=lambda p: (p.outcome != PASS, p.kl.lower, p.kl.estimate), default=None)


def _kl_over(
    log_p: Floats, outcomes: Ints, evidence: Evidence, tolerance: float, tail: float
) -> tuple[Interval, int]:
    """The KL of the draws' `outcomes` from `log_p`, and the number of cells that it is over."""
    most = most_cells(evidence.worth, tolerance, evidence.weights is not None)
    cells = finest_cells(partial(flat_partition, log_p), evidence.worth, most)
    return evidence.kl(cells.assign(outcomes), cells, tail), len(cells.log_p)


@dataclass(frozen=True)
class Quantiles:
    """The `kl` over bins of log probability, and the bin that is furthest off.

    That bin runs from above `low` to `high`, with the share `drawn` of the draws, and `expected` of
    exact ones.
    """

    low: float
    high: float
    drawn: float
    expected: float
    kl: Interval
    outcome: str


def exact_log_p(law: Law, draws: float) -> Floats:
    """The log probabilities of exact draws, enough to set beside that many. Like the cells, they
    are fixed by the law alone."""
    count = min(_FEWER if draws <= _FEWER else _MORE, _MOST_VALUES // len(law.columns))
    made = _samples.setdefault(law, {})
    if count not in made:
        states = law.draw_states(count, generator(0, "quantiles of log p"))
        made[count] = np.sort(law.log_probability_of(states))
    return made[count]


def quantile_check(law: Law, log_p: Floats, evidence: Evidence, tolerance: float) -> Quantiles:
    """The guard on the distribution of the draws' `log_p`, between the quantiles of exact draws.

    It catches the right mean goodness with the wrong spread, as when two temperatures are pooled.
    """
    exact = exact_log_p(law, evidence.worth)
    # States that tie but for rounding share a bin, and no bin is so small as to be mostly noise.
    edges = np.unique(exact[(_QUANTILES * len(exact)).astype(int)]) + 1e-7
    below = np.searchsorted(exact, edges, side="right")
    least = _QUANTILES[0] * len(exact) / 2
    kept = (np.diff(below, prepend=0) >= least) & (len(exact) - below >= least)
    edges, p = edges[kept], np.diff([0, *below[kept], len(exact)]) / len(exact)

    bins = np.searchsorted(edges, log_p)
    seen, cells = _kl_over(np.log(p), bins, evidence, tolerance, FALSE_ALARM / 2)
    # The exact draws have noise of their own, and small distances add as their square roots.
    freedom = max(cells - 1, 1)
    noise = np.sqrt(special.chdtri(freedom, FALSE_ALARM / 2) / (2 * len(exact)))
    kl = Interval(
        max(seen.estimate - freedom / (2 * len(exact)), 0.0),
        float(max(np.sqrt(seen.lower) - noise, 0.0) ** 2),
        float((np.sqrt(seen.upper) + noise) ** 2),
    )
    q = np.minimum(np.bincount(bins, evidence.weights, len(p)) / len(bins), 1.0)
    worst, ends = int(binary_kl(q, np.log(p)).argmax()), [-np.inf, *edges.tolist(), np.inf]
    outcome = _outcome_of(kl, tolerance)
    return Quantiles(ends[worst], ends[worst + 1], float(q[worst]), float(p[worst]), kl, outcome)


@dataclass(frozen=True)
class Repeats:
    """The `states` rarest states of one half make up the share `drawn` of the other half, and have
    the probability `expected`. `kl` is on that one event, so it has no upper end."""

    states: int
    drawn: float
    expected: float
    kl: Interval
    outcome: str


def repeats_check(
    log_p: Floats, kind: Ints, evidence: Evidence, tolerance: float, rng: np.random.Generator
) -> Repeats:
    """The guard on repeats of rare states, which exposes a sampler that draws from too few of them.

    Half of the draws choose a set of states. Its exact probability, against its share of the other
    half, bounds KL from below. `log_p` is each draw's, and `kind` numbers the distinct draws.
    """
    count, batch, weights = len(kind), evidence.batch, evidence.weights_or_ones
    # Independent draws may have been sorted.
    is_first = rng.random(count) < 0.5 if batch is None else batch <= batch[-1] // 2
    is_rare, total = log_p < np.log(_RARE / count), weights[~is_first].sum()
    chosen, where = np.unique(kind[is_first & is_rare], return_index=True)
    if not len(chosen) or not total:
        return Repeats(0, 0.0, 0.0, Interval(0.0, 0.0, np.inf), PASS)
    own = log_p[is_first & is_rare][where]
    order = np.argsort(own, kind="stable")

    again = np.flatnonzero(~is_first & is_rare)
    if batch is not None:  # a chain's stay is no fresh evidence, so a state counts once a batch
        again = again[np.unique(batch[again] * count + kind[again], return_index=True)[1]]
    # The sets are the rarest state, the rarest two, four and so on.
    last = np.unique(np.minimum(2 ** np.arange(len(chosen).bit_length() + 1), len(chosen))) - 1
    hits, squares = (
        np.bincount(kind[again], weights[again] ** power, count)[chosen[order]].cumsum()[last]
        for power in (1, 2)
    )
    log_set = np.logaddexp.accumulate(own[order])[last]
    share = np.minimum(hits / total, 1.0)
    worth = np.minimum(total * hits / np.maximum(squares, 1e-300), (~is_first).sum())
    least = clopper_pearson(share, np.maximum(worth, 1.0), FALSE_ALARM / len(last))[0]
    estimate, lower = (
        np.where(each > np.exp(log_set), binary_kl(each, log_set), 0.0) for each in (share, least)
    )
    worst = int(np.lexsort((estimate, lower))[-1])
    kl = Interval(float(estimate[worst]), float(lower[worst]), np.inf)
    drawn, expected = float(share[worst]), float(np.exp(log_set[worst]))
    return Repeats(int(last[worst]) + 1, drawn, expected, kl, _outcome_of(kl, tolerance))
