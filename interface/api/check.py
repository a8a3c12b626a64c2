"""`check` and `assert_matches_posterior`: judging anyone's draws."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.api.repeating import as_arguments, command_line, with_command
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.draws.given import Chosen, Reading, read_word_draws
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import SamplerLike, resolve_sampler, tables_of
from miasuite.models.display import Display
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import notice, recorded_notices

if TYPE_CHECKING:
    from miasuite.comparison.validation.result import Result


@documented
@handles_files
def check(
    display: str | Display,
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
    **options: Unpack[ModelOptions],
) -> "Result":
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
    check_report_folder(out, figures)
    with recorded_notices() as notices:
        specification, shown = World(**options).following(model).problem(display)
        tables = tables_of(specification, shown)
        given = read_word_draws(draws, specification, reading, tables=tables)
        if cycles is not None and given.draws.chain_lengths is not None:
            notice(
                "The number of cycles applies to independent trials, and these draws are chains."
            )

        from miasuite.comparison.validation.validation import assess_given

        result = assess_given(specification, shown, given, plan)

    settings = {"cycles": cycles, "tolerance": tolerance, "scope": scope}
    repeated = {**settings, **reading.flags, "seed": seed, "model": model, **options}
    arguments = [shown.text, *as_arguments(draws)]
    command = command_line("check", arguments, repeated)
    record = provenance("check", seed, command=command, **settings, model=specification.describe())
    result = with_command(result, check, arguments, repeated)
    result = replace(result, notices=notices, _provenance=record)
    if out is not None:
        from miasuite.reports.validation import begin_figures, validation_page

        page = validation_page([result], [begin_figures(result, None)], record)
        write_report(out, page, result, figures)
    return result


@documented
@handles_files
def assert_matches_posterior(
    sampler: SamplerLike,
    display: str | Display,
    *,
    trials: int = limits.DEFAULT_TRIALS,
    cycles: int | str = "auto",
    tolerance: float = limits.DEFAULT_TOLERANCE,
    scope: str = "full",
    seed: int = limits.DEFAULT_SEED,
    model: Any = None,
    **options: Unpack[ModelOptions],
) -> "Result":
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
        problem = World(**options).following(model).problem(display)

        from miasuite.comparison.validation.validation import validate_display

        result = validate_display(*problem, plan, resolve_sampler(sampler))
    # No command runs a test, so its advice ends in keywords.
    result = with_command(replace(result, notices=notices), assert_matches_posterior, [plan], {})
    if result.verdict != "match":
        raise AssertionError(result.summary())
    return result
