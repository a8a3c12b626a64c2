"""An experiment in text, for the terminal and the report: its main effect, means and contrasts."""

import math
from collections.abc import Sequence
from typing import Any

from miasuite.studies.sweep.effects import ALL_PAIRS, ROUNDING
from miasuite.studies.sweep.results import SIDES, Experiment, Grouping, contrasts_of, summarise
from miasuite.studies.sweep.sweep import NETWORK

_TITLES = {
    "is_word": "Probability that the string is a word",
    "accuracy": "Forced-choice accuracy",
    "target": "Probability of the target letter",
    "probability": "Probability of the best word",
}

Rows = tuple[list[str], list[list[Any]]]


def measures_of(summary: Any) -> dict[str, str]:
    """The measures that this experiment has, by title, with the chief one first."""
    return {title: name for name, title in _TITLES.items() if sides_of(summary, name)}


def sides_of(summary: Any, measure: str) -> list[str]:
    return [side for side in SIDES if f"{side}_{measure}" in summary]


def swept(experiment: Experiment) -> list[str]:
    """The settings that have several values, other than the network."""
    summary = experiment.summary
    factors = (each for each in experiment.grouping.factors if each in summary and each != NETWORK)
    return [factor for factor in factors if summary[factor].nunique() > 1]


def series_of(experiment: Experiment, summary: Any, measure: str) -> dict[str, tuple[str, Any]]:
    """The side and the rows of `summary` for the exact result, and for each network, by name."""
    networks = {"network": summary}
    if NETWORK in experiment.grouping.factors:
        networks = dict(list(summary.groupby(NETWORK, sort=False)))
    series = {"exact": ("exact", next(iter(networks.values())))}
    series |= {_apart(name): ("network", rows) for name, rows in networks.items()}
    return {name: each for name, each in series.items() if each[0] in sides_of(summary, measure)}


def _apart(network: str) -> str:
    return "exact draws" if network == "exact" else network


def label(value: Any) -> str:
    if isinstance(value, float):
        return "(empty)" if math.isnan(value) else f"{value:.10g}"
    return "(empty)" if value is None or str(value) in ("", "<NA>") else str(value)


def units_of(experiment: Experiment) -> str:
    """What the errors are taken over."""
    return "items" if experiment.paired_by is None else "sets"


def summary_table(experiment: Experiment, measure: str) -> Rows:
    keys, summary = [*swept(experiment), *experiment.by], experiment.summary
    series = series_of(experiment, summary, measure)
    first = next(iter(series.values()))[1]
    columns = [list(map(label, first[key])) for key in keys] + [first["items"].tolist()]
    header = [*map(spaced, swept(experiment)), *experiment.by, "items", *series]
    for side, rows in series.values():
        columns.append([_estimate(row, f"{side}_{measure}") for row in rows.to_dict("records")])
    if "settled_yes" in summary:
        header.append("mia settled" if "mia" in series else "settled")
        rows = series["mia"][1] if "mia" in series else summary
        columns.append(list(map(_settled, rows.to_dict("records"))))
    return header, [list(row) for row in zip(*columns, strict=True)]


def contrasts_in(experiment: Experiment, measure: str) -> list[dict[str, Any]]:
    """The contrasts of this measure, each with the `series` that it belongs to."""
    found = experiment.contrasts
    records = found[found["measure"].isin([f"{side}_{measure}" for side in SIDES])]
    return [with_series(experiment, each) for each in records.to_dict("records")]


def with_series(experiment: Experiment, contrast: dict[str, Any]) -> dict[str, Any]:
    at, networks = dict(contrast["at"]), experiment.provenance["settings"].get(NETWORK)
    if contrast["measure"].startswith("exact"):
        series = "exact"
    elif networks is None:
        series = "network"
    else:
        series = (
            "networks" if contrast["between"] == NETWORK else _apart(at.pop(NETWORK, networks[0]))
        )
    return {**contrast, "at": at, "series": series}


