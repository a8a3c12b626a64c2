"""The calls that test over many runs: `calibrate` for a sampler, and `power` for the judge."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.plumbing import public
from miasuite.api.repeating import command_line
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import SamplerLike, sampler_of
from miasuite.models.model import Keywords
from miasuite.studies.design.combinations import admitted
from miasuite.studies.design.displays import Displays, stimuli_of
from miasuite.studies.design.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within, whole_number
from miasuite.support.output import FilePath, provenance

if TYPE_CHECKING:
    from miasuite.studies.audit.calibration import Calibration
    from miasuite.studies.audit.power import Power


@public()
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
    parameters: Keywords = None,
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
    source, world = sampler_of(sampler), World(model=model, parameters=parameters, **options)
    specification = world.specification(length)
    if specification.temperature != 1:
        raise InputError("calibration simulates from the model itself, so it needs temperature 1")
    settings = {"sampler": source.name, "length": length, "simulations": simulations}
    settings |= {"hide": hide, **plan.describe()}

    repeated = {**settings, "seed": seed, "model": model, "parameters": parameters, **options}
    command = command_line("calibrate", [], repeated)
    record = provenance(
        "calibration", seed, command=command, **settings, model=specification.describe()
    )

    from miasuite.studies.audit.calibration import calibration_of, simulate_cases

    cases = simulate_cases(specification, simulations, hide, seed)
    admitted("calibrate", world, cases[0].display)  # with a word on options that the model ignores
    return calibration_of(specification, cases, source, plan, record)


@public()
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
    model: Any = None,
    parameters: Keywords = None,
    **options: Unpack[ModelOptions],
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
    plan, extra = Plan(trials, tolerance=tolerance, seed=seed, threads=threads), sampler_of(sampler)
    whole_number("the number of repeats", repeats, 1, limits.MAX_REPEATS)
    whole_number("the number of simulations", simulations, 0, limits.MAX_REPEATS)
    if sampler is not None and extra.is_network:
        raise InputError("power takes a sampler function; for the MIA network use validate")
    world = World(model=model, parameters=parameters, **options)
    cases = stimuli_of("power", world, displays, extra, "auto")
    simulations *= world.parameters["temperature"] == 1
    name = None if sampler is None else extra.name
    settings: dict[str, Any] = {"sampler": name, "repeats": repeats}
    settings |= {"simulations": simulations, "trials": trials, "tolerance": tolerance}
    repeated = {**settings, "seed": seed, "model": model, "parameters": parameters, **options}
    command = command_line("power", [each.text for _, each in cases if displays], repeated)
    models = [each.describe() for each in dict.fromkeys(each for each, _ in cases)]
    record = provenance("power", seed, command=command, **settings, models=models)

    from miasuite.studies.audit.power import power_of

    return power_of(cases, None if sampler is None else extra, repeats, simulations, plan, record)
