"""How long a network's trials take, as a guess, so that long work says so at once."""

from miasuite.comparison.draws.plan import Plan
from miasuite.models.display import Display
from miasuite.models.specification import Specification
from miasuite.models.stages import StagedDisplay
from miasuite.support.limits import cores_used

# Rough costs in seconds: a cycle on a display that is mostly seen, on one that is mostly blank and
# in a user's model; a plain cycle, for each word; judging a draw; settling five letters or more.
_SEEN, _BLANK, _POOLS, _PLAIN, _JUDGED, _SETTLING = 1.5e-8, 6e-8, 1e-7, 1.7e-8, 1e-6, 3.0
# The update of one pool of any model, compiled and plain.
_UPDATE, _PLAIN_UPDATE = 1e-8, 2e-7
# The cycles that a display needs if it is mostly seen, or mostly blank and of four letters.
_SEEN_CYCLES, _BLANK_CYCLES = 150, 600


def verdict_seconds(specification: Specification, display: Display, plan: Plan) -> float:
    settling = settling_seconds(display.length)
    return settling + trials_seconds(specification, display, plan) + plan.trials * _JUDGED


def settling_seconds(length: int) -> float:
    return _SETTLING if length > 4 else _SETTLING / 15


def trials_seconds(specification: Specification, display: Display, plan: Plan) -> float:
    is_blank, length = display.observed.mean() < 0.5, display.length
    cycles: float | None = (
        display.stages.cycles if isinstance(display, StagedDisplay) else plan.fixed_cycles
    )
    if cycles is None:
        needed = _BLANK_CYCLES * 4.0 ** (length - 4) if is_blank else _SEEN_CYCLES
        # With no exact law, pilot trials run half as many again.
        cycles = min(needed, plan.max_cycles) * (1.5 if is_blank and length > 5 else 1)
    if plan.engine == "plain":
        each = _PLAIN * len(specification.words)
    else:
        on_one_core = _POOLS if specification.model else _BLANK if is_blank else _SEEN
        each = on_one_core / cores_used(plan.threads)
    return plan.trials * cycles * each


def model_seconds(pools: int, plan: Plan) -> float:
    """For a verdict on the network of any model."""
    cycles = plan.fixed_cycles or min(_BLANK_CYCLES, plan.max_cycles)
    each = _PLAIN_UPDATE if plan.engine == "plain" else _UPDATE / cores_used(plan.threads)
    return plan.trials * (cycles * pools * each + _JUDGED)
