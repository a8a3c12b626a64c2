"""A report's figure in a user's axes: their fonts and frame, and their colours for ours."""

import re
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import to_hex, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from miasuite.reports.drawing import FAINT, FONT_SIZE, INK, PALE, PALETTE, Drawing, user_axes

_COLOURED = {
    Line2D: ("color", "markerfacecolor", "markeredgecolor"),
    Patch: ("facecolor", "edgecolor"),
    Collection: ("facecolor", "edgecolor"),
}
_TEX = re.compile(r"[$_{}%&#^~\\|<>]|[^\x00-\x7f]")


def draw_in(axes: Any, drawing: Drawing) -> Any:
    """Draw in these axes, or in a new pyplot figure. What they already hold is left as it is."""
    held = set() if axes is None else set(axes.get_children())
    written = set() if axes is None else {(t, t.get_text()) for t in axes.findobj(Text)}
    source: Callable[[float, float], Any] = _new_axes if axes is None else lambda *_: axes
    token = user_axes.set(source)
    try:
        drawn = drawing.draw()
    finally:
        user_axes.reset(token)
    colours = _their_colours(drawn)
    frame = {drawn.patch, drawn.xaxis, drawn.yaxis, *drawn.spines.values()}
    for child in set(drawn.get_children()) - held - frame:
        for artist in child.findobj():
            _recolour(artist, colours)
    for text in drawn.findobj(Text):
        if (text, text.get_text()) not in written and _TEX.search(text.get_text()):
            text.set(parse_math=False, usetex=False)  # users' text starts no formula
    return drawn


def _new_axes(width: float, height: float) -> Any:
    """New pyplot axes, as much larger than in a report as the user's type is."""
    from matplotlib import pyplot

    scale = matplotlib.rcParams["font.size"] / FONT_SIZE
    return pyplot.subplots(figsize=(scale * width, scale * height), layout="constrained")[1]


def _their_colours(axes: Any) -> dict[str, Any]:
    """The user's colour for each of ours. Past their cycle ours stay, so no series share one."""
    cycle = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", PALETTE)
    theirs = dict(zip(PALETTE, to_rgba_array(cycle), strict=False))
    ink, paper = np.array([to_rgba(matplotlib.rcParams["text.color"]), axes.get_facecolor()])
    paper = paper if paper[3] else np.array(axes.figure.get_facecolor())
    theirs |= {
        INK: ink,
        FAINT: 0.25 * ink + 0.75 * paper,
        PALE: 0.35 * theirs[PALETTE[0]] + 0.65 * paper,
    }
    return {to_hex(ours): colour[:3] for ours, colour in theirs.items()}


def _recolour(artist: Any, colours: dict[str, Any]) -> None:
    names = next((each for kind, each in _COLOURED.items() if isinstance(artist, kind)), ())
    # All are read first, since a marker's colour follows its line's.
    for name, found in {n: to_rgba_array(getattr(artist, f"get_{n}")()) for n in names}.items():
        if len(found) == 1 and to_hex(found[0]) in colours:
            artist.set(**{name: (*colours[to_hex(found[0])], found[0][3])})
