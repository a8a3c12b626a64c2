"""`calibrate`: tests over many simulated displays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.api.repeating import command_line
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import (
    SamplerLike,
    resolve_sampler,
    sampler_name,
)
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within, whole_number
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance

if TYPE_CHECKING:
    from miasuite.comparison.audit.calibration import Calibration


@documented
@handles_files
def calibrate(
    *,
    sampler: SamplerLike = None,
    length: int = 4,
    simulations: int = limits.DEFAULT_SIMULATIONS,
    hide: float = limits.DEFAULT_HIDE,
    trials: int = limits.DEFAULT_CALIBRATION_TRIALS,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    engine: str = "compiled",
    threads: int | None = None,
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    model: Any = None,
    **options: Unpack[ModelOptions],
) -> Calibration:
    """Test a sampler over many simulated displays, by simulation-based calibration.

    A network is also tested for invariance and detailed balance.

    Args:
        length: The word length.
        simulations: How many displays to simulate, from 20.
        hide: The chance that a feature is hidden.
        trials: Draws on each display, which are thinned to 99.
        temperature: It must be 1, since the displays are simulated from the model itself.

    Returns:
        Whether it `passed`, with the tests in `ranks`, `invariance` and `balance`.

    Examples:
        >>> import miasuite
        >>> words = {"CAT": 5, "COT": 2, "CUT": 3}
        >>> miasuite.calibrate(sampler="exact", length=3, simulations=20, lexicon=words).passed
        True
    """
    plan = Plan(trials, cycles, max_cycles, tolerance, seed, threads, engine)
    whole_number("the word length", length, 1, limits.MAX_LENGTH)
    whole_number("the number of simulations", simulations, 20, limits.MAX_REPEATS)
    number_within("the share of hidden features", hide, 0, 1)
    check_report_folder(out, figures)
    source, world = resolve_sampler(sampler), World(**options).following(model)
    specification = world.specification(length)
    if specification.temperature != 1:
        raise InputError("calibration simulates from the model itself, so it needs temperature 1")
    settings = {"sampler": sampler_name(sampler), "length": length, "simulations": simulations}
    settings |= {"hide": hide, **plan.describe()}

    command = command_line("calibrate", [], {**settings, "seed": seed, "model": model, **options})
    record = provenance(
        "calibration", seed, command=command, **settings, model=specification.describe()
    )

    from miasuite.comparison.audit.calibration import calibration_of, simulate_cases

    cases = simulate_cases(specification, simulations, hide, seed)
    world.problem(cases[0].display)  # with a word on options that the model ignores
    result = calibration_of(specification, cases, source, plan, record)
    if out is not None:
        from miasuite.reports.calibration import calibration_page

        write_report(out, calibration_page(result), result, figures)
    return result
