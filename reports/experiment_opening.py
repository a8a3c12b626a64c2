"""An experiment's main effect in words. The design chooses what is compared, never the results."""

import math
from typing import Any

from miasuite.reports.experiment_tables import (
    interval,
    is_clear,
    label,
    measures_of,
    series_of,
    signed,
    swept,
    units_of,
    with_series,
)
from miasuite.studies.sweep.effects import ALL_PAIRS
from miasuite.studies.sweep.results import Grouping, contrasts_of, summarise
from miasuite.studies.sweep.saved import Experiment
from miasuite.studies.sweep.sweep import NETWORK


def opening(experiment: Experiment) -> tuple[str, dict[str, str]]:
    """What is compared, and the finding for the exact result and for each network.

    The first condition is set against the others, as a mean over all else that varies.
    """
    table = experiment.table
    title, measure = next(iter(measures_of(experiment.summary).items()))
    keys = [key for key in (*experiment.by, *swept(experiment)) if table[key].nunique() > 1]
    for key in keys[:1]:
        if len(levels := table[key].unique()) > ALL_PAIRS:
            table = table[table[key].isin([levels[0], levels[-1]])]
            title += f" at the first and last of {len(levels):,} levels of {key.replace('_', ' ')}"
        else:
            title += f" by {key.replace('_', ' ')}"
    if keys[1:]:
        title += f", as a mean over {' and '.join(keys[1:]).replace('_', ' ')}"
    networks = [key for key in experiment.grouping.factors if key == NETWORK]
    grouping = Grouping(networks, keys[:1], experiment.paired_by)
    contrasts = [with_series(experiment, each) for each in contrasts_of(table, grouping)]
    findings = {}
    for name, (side, rows) in series_of(experiment, summarise(table, grouping), measure).items():
        column = f"{side}_{measure}"
        rows = rows[rows[column].notna()]
        own = [each for each in contrasts if (each["series"], each["measure"]) == (name, column)]
        if len(rows):
            names = [f" for {_named(keys[0], each)}" for each in rows[keys[0]]] if keys else [""]
            means = (f"{mean:.3f}{level}" for level, mean in zip(names, rows[column], strict=True))
            findings[name] = f"{', '.join(means)}.{_differences(experiment, own)}"
    return title, findings


def _differences(experiment: Experiment, contrasts: list[dict[str, Any]]) -> str:
    if not contrasts:
        return ""
    first, name = contrasts[0]["first"], _level(contrasts[0], "first")
    own = [each for each in contrasts if each["first"] == first]
    clear = [_lead(each) for each in own if is_clear(each)]
    unclear = [
        f"{_level(each, 'second')} ({interval(each)})"
        for each in own
        if each["lower"] <= 0 <= each["upper"]
    ]
    even = [
        f"{_level(each, 'second')} ({signed(each['difference'])})"
        for each in own
        if math.isnan(each["lower"])
    ]
    text = f" So {name} is {_listed(clear, 'and')}." if clear else ""
    if unclear:
        others = _listed(unclear, "or")
        text += f" These {units_of(experiment)} cannot tell {name} from {others}."
    if even:
        text += f" The lead over {_listed(even, 'and')} never varies, so it has no interval."
    return text


def _named(key: str, level: Any) -> str:
    """A number says nothing without its column."""
    text = label(level)
    return text if text[0].isalpha() and key != "cycles" else f"{key.replace('_', ' ')} {text}"


def _level(contrast: dict[str, Any], side: str) -> str:
    return _named(contrast["between"], contrast[side])


def _lead(contrast: dict[str, Any]) -> str:
    sizes = sorted(abs(contrast[key]) for key in ("lower", "difference", "upper"))
    least, size, most = (signed(each)[1:] for each in sizes)
    side = "above" if contrast["difference"] > 0 else "below"
    return f"{side} {_level(contrast, 'second')} by {size} ({least}\xa0to\xa0{most})"


def _listed(parts: list[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