def pair_name(experiment: Experiment, contrast: dict[str, Any]) -> str:
    key = contrast["between"]
    named = key in swept(experiment) or not isinstance(contrast["first"], str)
    start = f"{spaced(key)} " if named else ""
    return f"{start}{label(contrast['first'])} − {label(contrast['second'])}"


def contrast_table(experiment: Experiment, contrasts: Sequence[dict[str, Any]]) -> Rows:
    header = [
        "contrast",
        "in",
        "at",
        "difference",
        "95% interval",
        f"{units_of(experiment)} paired",
    ]
    rows = [
        [
            pair_name(experiment, each),
            each["series"],
            ", ".join(f"{spaced(key)} {label(value)}" for key, value in each["at"].items()),
            f"{signed(each['difference'])}\xa0±\xa0{signed(each['se'])[1:]}",
            interval(each) + (" *" if is_clear(each) else ""),
            each["paired"],
        ]
        for each in contrasts
    ]
    if not any(row[2] for row in rows):
        return header[:2] + header[3:], [row[:2] + row[3:] for row in rows]
    return header, rows


def is_clear(contrast: dict[str, Any]) -> bool:
    """Whether the interval leaves out zero."""
    return bool(contrast["lower"] > 0 or contrast["upper"] < 0)


def signed(value: float) -> str:
    """A signed number to four places, or to two digits if it is smaller and more than rounding."""
    text = f"{value:+.1e}" if ROUNDING < abs(value) < 5e-5 else f"{round(value, 4) + 0.0:+.4f}"
    return text.replace("-", "−")


def interval(contrast: dict[str, Any]) -> str:
    if math.isnan(contrast["lower"]):
        return "no scatter, so no interval"
    return f"{signed(contrast['lower'])}\xa0to\xa0{signed(contrast['upper'])}"


def spaced(key: str) -> str:
    return key.replace("_", " ")


def _estimate(record: dict[str, Any], column: str) -> str:
    value, error, spread = (record[column + part] for part in ("", "_se", "_item_se"))
    if math.isnan(value):
        return "–"
    places = 6 if 0 < error < 5e-5 else 4
    text = f"{value:.{places}f}" + ("" if math.isnan(spread) else f"\xa0±\xa0{spread:.{places}f}")
    return f"{text} ({error:.{places}f})" if error > 0 else text


def _settled(record: dict[str, Any]) -> str:
    counts = {answer: record[f"settled_{answer}"] for answer in ("yes", "unsure", "no")}
    return ", ".join(f"{count:,}\xa0{answer}" for answer, count in counts.items() if count)


def opening(experiment: Experiment) -> tuple[str, dict[str, str]]:
    """What is compared, and the finding for the exact result and for each network.

    The first condition is set against the others, as a mean over all else that varies. The design
    chooses what is compared, never the results.
    """
    table = experiment.table
    title, measure = next(iter(measures_of(experiment.summary).items()))
    keys = [key for key in (*experiment.by, *swept(experiment)) if table[key].nunique() > 1]
    for key in keys[:1]:
        if len(levels := table[key].unique()) > ALL_PAIRS:
            table = table[table[key].isin([levels[0], levels[-1]])]
            title += f" at the first and last of {len(levels):,} levels of {spaced(key)}"
        else:
            title += f" by {spaced(key)}"
    if keys[1:]:
        title += f", as a mean over {spaced(' and '.join(keys[1:]))}"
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
    """A level's label, with its column where a number would say nothing without it."""
    text = label(level)
    return text if text[0].isalpha() and key != "cycles" else f"{spaced(key)} {text}"


def _level(contrast: dict[str, Any], side: str) -> str:
    return _named(contrast["between"], contrast[side])


def _lead(contrast: dict[str, Any]) -> str:
    sizes = sorted(abs(contrast[key]) for key in ("lower", "difference", "upper"))
    least, size, most = (signed(each)[1:] for each in sizes)
    side = "above" if contrast["difference"] > 0 else "below"
    return f"{side} {_level(contrast, 'second')} by {size} ({least}\xa0to\xa0{most})"


def _listed(parts: list[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
