"""What `reproduce`, `additivity` and `perceptron` show."""

from miasuite.models.display import Display
from miasuite.models.font import RUMELHART_SIPLE
from miasuite.reports.charts import draw_chart
from miasuite.reports.drawing import Figures
from miasuite.reports.page import render
from miasuite.reports.stimulus import stimulus
from miasuite.reports.summary import Caveat, Passages, SummaryTable
from miasuite.studies.claims.additivity_study import Additivity
from miasuite.studies.claims.catalogue import CLAIMS
from miasuite.studies.claims.claim import Reproduction
from miasuite.studies.claims.cues import Perceptron
from miasuite.studies.design.displays import FIGURE_8_DISPLAY

_PATTERNS = 32


def reproduction_page(result: Reproduction) -> str:
    figure_8 = stimulus(Display.parse(FIGURE_8_DISPLAY), RUMELHART_SIPLE)
    return render(
        "reproduce.html",
        claims=result.claims,
        draw=draw_chart,
        figure_8=figure_8,
        record=result.provenance,
        command=result._command,
    )


def additivity_page(result: Additivity) -> str:
    return render(
        "additivity.html", result=result, chart=result._charts["log odds"], draw=draw_chart
    )


def perceptron_page(result: Perceptron) -> str:
    return render("perceptron.html", result=result, charts=result._charts.values(), draw=draw_chart)


def reproduction_figures(result: Reproduction) -> Figures:
    return {
        f"{name} {place}" if len(claim.charts) > 1 else name: draw_chart(chart)
        for name, claim in result.claims.items()
        for place, chart in enumerate(claim.charts, 1)
    }


def additivity_figures(result: Additivity | Perceptron) -> Figures:
    return {name: draw_chart(chart) for name, chart in result._charts.items()}


perceptron_figures = additivity_figures


def reproduction_summary(result: Reproduction) -> Passages:
    """The verdicts, after the first table of the survey and of each claim asked for by name."""
    for name, claim in result.claims.items():
        if claim.tables and (len(result.claims) < len(CLAIMS) or name == "networks"):
            yield SummaryTable(claim.tables[0].header, claim.tables[0].rows)
            yield claim.tables[0].caption
    rows = [(name, claim.title, claim.verdict) for name, claim in result.claims.items()]
    yield SummaryTable(["name", "claim", "verdict"], rows, whole=True)


def additivity_summary(result: Additivity) -> Passages:
    first, second = result.letters
    yield f"{result.network}: {result.verdict}. {result.explanation}"
    yield f"log p({first}) / p({second}), by the features that favour {first} (+) or {second} (-)"
    yield SummaryTable(*result.table())


def perceptron_summary(result: Perceptron) -> Passages:
    yield result.explanation
    yield from map(Caveat, result.warnings)
    yield SummaryTable(*result.weights_table())
    yield SummaryTable(*result.patterns_table(), most=_PATTERNS)
