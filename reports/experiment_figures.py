"""An experiment's means: by group for one condition, and along a factor for a sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from miasuite.reports.drawing import FAINT, PALETTE, REFERENCE, SAMPLER, canvas, figure, log_axis
from miasuite.reports.experiment_tables import label, sides_of

_MARKERS = "os^Dv<>P"
_TICKS = 8


@figure
def by_group(summary: Any, names: Sequence[str], measure: str, title: str) -> Figure:
    drawing = canvas(height=1.2 + 0.3 * len(names))
    axes, sides = drawing.subplots(), sides_of(summary)
    places = np.arange(len(names))
    for side, colour, marker in zip(sides, (REFERENCE, SAMPLER), _MARKERS, strict=False):
        shift = 0 if len(sides) == 1 else -0.14 if side == "exact" else 0.14
        values, errors = _with_errors(summary, side, measure)
        axes.errorbar(values, places + shift, xerr=errors, fmt=marker, color=colour, label=side)
    axes.set_yticks(places, [_short(name, 24) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=title.lower())
    axes.grid(axis="x", color=FAINT, linewidth=0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.ticklabel_format(axis="x", useOffset=False)
    drawing.legend(loc="outside upper center", ncols=2)
    return drawing


@figure
def along_factor(
    groups: dict[str, Any], factor: str, measure: str, title: str, span: tuple[float, float]
) -> Figure:
    """`groups` holds each group's rows, one for each level. `span` is shared between panels."""
    drawing = canvas(height=3.0 + 0.15 * (len(groups) // 2))
    axes = drawing.subplots()
    places, is_scale = _places(axes, next(iter(groups.values()))[factor].tolist())
    order = np.argsort(places)
    handles: list[Any] = []
    for place, (rows, colour, marker) in enumerate(
        zip(groups.values(), PALETTE, _MARKERS, strict=False)
    ):
        x = places[order] + (0 if is_scale else 0.6 * ((place + 0.5) / len(groups) - 0.5))
        exact, errors = _with_errors(rows.iloc[order], "exact", measure)
        if is_scale:
            axes.plot(x, exact, color=colour, linewidth=1.3)
            axes.fill_between(x, exact - errors, exact + errors, color=colour, alpha=0.2, lw=0)
        else:
            axes.errorbar(x, exact, errors, fmt="_", color=colour, markersize=14)
        shown = sides_of(rows)[-1]
        values, errors = _with_errors(rows.iloc[order], shown, measure)
        size = 4 if shown == "network" else 2.5
        handles.append(axes.errorbar(x, values, errors, fmt=marker, color=colour, ms=size, lw=1))
    margin = 0.05 * (span[1] - span[0]) or 0.01
    axes.set(xlabel=factor.replace("_", " "), ylabel=title.lower())
    axes.set_ylim(span[0] - margin, span[1] + margin)
    axes.ticklabel_format(axis="y", useOffset=False)
    if len(groups) > 1:
        # matplotlib leaves out a label that starts with an underscore, as displays do.
        names = [f"\u200b{_short(name, 24)}" for name in groups]
        drawing.legend(handles, names, loc="outside upper center", ncols=2)
    return drawing


def _places(axes: Any, levels: list[Any]) -> tuple[Any, bool]:
    """Where each level goes, and whether the axis is a scale and not a list of names."""
    if any(isinstance(level, str) for level in levels):
        places = np.arange(len(levels))
        step = -(-len(levels) // (2 * _TICKS))
        names = [_short(label(level), 20) for level in levels[::step]]
        slant = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 36 else {}
        axes.set_xticks(places[::step], names, **slant)
        return places, False
    gaps = np.diff(sorted(levels))
    if min(levels) > 0 and max(levels) >= 10 * min(levels) and gaps.max() > 3 * gaps.min():
        axes.set_xscale("log")
        log_axis(axes.xaxis)
    elif len(levels) <= _TICKS and gaps.min() * 12 > max(levels) - min(levels):
        axes.set_xticks(levels, map(label, levels))
    return np.array(levels), True


def _with_errors(rows: Any, side: str, measure: str) -> tuple[Any, Any]:
    """The values, and the length of their bars: two standard errors."""
    column = f"{side}_{measure}"
    return rows[column].to_numpy(), 2 * rows[f"{column}_se"].fillna(0).to_numpy()


def _short(text: str, most: int) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)  # SVG holds no control character
    return text if len(text) <= most else text[: most - 1] + "…"
