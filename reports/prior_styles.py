"""One colour and one label for each prior, in every figure of a report."""

from collections.abc import Iterable
from itertools import cycle

from matplotlib.figure import Figure

from miasuite.reports.drawing import PALETTE

_LONGEST = 26


def colours(priors: Iterable[str]) -> dict[str, str]:
    return dict(zip(priors, cycle(PALETTE)))


def label(prior: str) -> str:
    """A name short enough for a figure. Matplotlib hides a label that starts with `_`."""
    short = prior if len(prior) <= _LONGEST else f"{prior[:12]}…{prior[-13:]}"
    return f" {short}" if short.startswith("_") else short


def legend(drawing: Figure) -> None:
    """Above the axes, where it covers nothing."""
    labels = drawing.axes[0].get_legend_handles_labels()[1]
    columns = 3 if max(map(len, labels)) <= 14 else 2
    drawing.legend(loc="outside upper center", ncols=columns)
