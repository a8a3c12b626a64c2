"""The guard on the distribution of log p, in bins between the quantiles of exact draws.

It catches draws that have the right mean goodness and the wrong spread, as when runs at two
temperatures are pooled.
"""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special

from miasuite.comparison.judge.cells import finest_cells, most_cells
from miasuite.comparison.judge.evidence import Evidence
from miasuite.comparison.judge.guards import FALSE_ALARM, outcome_of
from miasuite.comparison.judge.intervals import Interval, binary_kl
from miasuite.comparison.judge.protocols import Law
from miasuite.models.exact.partition import flat_partition
from miasuite.support.arrays import Floats
from miasuite.support.seeds import generator

# Twenty even bins, with the outer two split again.
_QUANTILES = np.array([0.01, *np.linspace(0.05, 0.95, 19), 0.99])
# Exact draws: the fewer serve to judge up to as many. The last limits draws × columns.
_FEWER, _MORE, _MOST_VALUES = 10_000, 100_000, 20_000_000

_samples: WeakKeyDictionary[Law, dict[int, Floats]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Quantiles:
    """`kl` is over the bins. The one that is furthest off holds the states of log probability above
    `low`, up to `high`; it has the share `drawn` of the draws, and `expected` of exact ones."""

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
    """`log_p` is each draw's log probability."""
    exact = exact_log_p(law, evidence.worth)
    # States that tie but for rounding share a bin, and no bin is so small as to be mostly noise.
    edges = np.unique(exact[(_QUANTILES * len(exact)).astype(int)]) + 1e-7
    below = np.searchsorted(exact, edges, side="right")
    least = _QUANTILES[0] * len(exact) / 2
    kept = (np.diff(below, prepend=0) >= least) & (len(exact) - below >= least)
    edges, p = edges[kept], np.diff([0, *below[kept], len(exact)]) / len(exact)

    bins = np.searchsorted(edges, log_p)
    most = most_cells(evidence.worth, tolerance, evidence.weights is not None)
    cells = finest_cells(partial(flat_partition, np.log(p)), evidence.worth, most)
    seen = evidence.kl(cells.assign(bins), cells, FALSE_ALARM / 2)
    # The exact draws have noise of their own, and small distances add as their square roots.
    freedom = max(len(cells.log_p) - 1, 1)
    noise = np.sqrt(special.chdtri(freedom, FALSE_ALARM / 2) / (2 * len(exact)))
    kl = Interval(
        max(seen.estimate - freedom / (2 * len(exact)), 0.0),
        float(max(np.sqrt(seen.lower) - noise, 0.0) ** 2),
        float((np.sqrt(seen.upper) + noise) ** 2),
    )
    q = np.minimum(np.bincount(bins, evidence.weights, len(p)) / len(bins), 1.0)
    worst, ends = int(binary_kl(q, np.log(p)).argmax()), [-np.inf, *edges.tolist(), np.inf]
    outcome = outcome_of(kl, tolerance)
    return Quantiles(ends[worst], ends[worst + 1], float(q[worst]), float(p[worst]), kl, outcome)
