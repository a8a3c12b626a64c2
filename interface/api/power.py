"""`power`: the judge's own record."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from miasuite.api.keywords import documented
from miasuite.api.repeating import command_line
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import SamplerLike, resolve_sampler, sampler_name
from miasuite.comparison.validation.defaults import Displays, problems
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError, whole_number
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance

if TYPE_CHECKING:
    from miasuite.comparison.audit.power import Power


@documented
@handles_files
def power(
    displays: Displays = None,
    *,
    sampler: SamplerLike = None,
    repeats: int = limits.DEFAULT_REPEATS,
    simulations: int = limits.DEFAULT_SIMULATIONS,
    trials: int = limits.DEFAULT_TRIALS,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    threads: int | None = None,
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    **model: Unpack[ModelOptions],
) -> Power:
    """Measure the judge itself, on exact draws and on planted faults.

    Args:
        displays: One display or several. The default is that of `validate`.
        sampler: One more sampler to put through the checks: a function or its name.
        repeats: Runs of each sampler.
        simulations: Displays for the one calibration of each sampler; 0 leaves it out.

    Returns:
        How often each sampler was caught, in `records`, and the smallest error caught at each
        number of draws, in `sensitivity`.

    Examples:
        >>> import miasuite
        >>> small = {"lexicon": {"A": 2, "B": 1}, "repeats": 1, "simulations": 0, "trials": 100}
        >>> record = miasuite.power("[AB]", **small).records[0]
        >>> record.sampler, record.mismatch
        ('exact draws', 0.0)
    """
    plan = Plan(trials, tolerance=tolerance, seed=seed, threads=threads)
    whole_number("the number of repeats", repeats, 1, limits.MAX_REPEATS)
    whole_number("the number of simulations", simulations, 0, limits.MAX_REPEATS)
    check_report_folder(out)
    extra = resolve_sampler(sampler)
    if sampler is not None and not callable(extra):
        raise InputError("power takes a sampler function; for the MIA network use validate")
    found = problems(World(**model), displays)

    from miasuite.comparison.audit.calibration import simulate_cases
    from miasuite.comparison.audit.faults import faults
    from miasuite.comparison.audit.power import DRAW_COUNTS, EXACT, Power, records, sensitivity
    from miasuite.models.exact.reference import exact_reference, exact_sampler

    references, first = [exact_reference(*problem) for problem in found], found[0][0]
    samplers = {EXACT: exact_sampler, **faults(threads)}
    name = None if sampler is None else sampler_name(sampler)
    if name is not None and callable(extra):
        samplers[name] = extra
    calibrating = simulations > 0 and first.temperature == 1
    cases = simulate_cases(first, simulations, limits.DEFAULT_HIDE, seed) if calibrating else []

    settings = {
        "sampler": name,
        "repeats": repeats,
        "simulations": len(cases),
        "trials": trials,
        "tolerance": tolerance,
    }
    named = [display.text for _, display in found] if displays else []
    command = command_line("power", named, {**settings, "seed": seed, **model})
    models = [spec.describe() for spec in dict.fromkeys(spec for spec, _ in found)]
    result = Power(
        [{"display": display.text, "lexicon": spec.lexicon.name} for spec, display in found],
        records(references, samplers, cases, repeats, plan),
        [sensitivity(references, draws, plan) for draws in DRAW_COUNTS],
        provenance("power", seed, command=command, **settings, models=models),
    )
    if out is not None:
        from miasuite.reports.power import power_page

        write_report(out, power_page(result), result)
    return result
