"""Whether a network's trials show that it had settled, at a cost that suits 10,000 items.

The exact law of settling can take longer than an item's trials, and has no counterpart when each
trial has its own view. So a few probabilities are watched: those of the likeliest words, of all
other words together, and of the target and the foil. The KL of each, as a two-way split, is a
lower bound on the KL of the joint state. Clopper-Pearson intervals stay valid when the trials'
probabilities differ (Hoeffding, 1956), as they do under random viewing.

Those splits can show a gap, but miss one that is spread over many words. So `yes` also takes the
exact law or, where there is none, the KL over all the words.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import betaincinv, rel_entr

from miasuite.comparison.judge.cells import finest_cells, most_cells
from miasuite.comparison.judge.intervals import Interval, count_cells, kl_interval
from miasuite.models.exact.partition import flat_partition
from miasuite.studies.sweep.tally import FOIL, TARGET, Tally
from miasuite.support.arrays import Floats

WATCHED_WORDS = 10
# The chance that any interval misses: for the verdict, and for choosing the cycles, where a miss
# costs only one more doubling.
_VERDICT_RISK, _PILOT_RISK = 0.01, 0.2
# Rounding leaves an exact probability this far from 0 or 1 at best.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Agreement:
    """For each watched event, its exact probability and its count in `trials` trials."""

    exact: Floats
    counts: Floats
    trials: int

    @classmethod
    def of(cls, exact: Tally, network: Tally) -> "Agreement":
        words = np.argsort(-exact.sums[:TARGET], kind="stable")[:WATCHED_WORDS]
        probabilities, counts = (
            np.append(each.sums[[*words, TARGET, FOIL]], each.trials - each.sums[words].sum())
            for each in (exact, network)
        )
        return cls(
            np.clip(probabilities / exact.trials, _ROUNDING, 1 - _ROUNDING), counts, network.trials
        )

    def settled(self, tolerance: float) -> str:
        """`yes` if every KL is surely under the tolerance, `no` if one is surely over."""
        lower, upper = self._intervals(_VERDICT_RISK)
        if _kl(np.clip(self.exact, lower, upper), self.exact).max() > tolerance:
            return "no"
        # No number of trials can tell one in a million from one in a billion, and none needs to.
        exact = np.clip(self.exact, tolerance / 100, 1 - tolerance / 100)
        return "yes" if _kl(np.stack([lower, upper]), exact).max() < tolerance else "unsure"

    def shows_a_gap(self, tolerance: float) -> bool:
        """Whether these trials can tell the network from the posterior, by enough to matter."""
        nearest = np.clip(self.exact, *self._intervals(_PILOT_RISK))
        matters = _kl(self.counts / self.trials, self.exact) > tolerance / 100
        return bool(((nearest != self.exact) & matters).any())

    def _intervals(self, risk: float) -> tuple[Floats, Floats]:
        tail, hits, misses = risk / (2 * len(self.counts)), self.counts, self.trials - self.counts
        lower = np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, tail), 0.0)
        upper = np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1), 1 - tail), 1.0)
        return lower, upper


def settled(
    exact: Tally,
    network: Tally,
    tolerance: float,
    exact_kl: Callable[[], float | None] = lambda: None,
    *,
    words_suffice: bool = True,
) -> str:
    """`yes`, `no` or `unsure`. `exact_kl` works out the network's distance, if it can.

    Unless `words_suffice`, other pools can be unsettled while the words are right.
    """
    watched = Agreement.of(exact, network).settled(tolerance)
    if watched != "no" and (kl := exact_kl()) is not None:
        return "yes" if kl <= tolerance else "no"
    if watched != "yes":
        return watched
    words = _word_kl(exact, network, tolerance)
    if words.lower > tolerance:
        return "no"
    return "yes" if words.upper < tolerance and words_suffice else "unsure"


def _word_kl(exact: Tally, network: Tally, tolerance: float) -> Interval:
    """Over the judge's cells: single words, and groups of rare ones."""
    log_p, trials = (
        np.log(np.maximum(exact.sums[:TARGET] / exact.trials, _ROUNDING)),
        network.trials,
    )
    cells = finest_cells(partial(flat_partition, log_p), trials, most_cells(trials, tolerance))
    counts = count_cells(cells.assign(np.arange(len(log_p))), None, cells, network.sums[:TARGET])
    return kl_interval(counts, cells, trials)


def _kl(shares: Floats, exact: Floats) -> Floats:
    return np.asarray(rel_entr(shares, exact) + rel_entr(1 - shares, 1 - exact))
