"""An item's trials on the MIA network, and the choice of their cycles."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.experiments.agreement import Agreement, settled
from miasuite.comparison.experiments.cell import ENTRIES, Cell
from miasuite.comparison.experiments.items import Item
from miasuite.comparison.experiments.tally import Tally, tally_draws, total
from miasuite.comparison.experiments.viewing import views
from miasuite.comparison.settling.law import Settling, exact_settling
from miasuite.models.display import Display
from miasuite.models.exact.model_reference import AnyReference
from miasuite.models.exact.reference import exact_reference
from miasuite.network.staged import run_stages
from miasuite.network.weights import Network
from miasuite.support.arrays import Ints
from miasuite.support.seeds import generator

# Cycles run between two looks at the stop signal.
_CYCLES = 20_000_000
# The exact law of settling takes tenths of a second for 26^4 letter strings, and far more above.
_LAW_TRIALS, _LAW_STRINGS = 10_000, 500_000


class Run(NamedTuple):
    """An item's trials, the cycles of each, and `settled` if there is an exact result."""

    tally: Tally
    cycles: int
    settled: str | None


def mia_tally(cell: Cell, item: Item, exact: Tally | None, go_on: Callable[[], None]) -> Run:
    plan, model = cell.plan, cell.specification
    law = cache(lambda: affordable_law(cell, item, lambda: exact_reference(model, item.display)))
    cycles = cell.condition.cycles if item.stages is None else item.stages.cycles
    if isinstance(cycles, str):
        assert exact is not None
        cycles = _cycles_by_law(law(), plan) or cycles_by_pilots(
            plan, exact, lambda cycles: _trials(cell, item, cycles, "pilot", go_on)
        )
    tally = _trials(cell, item, cycles, "trials", go_on)
    if exact is None:
        return Run(tally, cycles, None)
    answer = settled(exact, tally, plan.tolerance, lambda: kl_by_law(law(), cycles))
    return Run(tally, cycles, answer)


def affordable_law(
    cell: Cell, item: Item, reference: Callable[[], AnyReference]
) -> Settling | None:
    """The exact law of settling on a steady display, where it costs less than pilot runs."""
    strings = len(cell.specification.font.letters) ** cell.specification.length
    is_steady = item.stages is None and not cell.condition.is_random
    if is_steady and cell.plan.trials >= _LAW_TRIALS and strings <= _LAW_STRINGS:
        return exact_settling(reference())
    return None


def kl_by_law(settling: Settling | None, cycles: int) -> float | None:
    return settling.kl(cycles) if settling and settling.reaches(cycles) else None


def _cycles_by_law(settling: Settling | None, plan: Plan) -> int | None:
    """The cycles that `validate` would take."""
    if settling is None:
        return None
    cycles = settling.first_cycle_below(plan.settled_kl, plan.max_cycles)
    return cycles or (plan.max_cycles if settling.reaches(plan.max_cycles) else None)


def cycles_by_pilots(plan: Plan, exact: Tally, pilot: Callable[[int], Tally]) -> int:
    """Twice the cycles of the first pilot run that shows no gap. Pilots are never reported."""
    cycles = 1
    while 2 * cycles < plan.max_cycles:
        if not Agreement.of(exact, pilot(cycles)).shows_a_gap(plan.tolerance):
            break
        cycles *= 2
    return min(2 * cycles, plan.max_cycles)


def stream(cell: Cell, item: Item, cycles: int | None, purpose: str) -> np.random.Generator:
    """The random numbers of a row's trials."""
    settings = cell.condition.key(cycles)
    return generator(cell.plan.seed, "run", purpose, item.text, item.repeat, *settings)


def _trials(cell: Cell, item: Item, cycles: int, purpose: str, go_on: Callable[[], None]) -> Tally:
    plan, network = cell.plan, Network.from_specification(cell.specification)
    rng = stream(cell, item, cycles, purpose)

    def run(shown: Sequence[Display | Ints], trials: int) -> Tally:
        go_on()
        stages = item.timed(shown, cycles)
        draws = run_stages(network, stages, trials, rng, engine=plan.engine, threads=plan.threads)
        return tally_draws(item, draws, cell.specification)

    if cell.condition.is_random:
        batch = max(1, min(_CYCLES // cycles, ENTRIES // item.display.values.size))
        stacks = views(item, cell.condition, plan.trials, plan.seed, batch)
        return total(run(shown, 1) for shown in stacks)
    batch = max(1, min(_CYCLES // cycles, ENTRIES))
    sizes = (min(batch, plan.trials - first) for first in range(0, plan.trials, batch))
    return total(run(item.displays, size) for size in sizes)
