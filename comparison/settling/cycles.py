"""How many cycles to run: what `--cycles auto` means."""

from dataclasses import dataclass
from math import ceil, floor, log, log10
from time import monotonic
from typing import NamedTuple

import numpy as np

from miasuite.comparison.draws.clamped import Clamped
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.intervals import Interval
from miasuite.comparison.judge.verdict import LOCAL, MATCH, MISMATCH, judge
from miasuite.comparison.settling.law import Settling, exact_settling
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.tables import Factor
from miasuite.support.arrays import Bools, Ints
from miasuite.support.progress import foresee, notice, progress
from miasuite.support.seeds import generator

_FIRST_CYCLES = 8
# No number of cycles settles a network that cannot reach every state.
_WALLED_CYCLES = 100
_PILOT_TRIALS, _PILOT_GROWTH = 1000, 10
# A shorter run is mostly set-up, and says little of the pace.
_TIMED_SECONDS = 1.0


@dataclass(frozen=True)
class ChosenCycles:
    """The cycles to run, and what a pilot found on the way to them.

    `refuted_by` is how many pilot trials showed a mismatch at the limit, if any did.
    `estimate` is a pilot's guess at the cycles needed, where it ran to the limit.
    """

    cycles: int
    refuted_by: int | None = None
    estimate: int | None = None


def choose_cycles(
    network: Clamped, posterior: Posterior, settling: Settling | None, plan: Plan
) -> ChosenCycles:
    """The first cycle whose exact KL is a tenth of the tolerance, up to the plan's limit."""
    if plan.fixed_cycles is not None:
        return ChosenCycles(plan.fixed_cycles)
    if wall(posterior):
        return ChosenCycles(min(_WALLED_CYCLES, plan.max_cycles))
    if settling is not None:
        first = settling.first_cycle_below(plan.settled_kl, plan.max_cycles)
        if first is None and settling.reaches(plan.max_cycles):
            # Reaching the limit may have gone further than the search did.
            first = settling.first_cycle_below(plan.settled_kl, plan.max_cycles) or plan.max_cycles
        if first is not None:
            return ChosenCycles(first)
    return _by_doubling(network, posterior, plan)


def settled_cycles(network: Clamped, posterior: Posterior, plan: Plan) -> int:
    """The cycles of `choose_cycles` for work with no verdict, with a notice at the limit."""
    if pools := wall(posterior):
        notice(f"The network cannot move between all the states of {pools}, so it never settles.")
    if plan.fixed_cycles is not None:
        return plan.fixed_cycles
    cycles = choose_cycles(network, posterior, exact_settling(posterior), plan).cycles
    if cycles == plan.max_cycles:
        notice(
            f"{posterior.label} ran to the limit of {cycles:,} cycles, so the network may "
            f"not have settled; `miasuite validate` says how far off it is."
        )
    return cycles


