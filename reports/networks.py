"""The pages of `reproduce`, `additivity` and `perceptron`."""

from collections.abc import Mapping
from typing import Any

from miasuite.comparison.claims.claim import Chart, Claim
from miasuite.reports.charts import draw_chart
from miasuite.reports.page import render


def reproduce_page(claims: Mapping[str, Claim], record: Mapping[str, Any], command: str) -> str:
    return render("reproduce.html", claims=claims, draw=draw_chart, record=record, command=command)


def additivity_page(result: Any, chart: Chart) -> str:
    return render("additivity.html", result=result, chart=chart, draw=draw_chart)


def perceptron_page(result: Any, charts: list[Chart]) -> str:
    return render("perceptron.html", result=result, charts=charts, draw=draw_chart)
