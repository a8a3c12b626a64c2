"""`validate`: the main job."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.api.repeating import command_line, with_command
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.draws.pace import verdict_seconds
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import MIA, SamplerLike, resolve_sampler, sampler_name
from miasuite.comparison.validation.defaults import Displays, problems
from miasuite.models.display import Display
from miasuite.models.lexicon import FIGURE_8
from miasuite.models.stages import StagedDisplay, problem_in_time
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import recorded_notices, steps

if TYPE_CHECKING:
    from miasuite.comparison.validation.result import Validation


@documented
@handles_files
def validate(
    displays: Displays = None,
    *,
    sampler: SamplerLike = None,
    trials: int = limits.DEFAULT_TRIALS,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    scope: str = "full",
    engine: str = "compiled",
    threads: int | None = None,
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    model: Any = None,
    **options: Unpack[ModelOptions],
) -> Validation:
    """Judge the MIA network, or a sampler, against the exact posterior on each display.

    Args:
        displays: One display or several, such as "WOR[RK]", or in stages, such as "WOR_ 10 WORK 3".
            The default is a set of easy and hard ones.

    Returns:
        The worst `verdict` ("match", "inconclusive" or "mismatch"), and `results` with each
        display's `verdict`, `cause`, `explanation`, `kl` and `advice`.

    Examples:
        >>> import miasuite
        >>> words = {"CAT": 5, "COT": 2, "CUT": 3}
        >>> miasuite.validate("C_T", lexicon=words).verdict
        'match'
        >>> miasuite.validate("C_T", lexicon=words, cycles=1).results[0].cause
        'unsettled'
    """
    plan = Plan(trials, cycles, max_cycles, tolerance, seed, threads, engine, scope)
    check_report_folder(out, figures)
    judged, name = resolve_sampler(sampler), sampler_name(sampler)
    listed = [displays] if isinstance(displays, str | Display) else displays or ()
    with recorded_notices() as general:
        world = World(**options).following(model)
        cases = [problem_in_time(world, display, cycles) for display in listed]
        # A given network has the pools of one lexicon, so it cannot read Figure 8's.
        cases = cases or problems(world, None, figure_8=judged is None or callable(judged))
    settings = {"sampler": name, **plan.describe(), "scope": scope}
    repeated = {**settings, "seed": seed, "model": model, **options}

    from miasuite.comparison.validation.result import Validation
    from miasuite.comparison.validation.staged import validate_stages
    from miasuite.comparison.validation.validation import diagnose_network, validate_display

    results, diagnostics, drawn = [], {}, []
    guesses = len(cases) if callable(judged) else [verdict_seconds(*case, plan) for case in cases]
    with steps("displays", guesses) as done:
        for specification, display in cases:
            with recorded_notices() as own:
                result = (
                    validate_stages(specification, display, plan, sampler)
                    if isinstance(display, StagedDisplay)
                    else validate_display(specification, display, plan, judged)
                )
            again = {**repeated, "sampler": None if sampler == MIA else sampler}
            if not listed and specification.lexicon.name in FIGURE_8:
                again["lexicon"] = specification.lexicon.name
            result = with_command(result, validate, [display.text], again)
            results.append(replace(result, notices=list(dict.fromkeys([*general, *own]))))
            if not (isinstance(display, StagedDisplay) or callable(judged)):
                diagnostics[len(results) - 1] = diagnose_network(results[-1], plan, judged)
            if out is not None:
                from miasuite.reports.validation import begin_figures

                drawn.append(begin_figures(results[-1], name))
            done()
    for place, found in diagnostics.items():
        results[place] = replace(results[place], diagnostics=found())

    named = [display.text for _, display in cases] if displays else []
    command = command_line("validate", named, repeated)
    models = [spec.describe() for spec in dict.fromkeys(spec for spec, _ in cases)]
    validation = Validation(
        results, provenance("validation", seed, command=command, **settings, models=models)
    )
    if out is not None:
        from miasuite.reports.validation import validation_page

        write_report(
            out, validation_page(results, drawn, validation.provenance), validation, figures
        )
    return validation
