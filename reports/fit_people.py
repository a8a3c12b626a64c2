"""The figures of a fit that show people: their accuracy, and how they differ."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from miasuite.reports.drawing import (
    INK,
    figure,
    fitted_axes,
)
from miasuite.reports.prior_styles import label, legend
from miasuite.studies.fit.fit import Summary

# More rows than this cannot be read in a figure. The table has them all.
_ROWS = 40


@figure
def accuracy_figure(fits: Mapping[str, Summary], colour: Mapping[str, str]) -> Any:
    """A row for each condition and exposure, with each prior's 95% interval."""
    rows = next(iter(fits.values())).accuracy[:_ROWS]
    axes, places = (
        fitted_axes(height=1.3 + len(rows) * (0.2 + 0.07 * len(fits))),
        np.arange(len(rows)),
    )
    for i, (prior, fit) in enumerate(fits.items()):
        at = places + 0.7 * ((i + 0.5) / len(fits) - 0.5)
        mean, lower, upper = np.array([(a.mean, a.lower, a.upper) for a in fit.accuracy[:_ROWS]]).T
        axes.hlines(at, lower, upper, color=colour[prior], linewidth=2, label=label(prior))
        axes.plot(mean, at, "o", color=colour[prior], markersize=4)
    observed = [row.observed for row in rows]
    axes.vlines(observed, places - 0.4, places + 0.4, color=INK, linewidth=2, label="observed")
    names = [", ".join(filter(None, [row.condition, row.exposure])) or "all" for row in rows]
    axes.set_yticks(places, map(label, names))
    axes.set(xlabel="share of right answers", ylim=(len(rows) - 0.5, -0.5))
    legend(axes)
    return axes


@figure
def participant_figure(fit: Summary, name: str, colour: str) -> Any:
    """Each participant's mean and 95% interval, from the lowest up, beside the typical value."""
    order = sorted(fit.participants, key=lambda who: fit.participants[who][name].mean)
    own = [fit.participants[who][name] for who in order]
    axes, places = fitted_axes(height=0.9 + 0.15 * min(len(order), _ROWS)), np.arange(len(order))
    axes.hlines(places, [e.lower for e in own], [e.upper for e in own], color=colour, linewidth=1)
    axes.plot([e.mean for e in own], places, "o", color=colour, markersize=3)
    axes.axvline(fit.parameters[name].mean, color=INK, linestyle="--", linewidth=1)
    is_named = len(order) <= _ROWS
    axes.set_yticks(places if is_named else [], map(label, order) if is_named else [], fontsize=8)
    axes.set(xlabel=name, ylabel="participant", ylim=(-0.7, len(order) - 0.3))
    return axes