def _by_doubling(network: Clamped, posterior: Posterior, plan: Plan) -> ChosenCycles:
    """With no exact law, double the cycles until pilot draws match. The verdict uses fresh ones.

    A pilot starts small, since a few trials are enough to show a network that is far off.
    """
    pilot, limit = Pilot(network, posterior, plan), plan.max_cycles
    cycles, trials = min(_FIRST_CYCLES, limit), min(_PILOT_TRIALS, plan.trials)
    with progress("pilot trials", None):
        # Past half the limit, a pilot of every trial would lead to the limit whatever it showed.
        while trials < plan.trials or 2 * cycles < limit:
            verdict = pilot.look(trials, cycles)
            if verdict == MATCH:
                # The first match is likely to be a narrow one.
                return ChosenCycles(min(2 * cycles, limit))
            if verdict == MISMATCH and cycles == limit:
                return ChosenCycles(limit, trials, pilot.cycles_needed())
            if verdict == MISMATCH or trials == plan.trials:
                cycles = min(2 * cycles, limit)
            else:
                trials = min(trials * _PILOT_GROWTH, plan.trials)
                # One run of all the trials to find the cycles, and one twice as long to judge.
                needed = max(pilot.cycles_needed() or 0, cycles)
                work = plan.trials * (min(needed, limit // 2) + min(2 * needed, limit))
                foresee(f"{posterior.label}, with no exact law", pilot.seconds_for(work))
    return ChosenCycles(limit, estimate=pilot.cycles_needed())


class Look(NamedTuple):
    trials: int
    cycles: int
    kl: Interval


class Pilot:
    """Pilot trials, which are judged from time to time and go on from where they were."""

    def __init__(self, network: Clamped, target: Posterior, plan: Plan) -> None:
        self._network, self._target, self._plan = network, target, plan
        self._named: dict[str, Ints] = {}
        self._pace = 0.0
        self.looks: list[Look] = []

    def look(self, trials: int, cycles: int) -> str:
        """The local verdict on that many trials at that cycle. Neither may fall between looks."""
        rng = generator(self._plan.seed, "pilot", self._target.label, cycles, trials)
        had, reached = self.looks[-1][:2] if self.looks else (0, cycles)
        if cycles > reached:
            self._named = self._run(had, cycles - reached, rng, self._named)
        if trials > had:
            new = self._run(trials - had, cycles, rng, None)
            self._named = new | {k: np.concatenate([v, new[k]]) for k, v in self._named.items()}
        draws = NamedDraws(self._named)
        judgement = judge(self._target.law, draws, self._plan.tolerance, rng, LOCAL)
        self.looks.append(Look(trials, cycles, judgement.kl))
        return judgement.verdict

    def cycles_needed(self) -> int | None:
        return extrapolated(self.looks, self._plan.settled_kl)

    def seconds_for(self, cycles: int) -> float:
        """The time that so many cycles would take. It is for a notice: no result depends on it."""
        return self._pace * cycles

    def _run(
        self, trials: int, cycles: int, rng: np.random.Generator, start: dict[str, Ints] | None
    ) -> dict[str, Ints]:
        began = monotonic()
        draws = self._network.run(self._plan, trials, cycles, rng, start=start)
        elapsed = monotonic() - began
        is_timed = self.looks and elapsed > _TIMED_SECONDS
        self._pace = elapsed / (trials * cycles) if is_timed else 0.0
        return dict(draws.named)


def extrapolated(looks: list[Look], goal: float) -> int | None:
    """The cycle at which KL would reach `goal` if it went on falling geometrically, to one digit.

    The rate is that of the latest clear fall between looks of one size, since the size sets the
    cells. Slower modes show later, so the answer tends to be too low.
    """
    for late in reversed(looks):
        higher = [
            early
            for early in looks
            if early.trials == late.trials
            and early.cycles < late.cycles
            and 0 < late.kl.lower <= late.kl.upper < early.kl.lower < np.inf
        ]
        if higher and late.kl.estimate > goal:
            early = higher[-1]
            rate = log(early.kl.estimate / late.kl.estimate) / (late.cycles - early.cycles)
            needed = late.cycles + log(late.kl.estimate / goal) / rate
            unit = 10 ** floor(log10(needed))
            return int(ceil(needed / unit) * unit)
    return None


def wall(target: Posterior) -> str | None:
    """Pools whose possible states fall into parts that no change of a single pool joins.

    That proves that a trial stays in the part where it began. A wall that only several factors
    make together is not found here, and shows in the draws if it matters.
    """
    if target.is_standard:  # it rules out no state but by the prior, and its tables can be large
        return None
    tables = target.tables
    hard = [scope for scope, table in tables.factors if len(scope) > 1 and np.isneginf(table).any()]
    if not hard:
        return None
    # Probabilities can underflow, so what is possible is worked out with all else made even.
    even = [Factor(scope, np.where(table > -np.inf, 0.0, table)) for scope, table in tables.factors]
    law = FactorLaw(tables.variables, even)
    for scope in hard:
        if not _is_connected(law.marginal(scope) > 0):
            return ", ".join(f"`{tables.columns[column].name}`" for column in scope)
    return None


def _is_connected(possible: Bools) -> bool:
    reached = np.zeros_like(possible)
    reached.flat[possible.argmax()] = True
    count = 0
    while count < (count := int(reached.sum())):
        for axis in range(possible.ndim):
            reached = possible & reached.any(axis=axis, keepdims=True)
    return count == int(possible.sum())
