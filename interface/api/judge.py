"""`judge`: a verdict for any finite discrete model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from miasuite.api.keywords import documented
from miasuite.api.repeating import as_arguments, command_line, with_command
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.draws.given import Chosen, Reading
from miasuite.comparison.draws.plan import Plan
from miasuite.models.user_model import UserModel
from miasuite.support import limits
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import recorded_notices

if TYPE_CHECKING:
    from miasuite.comparison.validation.result import ModelVerdict


@documented
@handles_files
def judge(
    model: Any,
    draws: Any = None,
    *,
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
    reading, user = Reading.of(index_base, variables), UserModel.of(model)
    check_report_folder(out, figures)

    from miasuite.comparison.validation.any_model import judge_model
    from miasuite.models.exact.posterior import exact_posterior

    with recorded_notices() as notices:
        with user.built() as built:
            exact = exact_posterior(built)
        result = judge_model(user.name, exact, draws, reading, plan)
    settings = plan.describe() if draws is None else {"cycles": cycles, "tolerance": tolerance}
    settings["scope"] = scope
    files = [] if draws is None else as_arguments(draws)
    text = {"encoding": encoding, "separator": separator}
    repeated = {**settings, **reading.flags, **text, "seed": seed}
    named = model if isinstance(model, str) else "<model>"
    command = command_line("judge", [named, *files], repeated)
    record = provenance("judgement", seed, command=command, **settings, **user.describe())
    result = with_command(result, judge, [model, *files], repeated)
    result = replace(result, notices=notices, _provenance=record)
    if out is not None:
        from miasuite.reports.validation import judgement_page

        write_report(out, judgement_page(result), result, figures)
    return result
