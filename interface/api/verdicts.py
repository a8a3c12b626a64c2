"""The calls that give a verdict on draws: `validate`, `check`, `judge`, and the one for pytest."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.plumbing import public
from miasuite.api.repeating import as_arguments, command_line, with_command
from miasuite.comparison.draws.given import Chosen, Reading, read_word_draws, unknowns_of
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import MIA, SamplerLike, sampler_of
from miasuite.models.lexicon import FIGURE_8
from miasuite.models.model import Keywords, Model
from miasuite.models.stimulus import StimulusLike
from miasuite.studies.design.combinations import admitted
from miasuite.studies.design.displays import Displays, stimuli_of
from miasuite.studies.design.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import notice, recorded_notices, steps

if TYPE_CHECKING:
    from miasuite.comparison.validation.result import ModelVerdict, Result, Validation


@public()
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
    parameters: Keywords = None,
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
    judged = sampler_of(sampler)
    with recorded_notices() as general:
        world = World(model=model, parameters=parameters, **options)
        cases = stimuli_of("validate", world, displays, judged, cycles)
    settings = {"sampler": judged.name, **plan.describe(), "scope": scope}
    repeated = {**settings, "seed": seed, "model": model, "parameters": parameters, **options}

    from miasuite.comparison.validation.result import Validation
    from miasuite.comparison.validation.validation import diagnose_network, validate_stimulus
    from miasuite.reports.validation import begin_figures

    results, diagnostics = [], []
    with steps("displays", len(cases)) as done:
        for specification, stimulus in cases:
            with recorded_notices() as own:
                result = validate_stimulus(specification, stimulus, plan, judged)
            again = {**repeated, "sampler": None if sampler == MIA else sampler}
            if not displays and specification.lexicon.name in FIGURE_8:
                again["lexicon"] = specification.lexicon.name
            result = with_command(result, validate, [stimulus.text], again)
            results.append(replace(result, notices=list(dict.fromkeys([*general, *own]))))
            diagnostics.append(diagnose_network(result, plan, judged))
            if out is not None:
                begin_figures(result, judged.name)
            done()
    pairs = zip(results, diagnostics, strict=True)
    results = [replace(each, diagnostics=chains() or each.diagnostics) for each, chains in pairs]
    command = command_line("validate", [each.text for _, each in cases if displays], repeated)
    models = [each.describe() for each in dict.fromkeys(each for each, _ in cases)]
    return Validation(
        results, provenance("validation", seed, command=command, **settings, models=models)
    )


@public()
def check(
    display: StimulusLike,
    draws: Any,
    *,
    cycles: int | None = None,
    index_base: int | None = None,
    variables: Chosen = None,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    scope: str = "full",
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    model: Any = None,
    parameters: Keywords = None,
    **options: Unpack[ModelOptions],
) -> Result:
    """Judge anyone's draws against the exact posterior.

    Args:
        draws: One file or several, a DataFrame, a dict of arrays, xarray or ArviZ data, `Draws`, or
            (words, letters).
        cycles: How long each trial ran. It lets the verdict tell unsettled from wrong.

    Returns:
        The `verdict` ("match", "mismatch" or "inconclusive"), its `cause` and `explanation`, `kl`
        with its interval, and `advice` on what is off and what to do next.

    Examples:
        >>> import miasuite
        >>> words = {"CAT": 5, "COT": 2, "CUT": 3}
        >>> miasuite.check("C_T", {"word": ["CAT"] * 1000}, lexicon=words).verdict
        'mismatch'
    """
    plan = Plan(
        cycles="auto" if cycles is None else cycles, tolerance=tolerance, seed=seed, scope=scope
    )
    reading = Reading.of(index_base, variables)
    with recorded_notices() as notices:
        world = World(model=model, parameters=parameters, **options)
        specification, shown = admitted("check", world, display, cycles=cycles)
        given = read_word_draws(
            draws, specification, unknowns_of(specification, shown.last), reading
        )
        if cycles is not None and given.draws.chain_lengths is not None:
            notice(
                "The number of cycles applies to independent trials, and these draws are chains."
            )

        from miasuite.comparison.validation.validation import judge_read

        result = judge_read(specification, shown, given, plan)

    settings = {"cycles": cycles, "tolerance": tolerance, "scope": scope}
    repeated = {**settings, **reading.flags, "seed": seed, "model": model}
    repeated |= {"parameters": parameters, **options}
    arguments = [shown.text, *as_arguments(draws)]
    command = command_line("check", arguments, repeated)
    record = provenance("check", seed, command=command, **settings, model=specification.describe())
    result = with_command(result, check, arguments, repeated)
    return replace(result, notices=notices, _provenance=record)


@public()
def assert_matches_posterior(
    sampler: SamplerLike,
    display: StimulusLike,
    *,
    trials: int = limits.DEFAULT_TRIALS,
    cycles: int | str = "auto",
    tolerance: float = limits.DEFAULT_TOLERANCE,
    scope: str = "full",
    seed: int = limits.DEFAULT_SEED,
    model: Any = None,
    parameters: Keywords = None,
    **options: Unpack[ModelOptions],
) -> Result:
    """For pytest: fail unless the sampler's draws match the exact posterior.

    Args:
        sampler: A function (specification, display, draws, rng) that returns draws, a built-in
            name, "module:function", a `Network`, or None for the MIA network.

    Returns:
        The result, as from `check`.

    Raises:
        AssertionError: For a mismatch or an inconclusive verdict. It holds the `advice`.

    Examples:
        >>> import miasuite
        >>> def mine(specification, display, draws, rng):
        ...     return miasuite.reference(specification, display).draw(draws, rng)
        >>> miasuite.assert_matches_posterior(mine, "C_T", lexicon={"CAT": 5, "COT": 2}).verdict
        'match'
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    plan = Plan(trials, cycles, tolerance=tolerance, seed=seed, scope=scope)
    with recorded_notices() as notices:
        world, judged = World(model=model, parameters=parameters, **options), sampler_of(sampler)
        case = admitted("validate", world, display, judged, cycles)

        from miasuite.comparison.validation.validation import validate_stimulus

        result = validate_stimulus(*case, plan, judged)
    # No command runs a test, so its advice ends in keywords.
    result = with_command(replace(result, notices=notices), assert_matches_posterior, [plan], {})
    if result.verdict != "match":
        raise AssertionError(result.summary())
    return result


