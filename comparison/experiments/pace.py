"""How long a run will take, as a guess, so that a long one says so at once."""

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.staged import FAMILY_1981
from miasuite.comparison.experiments.items import Item
from miasuite.comparison.experiments.networks import Observer
from miasuite.comparison.experiments.sweep import Condition
from miasuite.support.forecast import LONG, span
from miasuite.support.progress import notice

# Rough costs in seconds. They size the cells and prompt a notice, and no result depends on them.
_ITEM, _VIEW, _RUN = 2e-4, 6e-5, 1.5e-3
_CYCLE = {"compiled": 5e-8, "plain": 2e-5}
_AUTO_RUNS, _AUTO_CYCLES = 8, 300
_STAGE_LAW, _CYCLE_1981, _CALL = 0.1, 5e-6, 5e-3
MODEL_SECONDS, _POOL_CYCLE = 0.4, 2e-6


def row_seconds(
    item: Item, condition: Condition, plan: Plan, observer: Observer | None, has_model: bool
) -> float:
    displays = plan.trials if condition.is_random else 1
    if has_model:
        seconds = MODEL_SECONDS * displays
    elif item.stages is None:
        seconds = _ITEM + _VIEW * plan.trials * condition.is_random
    else:
        seconds = _ITEM + _STAGE_LAW * len(item.displays) * (not condition.is_random)
    if observer is None:
        return seconds
    fixed = observer.cycles(condition.cycles) if item.stages is None else item.stages.cycles
    if not observer.is_mia:
        cycles = (displays if observer.is_deterministic else plan.trials) * (fixed or 1)
        if observer.name in FAMILY_1981:
            return seconds + _RUN + cycles * _CYCLE_1981
        return seconds + displays * _CALL + cycles * _CYCLE["compiled"]
    cycles = fixed or min(_AUTO_CYCLES, 2 * plan.max_cycles)
    each = max(_CYCLE[plan.engine], _POOL_CYCLE * has_model)
    return seconds + _RUN * (1 if fixed else _AUTO_RUNS) + plan.trials * cycles * each


def announce(seconds: float, rows: int, plan: Plan, exact_only: bool) -> None:
    """Give the first guess, if it is long. The progress of the run then measures it."""
    remedy = "--exact-only leaves out the network, and fewer --trials or --cycles help"
    if seconds > LONG:
        notice(
            f"{rows:,} rows of {plan.trials:,} trials each may take {span(seconds)}, "
            f"as a first guess; {'fewer --trials are quicker' if exact_only else remedy}"
        )
