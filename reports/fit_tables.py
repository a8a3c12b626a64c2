"""The tables of a fit, for the terminal and the report alike. Each is (header, rows)."""

import math
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from miasuite.studies.fit.study import Fit

Rows = tuple[list[str], list[list[Any]]]


def ranking_table(result: Fit) -> Rows:
    best = result.ranking[0]
    against = {each.worse: each for each in result.comparison if each.better == best}
    rows = []
    for prior, fit in result.fits.items():
        gap = against.get(prior)
        standing = "first" if not gap else "worse" if gap.separated else "tied"
        difference = [gap.elpd_difference, gap.standard_error] if gap else [0.0, None]
        rows.append([prior, standing, _decimals(fit.item_elpd, 1), *difference, fit.reliable])
    return ["prior", "standing", "elpd by item", "behind the first", "its SE", "reliable"], rows


def parameter_table(result: Fit) -> Rows:
    rows = [
        [
            prior,
            name,
            *(estimate.mean, estimate.sd, estimate.lower, estimate.upper),
            _decimals(estimate.widening, 1),
            _decimals(estimate.r_hat, 3),
            *map(_whole, (estimate.ess_bulk, estimate.ess_tail)),
        ]
        for prior, fit in result.fits.items()
        for name, estimate in fit.parameters.items()
    ]
    header = ["prior", "parameter", "mean", "SD", "2.5%", "97.5%", "widened"]
    return [*header, "R-hat", "bulk ESS", "tail ESS"], rows


def accuracy_table(result: Fit, priors: Iterable[str]) -> Rows:
    """Without the columns of condition and exposure where the trials have none."""
    header = [
        "prior",
        "condition",
        "exposure",
        "trials",
        "observed accuracy",
        "fitted",
        "2.5%",
        "97.5%",
        "missed",
    ]
    rows = [
        [prior, *astuple(row)[:-1], _missed(row.missed)]
        for prior in priors
        for row in result.fits[prior].accuracy
    ]
    kept = [i for i in range(len(header)) if any(row[i] != "" for row in rows)]
    return [header[i] for i in kept], [[row[i] for i in kept] for row in rows]


def check_table(result: Fit) -> Rows:
    rows = [
        [prior, check.statistic, check.observed, check.lower, check.upper, _missed(check.missed)]
        for prior, fit in result.fits.items()
        for check in fit.checks
    ]
    return ["prior", "statistic", "observed", "2.5%", "97.5%", "missed"], rows


def participant_table(result: Fit) -> Rows:
    """Under the best prior: each mean, with its 95% interval."""
    participants = result.fits[result.ranking[0]].participants
    rows = [
        [who, *(f"{e.mean:.2f} [{e.lower:.2f}, {e.upper:.2f}]" for e in own.values())]
        for who, own in participants.items()
    ]
    return ["participant", *next(iter(participants.values()), ())], rows


def approximation_table(result: Fit) -> Rows:
    rows = [
        [prior, name, *astuple(change)]
        for prior, fit in result.fits.items()
        if (found := fit.approximation)
        for name, change in (("a finer grid", found.interpolation), ("fresh views", found.views))
        if change
    ]
    return ["prior", "with", "largest shift (SDs)", "of", "log likelihood (nats)", "matters"], rows


def _missed(missed: bool | None) -> str:
    return "cannot tell" if missed is None else "yes" if missed else "no"


def _whole(value: float) -> int | None:
    return round(value) if math.isfinite(value) else None


def _decimals(value: float, places: int) -> str:
    """For numbers whose first three digits say too little."""
    return f"{value:,.{places}f}" if math.isfinite(value) else "–"