@public()
def judge(
    model: Any,
    draws: Any = None,
    *,
    parameters: Keywords = None,
    variables: Chosen = None,
    index_base: int | None = None,
    trials: int = limits.DEFAULT_TRIALS,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    scope: str = "full",
    engine: str = "compiled",
    threads: int | None = None,
    seed: int = limits.DEFAULT_SEED,
    encoding: str | None = None,
    separator: str | None = None,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
) -> ModelVerdict:
    """Judge draws against the exact posterior of any finite discrete model.

    Args:
        model: A `pm.Model`, a function that returns one, or "FILE.py:FUNCTION".
        draws: A dict of arrays with the draws first, or anything that `check` reads. Without draws,
            the model's own network is run.

    Returns:
        The `verdict`, its `cause` and `explanation`, what was `tested`, `kl` with its interval,
        and `advice` on what is off and what to do next.

    Examples:
        >>> import miasuite
        >>> import pymc as pm
        >>> with pm.Model() as model:
        ...     rain = pm.Bernoulli("rain", 0.2)
        ...     wet = pm.Bernoulli("wet", 0.1 + 0.8 * rain, observed=1)
        >>> miasuite.judge(model, {"rain": [0, 1, 0, 0] * 500}).verdict
        'mismatch'
    """
    plan = Plan(trials, cycles, max_cycles, tolerance, seed, threads, engine, scope)
    reading, user = Reading.of(index_base, variables), Model.of(model, parameters)

    from miasuite.comparison.validation.validation import judge_model
    from miasuite.models.exact.posterior import exact_posterior

    with recorded_notices() as notices:
        with user.built() as built:
            exact = exact_posterior(built)
        result = judge_model(user.name, exact, draws, reading, plan)
    settings = plan.describe() if draws is None else {"cycles": cycles, "tolerance": tolerance}
    settings["scope"] = scope
    files = [] if draws is None else as_arguments(draws)
    text = {"encoding": encoding, "separator": separator}
    repeated = {**settings, **reading.flags, **text, "seed": seed, "parameters": parameters}
    named = model if isinstance(model, str) else "<model>"
    command = command_line("judge", [named, *files], repeated)
    record = provenance("judgement", seed, command=command, **settings, **user.describe())
    result = with_command(result, judge, [model, *files], repeated)
    return replace(result, notices=notices, _provenance=record)
