"""The report of `fit`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from miasuite.reports.drawing import (
    FAINT,
    INK,
    Figures,
    figure,
    fitted_axes,
)
from miasuite.reports.fit_people import accuracy_figure, participant_figure
from miasuite.reports.fit_tables import (
    accuracy_table,
    approximation_table,
    check_table,
    parameter_table,
    participant_table,
    ranking_table,
)
from miasuite.reports.page import render
from miasuite.reports.prior_styles import colours, label, legend
from miasuite.reports.summary import Caveat, Passages, SummaryTable
from miasuite.studies.fit.estimates import shared_draws
from miasuite.studies.fit.fit import Fitted, Summary
from miasuite.studies.fit.predictive import Check
from miasuite.studies.fit.settings import netcdf_names
from miasuite.studies.fit.study import Fit


def fit_page(result: Fit) -> str:
    fitted = result._fitted
    return render(
        "fit.html",
        result=result,
        files=netcdf_names(fitted),
        experiment=fitted[result.ranking[0]].problem.experiment,
        is_brief=fitted[result.ranking[0]].problem.is_brief,
        ranking=ranking_table(result),
        parameters=parameter_table(result),
        approximation=approximation_table(result),
        accuracy=accuracy_table(result, result.ranking),
        participants=participant_table(result),
        check_rows=check_table(result),
        **_drawings(result),
    )


def fit_figures(result: Fit) -> Figures:
    found = _drawings(result)
    figures = {
        "ranking": found["differences"],
        **found["posteriors"],
        **{f"{name} by participant": each for name, each in found["participant_figures"].items()},
        "Pareto k": found["pareto"],
        "accuracy": found["accuracy_figure"],
        **{f"check of {name}": each for name, each in found["checks"].items()},
    }
    return {name: each for name, each in figures.items() if each}


def _drawings(result: Fit) -> dict[str, Any]:
    fitted, fits = result._fitted, result.fits
    colour, best = colours(fitted), fits[result.ranking[0]]
    draws: dict[str, dict[str, Any]] = {}
    for prior, each in fitted.items():
        for name, values in shared_draws(each.problem, each.sampled.draws).items():
            draws.setdefault(name, {})[prior] = values
    checks: dict[str, dict[str, Check]] = {}
    for prior, fit in fits.items():
        for check in fit.checks:
            checks.setdefault(check.statistic, {})[prior] = check
    return {
        "differences": _differences(result, colour) if result.comparison else None,
        "posteriors": {name: _posterior(name, each, fits, colour) for name, each in draws.items()},
        "pareto": _pareto(fitted, colour) if draws else None,
        "checks": {name: _check(each, colour) for name, each in checks.items()},
        "accuracy_figure": accuracy_figure(fits, colour) if best.accuracy else None,
        "participant_figures": {
            name: participant_figure(best, name, colour[result.ranking[0]])
            for name in next(iter(best.participants.values()), ())
        },
    }


@figure
def _differences(result: Fit, colour: Mapping[str, str]) -> Any:
    best = result.ranking[0]
    gaps = {best: (0.0, 0.0)} | {
        each.worse: (-each.elpd_difference, 2 * each.standard_error)
        for each in result.comparison
        if each.better == best
    }
    intervals = {prior: (gap, gap - error, gap + error) for prior, (gap, error) in gaps.items()}
    axes = _intervals(intervals, "elpd by item, less the first's (nats)", colour)
    axes.axvline(0, color=INK, linestyle="--", linewidth=1)
    return axes


@figure
def _check(checks: Mapping[str, Check], colour: Mapping[str, str]) -> Any:
    intervals = {prior: (c.mean, c.lower, c.upper) for prior, c in checks.items()}
    axes = _intervals(intervals, next(iter(checks.values())).statistic, colour)
    # A deviance is measured from each prior's own expectation, so each has its observed value.
    observed = [check.observed for check in checks.values()]
    axes.plot(observed, range(len(checks)), "|", color=INK, markersize=16, mew=2)
    return axes


def _intervals(
    intervals: Mapping[str, tuple[float, float, float]],
    title: str,
    colour: Mapping[str, str],
) -> Any:
    axes = fitted_axes(height=0.9 + 0.3 * len(intervals))
    for row, (prior, (centre, lower, upper)) in enumerate(intervals.items()):
        axes.plot([lower, upper], [row, row], color=colour[prior], linewidth=2)
        axes.plot(centre, row, "o", color=colour[prior])
    axes.set_yticks(range(len(intervals)), [label(prior) for prior in intervals])
    axes.set(xlabel=title, ylim=(len(intervals) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=5)
    return axes


@figure
def _posterior(
    name: str, draws: Mapping[str, Any], fits: Mapping[str, Summary], colour: Mapping[str, str]
) -> Any:
    """Each prior's draws and, under them, its interval over items."""
    axes = fitted_axes(height=2.5)
    for prior, values in draws.items():
        style: dict[str, Any] = {"bins": 30, "density": True, "color": colour[prior]}
        axes.hist(values.ravel(), alpha=0.15, histtype="stepfilled", **style)
        axes.hist(values.ravel(), histtype="step", label=label(prior), **style)
    step = axes.get_ylim()[1] / 14
    for row, prior in enumerate(draws, 1):
        found = fits[prior].parameters[name]
        axes.plot([found.lower, found.upper], [-row * step] * 2, color=colour[prior], linewidth=2)
        axes.plot(found.mean, -row * step, "o", color=colour[prior], markersize=4)
    axes.set(xlabel=name, ylabel="density", yticks=[], ylim=(-(len(draws) + 1) * step, None))
    axes.locator_params(axis="x", nbins=4)
    legend(axes)
    return axes


@figure
def _pareto(fitted: Mapping[str, Fitted], colour: Mapping[str, str]) -> Any:
    axes = fitted_axes(height=2.6)
    for prior, each in fitted.items():
        ordered = -np.sort(-each.pareto_k[np.isfinite(each.pareto_k)])
        axes.plot(np.arange(1, len(ordered) + 1), ordered, color=colour[prior], label=label(prior))
        axes.axhline(each.summary.pareto_k["limit"], color=FAINT, linestyle="--")
    axes.set(xlabel="trials, from the largest k down", ylabel="Pareto k")
    legend(axes)
    return axes


def fit_summary(result: Fit) -> Passages:
    yield result.conclusion
    warnings = [f"Prior {n}: {each}" for n, fit in result.fits.items() for each in fit.warnings]
    if warnings:
        yield Caveat("\n".join(warnings))
    best = result.ranking[:1]
    tables = (ranking_table(result), parameter_table(result), accuracy_table(result, best))
    yield from (SummaryTable(header, rows) for header, rows in tables if rows)


def fit_files(result: Fit) -> dict[str, bytes]:
    from miasuite.comparison.draws.arviz_adapter import netcdf_bytes

    names = netcdf_names(result._fitted)
    return {name: netcdf_bytes(result.to_arviz(prior)) for prior, name in names.items()}
