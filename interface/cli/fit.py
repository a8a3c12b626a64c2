"""`miasuite fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import miasuite
from miasuite.api.reported import figures_folder
from miasuite.cli.options import Given, Json, keywords_of
from miasuite.cli.printing import print_result, wrote, wrote_figures
from miasuite.models.fitting import settings
from miasuite.support.errors import InputError
from miasuite.support.progress import notice

_RELIABILITY = (str, "P|fit", "Fix it, or fit it. By default it is fitted, or 0.95 with exposures.")


@keywords_of(
    miasuite.fit,
    without=["exponent", "covariates"],
    exposure=(str, "COLUMN", "Displays were brief: fit a hide rate for each value in the column."),
    participant=(str, "COLUMN", "Pool the participants in this column partially."),
    item=(str, "COLUMN", "What counts as one item, for intervals and ranks (the display)."),
    alternatives=(str, "COLUMN", "The column that lists the answers allowed, such as A E X."),
    response_column=(str, "COLUMN", "The responses, if not under response or correct; or none."),
    count_column=(str, "COLUMN", "Rows are totals, and this column counts their trials."),
    drop_invalid=(bool, None, "Leave out the rows that cannot be used, and list them."),
    contexts=(Path, "FILE", "A table of context, word and weight, for the trials' column context."),
    letter_reliability=_RELIABILITY,
    feature_reliability=_RELIABILITY,
    lapse=(float, "P", "Fix it, instead of fitting it."),
    hide=(
        list[str] | None,
        "fit|P|EXPOSURE=P",
        "Fit one hide rate for all trials, or fix the rates.",
    ),
    context_weight=(float, "P", "Fix the context's share of the prior, instead of fitting it."),
    views=(int, "N", "Views summed for each trial of a brief display."),
    draws=(int, "N", "NUTS draws a chain (500 to 1,250, by design)."),
    tune=(int, "N", "Tuning steps a chain (100 or 300, by design)."),
    chains=(int, "N", "Chains."),
    out=(Path, "DIR", "Write report.html, results.json and NetCDF fits here."),
)
def command(
    trials: Annotated[
        Path,
        typer.Argument(
            metavar="TRIALS",
            help="A table with the columns display and response; position for a letter; "
            "target and foil for a forced choice.",
        ),
    ],
    prior: Annotated[
        list[str] | None,
        typer.Option(
            "--prior",
            metavar="PRIOR",
            help="Once for each prior (uniform, frequency, power). Bare power fits the exponent.",
        ),
    ] = None,
    covariate: Annotated[
        list[str] | None,
        typer.Option(
            "--covariate",
            metavar="COLUMN",
            help="Also fit each prior with this column of the lexicon in its log. Can be repeated.",
        ),
    ] = None,
    json: Json = False,
    *,
    given: Given,
) -> None:
    """Find which prior explains an experiment's responses."""
    rates = given["hide"] or [None]
    is_single = len(rates) == 1 and "=" not in str(rates[0])
    given["hide"] = rates[0] if is_single else settings.named_numbers("--hide", rates)
    for name in ("hide", "letter_reliability", "feature_reliability"):
        given[name] = _number_or_fit(name, given[name])
    result = miasuite.fit(
        trials, prior or settings.DEFAULT_PRIORS, covariates=covariate or (), **given
    )
    print_result(result, json)
    for name, summary in result.fits.items():
        for warning in summary.warnings:
            notice(f"Prior {name}: {warning}")
    if (out := given["out"]) is not None:
        wrote(out / "report.html")
        wrote_figures(figures_folder(out), given["figures"])


def _number_or_fit(name: str, value: Any) -> Any:
    if not isinstance(value, str) or value == settings.FIT:
        return value
    try:
        return float(value)
    except ValueError:
        flag = "--" + name.replace("_", "-")
        raise InputError(f"{flag} takes a number or {settings.FIT}, not {value!r}") from None
