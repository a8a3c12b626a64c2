"""The report of an experiment: its main effect, then each measure as figures and tables."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from miasuite.models.stimulus import is_staged
from miasuite.reports.drawing import PALETTE, Drawing, Figures
from miasuite.reports.experiment_figures import along_factor, by_group, differences, with_errors
from miasuite.reports.experiment_text import (
    contrast_table,
    contrasts_in,
    label,
    measures_of,
    opening,
    pair_name,
    series_of,
    sides_of,
    spaced,
    summary_table,
    swept,
    units_of,
)
from miasuite.reports.page import render
from miasuite.reports.summary import Passages, SummaryTable
from miasuite.studies.sweep.results import MAX_CONTRASTED, Experiment
from miasuite.studies.sweep.sweep import NETWORK

# What a page can show and still be read. The table of results has everything.
_PANELS, _GROUPS, _ROWS, _PAIRS, _PRINTED = 12, 30, 300, 15, 40

# Each figure with its caption, and whether anything was left out.
Captioned = tuple[list[tuple[Drawing, str]], bool]


def experiment_page(experiment: Experiment, table: str) -> str:
    summary, rows = experiment.summary, experiment.table
    staged = rows["display"].map(is_staged)
    return render(
        "experiment.html",
        opening=opening(experiment),
        sections=[_section(experiment, name, title) for title, name in _measures(summary).items()],
        totals=summary.filter(regex=r"^(items|settled_(yes|no|unsure))$").sum().to_dict(),
        factors=[spaced(factor) for factor in swept(experiment)],
        by=experiment.by,
        paired_by=experiment.paired_by,
        units=units_of(experiment),
        staged=int(staged.sum()),
        lawless=int(
            (staged & rows.filter(regex="^exact_(probability|target)$").isna().all(axis=1)).sum()
        ),
        too_many=len(summary) > MAX_CONTRASTED,
        record=experiment.provenance,
        table=table,
        most_rows=_ROWS,
    )


def experiment_figures(experiment: Experiment) -> Figures:
    figures = {}
    for title, measure in _measures(experiment.summary).items():
        for place, (drawing, caption) in enumerate(_figures(experiment, measure, title)[0]):
            unswept = f"{title}, differences" if place else title
            name = caption.removesuffix(".") if swept(experiment) else unswept
            figures[name[0].lower() + name[1:]] = drawing
    return figures


def _measures(summary: Any) -> dict[str, str]:
    measures = measures_of(summary)
    if "accuracy" in measures.values():  # the target's probability would nearly repeat it
        measures = {title: name for title, name in measures.items() if name != "target"}
    return measures


def _figures(experiment: Experiment, measure: str, title: str) -> Captioned:
    summary = experiment.summary
    has = summary[[f"{side}_{measure}" for side in sides_of(summary, measure)]].notna().any(axis=1)
    measured = summary[has.groupby(_group_names(summary, experiment.by)).transform("any")]
    draw = _sweep_figures if swept(experiment) else _group_figures
    return draw(experiment, measured, measure, title) if has.any() else ([], False)


def _section(experiment: Experiment, measure: str, title: str) -> dict[str, Any]:
    contrasts = contrasts_in(experiment, measure)
    figures, is_partial = _figures(experiment, measure, title)
    return {
        "title": title,
        "measure": measure,
        "figures": figures,
        "is_partial": is_partial,
        "means": summary_table(experiment, measure),
        "contrasts": contrast_table(experiment, contrasts[:_ROWS]),
        "contrast_count": len(contrasts),
    }


def _group_figures(experiment: Experiment, summary: Any, measure: str, title: str) -> Captioned:
    series = series_of(experiment, summary, measure)
    shown = {
        name: with_errors(rows.head(_GROUPS), side, measure)
        for name, (side, rows) in islice(series.items(), len(PALETTE))
    }
    names = _group_names(next(iter(series.values()))[1], experiment.by)
    source = by_group(shown, names[:_GROUPS], title)
    figures: list[tuple[Drawing, str]] = [(source, f"{title}, as a mean over items.")]
    contrasts = [each for each in contrasts_in(experiment, measure) if each["series"] in shown]
    pairs = [pair_name(experiment, each) for each in contrasts]
    if len(experiment.by) == 1 and 1 <= len(set(pairs)) <= _PAIRS:
        source = differences(list(shown), pairs, contrasts)
        figures.append((source, "The differences, with their 95% intervals."))
    return figures, len(names) > _GROUPS or len(series) > len(shown)


def _sweep_figures(experiment: Experiment, summary: Any, measure: str, title: str) -> Captioned:
    """A sweep's panels: the factor of most levels on the axis, at each level of the others."""
    factors, by = swept(experiment), experiment.by
    along = max(reversed(factors), key=lambda factor: summary[factor].nunique())
    networks = [factor for factor in experiment.grouping.factors if factor == NETWORK]
    others = [factor for factor in (*networks, *factors) if factor != along]
    span = _span([with_errors(summary, side, measure) for side in sides_of(summary, measure)])
    panels = _split(summary, _group_names(summary, others, named=True))
    figures: list[tuple[Drawing, str]] = []
    most_groups = 0
    for name, panel in islice(panels.items(), _PANELS):
        groups = _split(panel, _group_names(panel, by))
        most_groups = max(most_groups, len(groups))
        source = along_factor(
            dict(islice(groups.items(), len(PALETTE))), along, measure, title, span
        )
        caption = f"{title} by {spaced(along)}"
        figures.append((source, f"{caption}, with {name}." if others else f"{caption}."))
    return figures, len(panels) > _PANELS or most_groups > len(PALETTE)


def _span(sides: list[tuple[Any, Any]]) -> tuple[float, float]:
    ends = np.array([(values - bars, values + bars) for values, bars in sides])
    return float(np.nanmin(ends)), float(np.nanmax(ends))


def _group_names(summary: Any, columns: Sequence[str], *, named: bool = False) -> list[str]:
    def name(column: str, value: Any) -> str:
        return f"{spaced(column)} {label(value)}" if named else label(value)

    rows = summary[list(columns)].to_dict("records") or [{}] * len(summary)
    return [", ".join(name(*cell) for cell in row.items()) or "all items" for row in rows]


def _split(summary: Any, names: list[str]) -> dict[str, Any]:
    return dict(list(summary.groupby(np.array(names), sort=False)))


def experiment_summary(experiment: Experiment) -> Passages:
    subject, findings = opening(experiment)
    yield "\n".join([f"{subject}:", *(f"  {name}: {each}" for name, each in findings.items())])
    yield f"Mean ± standard error over {units_of(experiment)} (Monte Carlo standard error)"
    measure = next(iter(measures_of(experiment.summary).values()))
    yield SummaryTable(*summary_table(experiment, measure), most=_PRINTED)
