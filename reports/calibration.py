"""The report of `calibrate`."""

from typing import Any

from miasuite.reports.drawing import FAINT, INK, REFERENCE, SAMPLER, Figures, figure, fitted_axes
from miasuite.reports.page import render
from miasuite.reports.summary import Passages, SummaryTable
from miasuite.studies.audit.calibration import Calibration, RankTest


@figure
def rank_figure(test: RankTest) -> Any:
    axes = fitted_axes(height=2.6)
    axes.fill_between(test.points, test.lower, test.upper, color=FAINT, alpha=0.6, linewidth=0)
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.plot(test.points, test.difference, color=REFERENCE if test.passed else SAMPLER)
    axes.set(
        xlim=(0, 1), xlabel="rank, as a fraction", ylabel="ECDF − uniform", title=test.quantity
    )
    return axes


def calibration_figures(calibration: Calibration) -> Figures:
    return {test.quantity: rank_figure(test) for test in calibration.ranks}


def calibration_page(calibration: Calibration) -> str:
    figures = [(test, rank_figure(test)) for test in calibration.ranks]
    return render("calibration.html", calibration=calibration, figures=figures)


def calibration_summary(result: Calibration) -> Passages:
    ranks = [(test.quantity, test.passed, test.p_value) for test in result.ranks]
    yield SummaryTable(["ranks of", "inside the band", "p"], ranks)
    if result.invariance:
        yield f"Exact draws after one cycle: {', '.join(t.verdict for t in result.invariance)}."
    if result.balance:
        rows = [(b.update, b.imbalance, b.drift, b.passed) for b in result.balance]
        yield SummaryTable(["update", "imbalance", "drift", "as it should be"], rows)
    at = f" at {result.cycles:,} cycles" if result.cycles else ""
    yield f"No fault was found{at}." if result.passed else f"The sampler is not calibrated{at}."
