"""How far the network is from the posterior after t cycles, without sampling."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from miasuite.comparison.judge.divergence import kl_divergence, total_variation
from miasuite.comparison.settling.dense import DenseCycle, dense_cycle
from miasuite.comparison.settling.krylov import ERROR, Powers
from miasuite.comparison.settling.passes import WordCycle, word_cycle
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.word_posterior import WordPosterior
from miasuite.support.arrays import Floats, log, one_thread
from miasuite.support.errors import InputError
from miasuite.support.limits import MAX_CYCLES
from miasuite.support.progress import progress

# The most probability that pruning may have lost in a law that is still called exact.
MAX_LOSS = 1e-5
_MAX_PASSES, _MAX_BASIS_ENTRIES = 1500, 40_000_000
# Array entries that a search past the caller's limit may pass over: some tens of seconds.
_SEARCH_ENTRIES = 5e9


Cycle = WordCycle | DenseCycle


class Settling:
    """The exact law of the network's state after each cycle, on one display.

    The cycle works on the word, or on the hub of a user's model. The other pools are drawn exactly
    given that, so the joint KL and total variation to the posterior equal those between the hubs.
    """

    def __init__(
        self, posterior: Posterior, cycle: Cycle, first: Floats | None = None, stages: int = 1
    ) -> None:
        """Start from `first`, the law after cycle 1, in a stage that follows another. So many
        `stages` share the memory."""
        self.posterior, self.cycle, self._log_target = posterior, cycle, cycle.log_target
        self._entries = cycle.entries
        most = min(_MAX_PASSES, _MAX_BASIS_ENTRIES // (len(self._log_target) * stages))
        with one_thread():
            self._powers = Powers(cycle.after, cycle.first() if first is None else first, most)

    def reaches(self, cycles: int) -> bool:
        """Whether the law at that cycle can be had within the limits on work and on error."""
        self._grow_until(lambda: self.horizon >= cycles or self._lost_too_much(), cycles)
        return self.horizon >= cycles and self.error_bound(cycles) <= MAX_LOSS

    @property
    def horizon(self) -> int:
        """The last cycle that has been worked out so far."""
        return self._powers.horizon + 1

    def error_bound(self, cycles: int) -> float:
        """A bound, in total variation, on the error of `law(cycles)`.

        Pruning only removes probability, so what is missing from the total bounds its error.
        """
        return ERROR + abs(1 - float(self.mass(cycles).sum()))

    def law(self, cycles: int, floor: float = 0.0) -> Any:
        """A `JointLaw` or a `FactorLaw`. `floor` is spread evenly over the possible hubs."""
        hub = self._hub(cycles) + floor / len(self._log_target) * (self._log_target > -np.inf)
        return self.cycle.law(log(hub / hub.sum() if floor else hub))

    def distances(self, cycles: int) -> tuple[float, float]:
        """KL and total variation to the posterior."""
        hub, log_target = self._hub(cycles), self._log_target
        return kl_divergence(hub, log_target), total_variation(hub, np.exp(log_target))

    def kl(self, cycles: int) -> float:
        return self.distances(cycles)[0]

    def first_cycle_below(self, kl: float, limit: int = MAX_CYCLES) -> int | None:
        """The first cycle with at most that KL, or None if none is found up to `limit`."""

        def settled() -> bool:
            return self.kl(min(self.horizon, limit)) <= kl

        def too_long() -> bool:
            spent = self._powers.size * self._entries
            return spent > _SEARCH_ENTRIES or self._lost_too_much()

        if self.mass(1).sum() < 1 - MAX_LOSS:
            return None
        passes = _SEARCH_ENTRIES / self._entries
        self._grow_until(lambda: settled() or self.horizon >= limit or too_long(), limit, passes)
        if not settled():
            return None
        # KL to the stationary law never rises, so it can be bisected.
        cycles = range(1, min(self.horizon, limit) + 1)
        first = cycles[bisect_left(cycles, True, key=lambda t: self.kl(t) <= kl)]
        return first if self.reaches(first) else None

    def _lost_too_much(self) -> bool:
        return self.error_bound(self.horizon) > MAX_LOSS

    def _grow_until(self, done: Callable[[], bool], cycles: int, passes: float = np.inf) -> None:
        """Work out more cycles until `done`, which holds by so many `cycles` or `passes`."""
        if done():
            return
        most = min(self._powers.most_left(cycles), 1.25 * passes)
        with progress("exact settling", most, at_most=True) as advance, one_thread():
            while self._powers.can_grow and not done():
                self._powers.grow(MAX_CYCLES, advance)

    def mass(self, cycles: int) -> Floats:
        """The probability of each hub after that cycle, less any that pruning has lost."""
        self._grow_until(lambda: self.horizon >= cycles, cycles)
        if self.horizon < cycles:
            raise InputError(
                f"exact settling of {self.posterior.label} reaches only cycle "
                f"{self.horizon:,} within its limits; ask for fewer cycles"
            )
        with one_thread():
            return self._powers[cycles - 1]

    def _hub(self, cycles: int) -> Floats:
        mass, impossible = np.maximum(self.mass(cycles), 0.0), self._log_target == -np.inf
        # Rounding leaves specks on states that cannot be reached. More is a trial's bad start.
        if mass[impossible].sum() < 10 * ERROR:
            mass[impossible] = 0.0
        return np.asarray(mass / mass.sum())


def cycle_of(posterior: Posterior, stages: Sequence[Posterior] = ()) -> Cycle | None:
    """One cycle of the posterior's own network, as a linear map on laws. None where the states are
    too many, even after pruning. `stages` are all the posteriors of a trial that has several."""
    if isinstance(posterior, WordPosterior) and posterior.is_standard:
        return word_cycle(posterior)
    return dense_cycle(posterior, stages)


def exact_settling(posterior: Posterior) -> Settling | None:
    cycle = cycle_of(posterior)
    return None if cycle is None else Settling(posterior, cycle)
