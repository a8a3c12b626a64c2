"""A display drawn in its segments, or as a grid of dashes for a font with no geometry."""

from math import ceil, sqrt
from typing import Any

import numpy as np
from markupsafe import Markup

from miasuite.models.display import ABSENT, PRESENT, UNOBSERVED, Display
from miasuite.models.font import Font, Segment
from miasuite.models.stimulus import Stimulus
from miasuite.reports.drawing import FAINT, INK, SAMPLER, Figures, figure, fitted_axes
from miasuite.reports.page import render
from miasuite.reports.summary import Passages, SummaryTable

_KINDS = {ABSENT: "absent", UNOBSERVED: "unobserved", PRESENT: "present"}
_WIDTH, _HEIGHT, _GAP = 44, 64, 22
_STROKES: dict[str, dict[str, Any]] = {
    "absent": {"color": FAINT, "linewidth": 0.8, "linestyle": "-"},
    "unobserved": {"color": SAMPLER, "linewidth": 1.6, "linestyle": ":"},
    "present": {"color": INK, "linewidth": 3.5, "linestyle": "-", "solid_capstyle": "round"},
}


def stimulus(shown: Display | Stimulus, font: Font) -> Markup:
    """Inline SVG for each stage. Present features are drawn last, so that they lie on top."""
    size = {"width": shown.length * (_WIDTH + _GAP), "height": _HEIGHT + _GAP}
    pictures = (
        render("stimulus.html", text=display.text, lines=_lines(display, font), **size)
        for display, _ in shown.stages
    )
    return Markup("".join(pictures))


def stimulus_summary(shown: Stimulus) -> Passages:
    yield repr(shown.text)
    yield SummaryTable(["shown", "cycles"], [(each.text, cycles) for each, cycles in shown.stages])


def stimulus_figures(shown: Stimulus) -> Figures:
    return {
        f"stage {n}": display_figure(each, each._font) for n, each in enumerate(shown.displays, 1)
    }


def display_summary(display: Display) -> Passages:
    yield repr(display.text)
    counts = np.sum((display.present, display.absent, ~display.observed), axis=2).T.tolist()
    header = ["position", "features present", "absent", "unobserved"]
    yield SummaryTable(header, [[position, *row] for position, row in enumerate(counts, 1)])


def display_figures(display: Display) -> Figures:
    """The display's picture. One made from bare values has no font, and is drawn as a grid."""
    return {"display": display_figure(display, display._font)}


@figure
def display_figure(display: Display, font: Font | None) -> Any:
    width, height = display.length * (_WIDTH + _GAP), _HEIGHT + _GAP
    axes = fitted_axes(height / 72, width / 72)
    for line in _lines(display, font):
        axes.plot(line["xs"], line["ys"], **_STROKES[line["kind"]])
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()
    return axes


def _lines(display: Display, font: Font | None) -> list[dict[str, Any]]:
    names = font.features if font else range(display.values.shape[1])
    segments = _in_unit_box((font and font.segments) or _grid(len(names)))
    return [
        {
            "kind": kind,
            "name": names[feature],
            "xs": [_GAP / 2 + position * (_WIDTH + _GAP) + x * _WIDTH for x in (x1, x2)],
            "ys": [_GAP / 2 + (1 - y) * _HEIGHT for y in (y1, y2)],
        }
        for value, kind in _KINDS.items()
        for position, values in enumerate(display.values)
        for feature, (x1, y1, x2, y2) in enumerate(segments)
        if values[feature] == value
    ]


def _grid(count: int) -> tuple[Segment, ...]:
    """A short dash for each feature, in reading order."""
    columns = ceil(sqrt(count / 2))
    places = [divmod(feature, columns) for feature in range(count)]
    return tuple((column, -row, column + 0.6, -row) for row, column in places)


def _in_unit_box(segments: tuple[Segment, ...]) -> list[Segment]:
    xs = [x for segment in segments for x in segment[::2]]
    ys = [y for segment in segments for y in segment[1::2]]
    left, bottom, width, height = min(xs), min(ys), max(xs) - min(xs) or 1, max(ys) - min(ys) or 1
    return [
        ((x1 - left) / width, (y1 - bottom) / height, (x2 - left) / width, (y2 - bottom) / height)
        for x1, y1, x2, y2 in segments
    ]
