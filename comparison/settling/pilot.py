"""Pilot trials, which are judged from time to time and go on from where they were."""

from math import ceil, floor, log, log10
from time import monotonic
from typing import NamedTuple

import numpy as np

from miasuite.comparison.draws.clamped import Clamped
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.intervals import Interval
from miasuite.comparison.judge.verdict import LOCAL, judge
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.posterior import Posterior
from miasuite.support.arrays import Ints
from miasuite.support.seeds import generator

# A shorter run is mostly set-up, and says little of the pace.
_TIMED_SECONDS = 1.0


class Look(NamedTuple):
    trials: int
    cycles: int
    kl: Interval


class Pilot:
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
        """For a notice only: no result depends on it."""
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
            rate = log(higher[-1].kl.estimate / late.kl.estimate) / (
                late.cycles - higher[-1].cycles
            )
            needed = late.cycles + log(late.kl.estimate / goal) / rate
            unit = 10 ** floor(log10(needed))
            return int(ceil(needed / unit) * unit)
    return None
