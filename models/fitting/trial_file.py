"""A table of trials, from a file or a DataFrame. Every row is used, refused or accounted for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from miasuite.models.fitting.settings import MAX_EXPOSURES, MAX_FIT_TRIALS, Layout
from miasuite.models.fitting.trial_rows import BadCell, Cells, RowReader
from miasuite.models.fitting.trials import UNKNOWN, Factor, Item, Trials
from miasuite.models.reading.labels import note_lookalikes
from miasuite.models.reading.vocabulary import DISPLAY, MISSING, NO_RESPONSE, PROBE
from miasuite.models.world import World
from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.tables.numbers import is_number
from miasuite.support.tables.table import Table, listing, read_table, shorten

_SHOWN = 5
_NO_TRIAL = "it has neither a display nor a response"
_NO_KEY = f"{NO_RESPONSE!r} is how PsychoPy writes no response (write NONE for the word)"
_AS_NAMED = Layout()
_UNPOOLED = "unpooled_participant"


def read_experiment(
    source: Any,
    world: World,
    layout: Layout = _AS_NAMED,
    contexts: Iterable[str] = (),
    to_predict: bool = False,
) -> Trials:
    """Read the trials. With `contexts`, the column `context` must hold one of them, or nothing."""
    contexts = set(contexts)
    table = read_table(source, expected=(*DISPLAY, *PROBE, "response", "correct"))
    if to_predict and layout.response_column is None:
        table.require("response", "correct")
    roles = _roles(table, layout, bool(contexts))
    counts = _counts(table, roles.get("count"))
    if (total := counts[counts > 0].sum()) > MAX_FIT_TRIALS:
        raise _wrong_size(table, total)

    reader = RowReader(world)
    read: dict[int, tuple[Item, int, int, int]] = {}
    skipped: dict[int, str] = {}
    invalid: dict[int, str] = {}
    cells_by_row = zip(*(table.frame[column] for column in roles.values()), strict=True)
    for row, count, texts in zip(table.frame.index.tolist(), counts, cells_by_row, strict=True):
        cells = dict(zip(roles, texts, strict=True))
        response = cells.get("response", cells.get("correct", ""))
        if cells["display"] in MISSING and response in (*MISSING, NO_RESPONSE):
            skipped[row] = _NO_TRIAL
        elif response == NO_RESPONSE:
            skipped[row] = _NO_KEY
        elif count != 0:
            try:
                _check_labels(cells, count, contexts)
                item, correct = reader.item(cells)
                is_answered = "response" in roles or "correct" in roles
                answer = reader.answer(cells, item) if is_answered else UNKNOWN
                read[row] = item, correct, answer, int(count)
            except BadCell as bad:
                shown = repr(shorten(cells[bad.role])) if cells[bad.role] else "the empty cell"
                invalid[row] = f"{shown} under {roles[bad.role]!r} {bad.problem}"
            except InputError as error:
                invalid[row] = str(error)
    _account(table, skipped, invalid, counts, layout.drop_invalid and bool(read))
    if (total := sum(count for *_, count in read.values())) < (1 if to_predict else 2):
        raise _wrong_size(table, total)
    return _trials(table, roles, read, dict(sorted((skipped | invalid).items())))


def _wrong_size(table: Table, count: float) -> InputError:
    return InputError(f"{table.name}: a fit takes 2 to {MAX_FIT_TRIALS:,} trials, not {count:,.0f}")


def _roles(table: Table, layout: Layout, has_contexts: bool) -> dict[str, str]:
    """The column for each role that the table fills."""
    roles = {"display": table.require(*DISPLAY)}
    roles |= {role: column for role in (*PROBE, "condition") if (column := table.find(role))}
    named = {
        "count": layout.count_column,
        "exposure": layout.exposure,
        "participant": layout.participant,
        "item": layout.item,
        "alternatives": layout.alternatives,
        "context": "context" if has_contexts else None,
    }
    roles |= {role: table.require(name) for role, name in named.items() if name is not None}
    # Conclusions must hold over participants even if the model is to treat them all alike.
    if layout.participant is None and (column := table.find("participant", "subject")):
        roles[_UNPOOLED] = column
    if layout.response_column is None:
        answers = table.find("response", "correct")
        if answers is None:
            _confirm_no_responses(table, roles)
    elif str(layout.response_column).lower() == "none":
        answers = None
    else:
        answers = table.require(layout.response_column)
    if answers is not None:
        is_score = answers.lower() == "correct" or _holds_scores(table, roles, answers, layout)
        roles["correct" if is_score else "response"] = answers
    if "foil" in roles and "target" not in roles and set(table.frame[roles["foil"]]) - MISSING:
        raise InputError(f"{table.name} has a foil with no target; add a column 'target'")
    if "correct" in roles and "foil" not in roles:
        raise InputError(
            f"{table.name}: the column {answers!r} scores a forced choice, which needs the columns "
            "'target' and 'foil'; for free reports, name their column with --response-column"
        )
    return roles


def _holds_scores(table: Table, roles: Mapping[str, str], answers: str, layout: Layout) -> bool:
    """Whether a column of another name than `correct` marks choices as right or wrong."""
    if "foil" not in roles or set(table.frame[answers]) - MISSING != {"0", "1"}:
        return False
    if set(table.frame[roles["foil"]]) & {"0", "1"}:  # a font of digits
        return False
    if layout.response_column is None:
        raise InputError(
            f"{table.name}: {answers!r} holds only 0 and 1, which may be keys or scores; name the "
            "column in which 1 is a right choice with --response-column"
        )
    notice(f"{table.name}: in {answers!r}, 1 is read as a right choice and 0 as a wrong one.")
    return True


def _confirm_no_responses(table: Table, roles: Mapping[str, str]) -> None:
    """Displays alone answer another question, so a misnamed column must not lead there."""
    if set(table.frame) - {roles.get(role) for role in ("display", "target", "count", "item")}:
        raise InputError(
            f"{table.name} has the columns {listing(table.frame.columns)}, and none named "
            "'response' or 'correct'; name the responses with --response-column, or give "
            "--response-column none to fit the displays alone"
        )
    notice(f"{table.name} has no column 'response', so the displays alone are fitted.")


def _counts(table: Table, column: str | None) -> Any:
    """The trials in each row, with NaN where the cell holds no number."""
    if column is None:
        return np.ones(len(table.frame))
    cells = table.frame[column]
    frame = table.frame.assign(**{column: cells.where(cells.map(is_number), "")})
    return replace(table, frame=frame).numbers(column, empty=np.nan, whole=True)


def _check_labels(cells: Cells, count: float, contexts: set[str]) -> None:
    if not (count > 0 and count % 1 == 0):
        raise BadCell("count", "is not a count of trials")
    # NA can be someone's initials, and NULL a word.
    for role, missing in (
        ("exposure", MISSING),
        ("participant", MISSING - {"NA"}),
        ("item", MISSING - {"NULL"}),
    ):
        if cells.get(role) in missing:
            raise BadCell(role, f"names no {role}")
    if "context" in cells and cells["context"] not in contexts and cells["context"] not in MISSING:
        raise BadCell("context", "is not in the table of contexts")


def _account(
    table: Table, skipped: dict[int, str], invalid: dict[int, str], counts: Any, may_drop: bool
) -> None:
    """Refuse the invalid rows or say that they were dropped, and say which held no trial."""
    for reason in dict.fromkeys(skipped.values()):
        rows = [str(row) for row, why in skipped.items() if why == reason]
        notice(f"{table.name}: left out {_rows(len(rows))} ({listing(rows, _SHOWN)}): {reason}.")
    if not invalid:
        return
    first = "".join(f"\n  row {row:,}: {why}" for row, why in list(invalid.items())[:_SHOWN])
    if len(invalid) > _SHOWN:
        first += f"\n  and {len(invalid) - _SHOWN:,} more"
    share = f"{_rows(len(invalid))} of {len(table.frame):,}"
    if not may_drop:
        remedy = "" if len(invalid) == len(table.frame) else "; --drop-invalid leaves them out"
        raise InputError(f"{table.name}: {share} cannot be used{remedy}{first}")
    lost = counts[table.frame.index.isin(list(invalid))]
    total = lost[lost > 0].sum()
    trials = f", which count {total:,.0f} trials" if total > len(invalid) else ""
    notice(f"{table.name}: left out {share}{trials}. The result lists them under left_out.{first}")


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def _trials(
    table: Table,
    roles: Mapping[str, str],
    read: Mapping[int, tuple[Item, int, int, int]],
    left_out: dict[int, str],
) -> Trials:
    shown, correct, answers, counts = zip(*read.values(), strict=True)
    items = {item: i for i, item in enumerate(dict.fromkeys(shown))}
    kept = table.frame.loc[list(read)]
    exposure, participant, condition = (
        _factor(kept[roles[role]] if role in roles else pd.Series([""] * len(kept)))
        for role in ("exposure", "participant", "condition")
    )
    for role in ("exposure", "participant", "condition", "item"):
        if role in roles:
            note_lookalikes(table, roles[role])
    if "exposure" in roles:
        _check_exposures(table, roles["exposure"], exposure)
    labels = kept[roles["item"]] if "item" in roles else [i.display.values.tobytes() for i in shown]
    people = _factor(kept[roles[_UNPOOLED]]) if _UNPOOLED in roles else participant
    unused = tuple(column for column in table.frame if column not in roles.values())
    if unused:
        notice(f"{table.name}: columns that are not used: {listing(unused)}.")
    return Trials(
        table.name,
        np.array(list(read)),
        np.array(counts),
        tuple(items),
        np.array([items[item] for item in shown]),
        np.column_stack([pd.Series(labels, dtype=object).factorize()[0], people.codes]),
        None if answers[0] == UNKNOWN else np.array(answers),
        np.array(correct),
        exposure,
        participant,
        condition,
        {role: kept[column].tolist() for role, column in roles.items()},
        dict(roles),
        unused,
        left_out,
    )


def _factor(cells: Any) -> Factor:
    """Levels stand in the order of their first rows or, if all are numbers, of their values."""
    levels = cells.unique().tolist()
    values = pd.to_numeric(pd.Series(levels), errors="coerce")
    if values.notna().all():
        levels = [levels[i] for i in np.argsort(values.to_numpy(), kind="stable")]
    return Factor(tuple(levels), pd.Index(levels).get_indexer(cells))


def _check_exposures(table: Table, column: str, exposure: Factor) -> None:
    if len(exposure.levels) > MAX_EXPOSURES:
        raise InputError(
            f"{table.name}: {column!r} has {len(exposure.levels):,} values, and each would get a "
            f"hide rate of its own; group them into {MAX_EXPOSURES} or fewer"
        )
    for level in table.frame[column].unique():
        if level not in (*exposure.levels, *MISSING):
            raise InputError(
                f"{table.name}: the exposure {level!r} has no trials that can be used, so it can "
                "have no hide rate; correct or delete its rows"
            )
