"""`additivity`: whether a network adds stimulus and context in the log odds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from miasuite.api.keywords import documented
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.claims.crossing import DEFAULT_BOUND, DEFAULT_CONTEXTS, Crossing, cross
from miasuite.comparison.draws.pace import trials_seconds
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import (
    SamplerLike,
    resolve_sampler,
    sampler_name,
)
from miasuite.models.display import Display
from miasuite.models.specification import Specification
from miasuite.models.world import ModelOptions, World
from miasuite.network.variants.catalogue import method_cycles
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import steps

if TYPE_CHECKING:
    from miasuite.comparison.claims.additivity_study import Additivity


@documented
@handles_files
def additivity(
    contexts: Sequence[str] | None = None,
    *,
    method: str | None = None,
    sampler: SamplerLike = None,
    bound: float = DEFAULT_BOUND,
    trials: int = limits.DEFAULT_TRIALS,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    seed: int = limits.DEFAULT_SEED,
    threads: int | None = None,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    **model: Unpack[ModelOptions],
) -> Additivity:
    """Measure whether a network adds stimulus and context in the log odds.

    The network is a deterministic `method`, a `sampler`, or else MIA run until it has settled.

    Args:
        contexts: Displays with the same two letters in brackets at one position. The default is
            ["LEA[MN]", "BEA[MN]", "ROA[MN]"].
        method: A network without draws, such as "pearl" or "ia-1981".
        bound: The largest interaction, in log odds, that still counts as additive.

    Returns:
        The `log_odds` of each cell, their `interaction`, and a `verdict` on it.

    Examples:
        >>> import miasuite
        >>> miasuite.additivity(method="pearl").verdict
        'additive'
    """
    plan = Plan(trials, cycles, max_cycles, seed=seed, threads=threads)
    number_within("the bound", bound, 1e-9, 10)
    if method is not None and sampler is not None:
        raise InputError("give --method or --sampler, not both")
    options = {} if method is None else method_cycles(method, plan.fixed_cycles)
    resolved = resolve_sampler(sampler)
    check_report_folder(out, figures)
    specification, crossing = _design(World(**model), contexts)

    from miasuite.comparison.claims.additivity import computed_interaction
    from miasuite.comparison.claims.additivity_study import Additivity, sampled_network
    from miasuite.comparison.claims.charts import additivity_chart

    if method is None:
        cells = [] if callable(resolved) else [cell for row in crossing.displays for cell in row]
        seconds = sum(trials_seconds(specification, cell, plan) for cell in cells)
        with steps("additivity", [seconds]):
            measured, ran = sampled_network(specification, crossing, resolved, plan, bound)
        options = {"trials": trials}
    else:
        measured = computed_interaction(specification, crossing, method, bound, **options)
        ran = options.get("cycles")
    name = method or sampler_name(sampler)
    settings = {"network": name, "contexts": crossing.contexts, **options, "cycles": ran}
    record = provenance(
        "additivity", None if method else seed, **settings, model=specification.describe()
    )
    charts = {"log odds": additivity_chart(crossing, measured, name)}
    result = replace(Additivity.of(name, crossing, measured, ran, record), _charts=charts)
    if out is not None:
        from miasuite.reports.networks import additivity_page

        write_report(out, additivity_page(result), result, figures)
    return result


def _design(world: World, contexts: Sequence[str] | None) -> tuple[Specification, Crossing]:
    texts = [contexts] if isinstance(contexts, str) else contexts or DEFAULT_CONTEXTS
    try:
        shown = [Display.parse(text, world.loaded_font) for text in texts]
        crossing = cross(shown, world.loaded_font)
        return world.specification(shown[0].length), crossing
    except InputError as error:
        if contexts:
            raise
        defaults = " ".join(DEFAULT_CONTEXTS)
        raise InputError(f"{error} (no contexts were given, so they are {defaults})") from None
