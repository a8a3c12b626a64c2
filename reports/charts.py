"""Drawing a `Chart`: the figures of the papers' claims, of additivity and of the perceptron."""

from typing import Any

import numpy as np

from miasuite.reports.drawing import (
    PALETTE,
    figure,
    fitted_axes,
    log_axis,
    outer_legend,
)
from miasuite.studies.claims.claim import Chart, Series

_FORMATS = {"line": "-", "dashed": "--", "dots": "o", "joined": "o-"}
# Characters of category labels that fit side by side under a chart.
_ROOM = 52


@figure
def draw_chart(chart: Chart) -> Any:
    axes = fitted_axes(height=3.2)
    draw = _bars if chart.bars else _line
    handles = [draw(axes, chart, index, series) for index, series in enumerate(chart.series)]
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.title:
        axes.set_title(chart.title)
    if chart.bars:
        _categories(axes, chart.series[0].x)
    elif all(np.asarray(series.x).dtype.kind == "i" for series in chart.series):
        axes.locator_params(axis="x", nbins=6, integer=True)
    for name in chart.log:
        axes.set(**{f"{name}scale": "log"})
        log_axis(getattr(axes, f"{name}axis"))
    # Given outright, since matplotlib would hide a label that starts with `_`, as a display may.
    labelled = [(h, f" {s.label}") for h, s in zip(handles, chart.series, strict=True) if s.label]
    if len(labelled) > 1:
        columns = max(1, min(4, 60 // (max(len(label) for _, label in labelled) + 6)))
        shown, labels = zip(*labelled, strict=True)
        outer_legend(axes, shown, labels, columns, "lower")
    return axes


def _colour(index: int, series: Series) -> str:
    return PALETTE[(index if series.colour is None else series.colour) % len(PALETTE)]


def _line(axes: Any, _: Chart, index: int, series: Series) -> Any:
    style = {"color": _colour(index, series), "markersize": 3.5, "linewidth": 1.3}
    if series.error is not None:
        axes.errorbar(series.x, series.y, series.error, fmt="none", **style)
    return axes.plot(series.x, series.y, _FORMATS[series.style], **style)[0]


def _bars(axes: Any, chart: Chart, index: int, series: Series) -> Any:
    width = 0.8 / len(chart.series)
    places = np.arange(len(series.x)) - 0.4 + (index + 0.5) * width
    return axes.bar(places, series.y, width, yerr=series.error, color=_colour(index, series))


def _categories(axes: Any, names: Any) -> None:
    labels = [name if len(name) <= 30 else name[:29] + "…" for name in names]
    crowded = len(labels) * (max(map(len, labels)) + 1) > _ROOM
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
