"""The guard on repeats of rare states, which exposes a sampler that draws from too few of them.

Half of the draws choose a set of states. Its exact probability, against its share of the other
half, bounds KL from below.
"""

from dataclasses import dataclass

import numpy as np

from miasuite.comparison.judge.evidence import Evidence
from miasuite.comparison.judge.guards import FALSE_ALARM, PASS, outcome_of
from miasuite.comparison.judge.intervals import Interval, binary_kl, clopper_pearson
from miasuite.support.arrays import Floats, Ints

# States that expect more draws than this are left to the cells.
_RARE = 5.0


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
    """`log_p` is each draw's log probability, and `kind` numbers the distinct draws."""
    count, batch = len(kind), evidence.batch
    weights = np.ones(count) if evidence.weights is None else evidence.weights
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
    return Repeats(int(last[worst]) + 1, drawn, expected, kl, outcome_of(kl, tolerance))
