"""`settle`: the network's exact distance from the posterior, cycle by cycle."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.draws.plan import Plan
from miasuite.models.display import Display
from miasuite.models.stages import StagedDisplay, problem_in_time
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import whole_number
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance

if TYPE_CHECKING:
    from miasuite.comparison.settling.curve import Settlement
    from miasuite.comparison.settling.law import Settling
    from miasuite.comparison.settling.staged import StagedLaw
    from miasuite.models.exact.model_reference import AnyReference


@documented
@handles_files
def settle(
    display: str | Display,
    *,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    model: Any = None,
    **options: Unpack[ModelOptions],
) -> Settlement:
    """KL and total variation to the posterior after each cycle, computed without sampling.

    Args:
        display: A display such as `"WOR[RK]"`, or stages such as `"WOR_ 10 WORK 3"`.
        cycles: How many cycles to list. `"auto"` stops where the network has settled.
        max_cycles: The limit for `"auto"`.
        tolerance: In nats. The network has settled once its KL is a tenth of this.
        seed: Picks the one trial that the page shows. No distance depends on it.
        out: A folder for `results.json` and `report.html`, a page that plays the cycles.
        model: Your own PyMC model, as a function or as `"FILE.py:FUNCTION"`.

    Returns:
        `kl` and `total_variation` from cycle 1, `cycles_needed` and `error_bound`.

    Examples:
        >>> import miasuite
        >>> result = miasuite.settle("F__", lexicon="figure8", cycles=5)
        >>> len(result.kl), result.kl[-1] < result.kl[0]
        (5, True)
    """
    plan = Plan(cycles=cycles, max_cycles=max_cycles, tolerance=tolerance, seed=seed)
    specification, shown = problem_in_time(World(**options).following(model), display, cycles)
    most = shown.stages.cycles if isinstance(shown, StagedDisplay) else plan.fixed_cycles
    whole_number("the cycles to list", most or max_cycles, 1, limits.MAX_LISTED_CYCLES)
    if out is not None:
        whole_number("the cycles on a page", most or max_cycles, 1, limits.MAX_TRACED_CYCLES)
    check_report_folder(out, figures)

    from miasuite.comparison.settling.curve import settlement_of
    from miasuite.comparison.settling.frames import frames_of
    from miasuite.comparison.settling.staged import required_law, staged_settlement
    from miasuite.comparison.settling.traced import traced_updates
    from miasuite.models.exact.model_reference import reference_for

    settings = {"cycles": cycles, "max_cycles": max_cycles, "tolerance": tolerance}
    used_seed = None if out is None else seed
    record = provenance("settling", used_seed, **settings, model=specification.describe())
    result: Settlement
    law: StagedLaw | Settling
    stages: list[tuple[AnyReference, int]]
    if isinstance(shown, StagedDisplay):
        law = required_law(specification, shown.stages)
        result = staged_settlement(law, record)
        stages = list(zip(law.references, (n for _, n in shown.stages.parts), strict=True))
    else:
        reference = reference_for(specification, shown)
        result, law = settlement_of(reference, plan, record)
        stages = [(reference, len(result.kl))]
    if out is not None:
        from miasuite.reports.settling import settling_page

        trial = traced_updates(specification, shown, Plan(cycles=len(result.kl), seed=seed))
        page = settling_page(result, frames_of(stages, law.law, trial), specification)
        write_report(out, page, result, figures)
    return result
