"""Reading a contingency table from counts, from a table of counts, or from a list of trials."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from miasuite.models.contingency import MAX_COUNT, MAX_CUES, Contingency
from miasuite.support.arrays import Bools, Floats
from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.tables.numbers import parse_number
from miasuite.support.tables.table import UserTable, listing, read_table

_OUTCOMES = ("outcome", "reward", "rewarded", "reinforced", "hypothesis", "h")
_COUNTS = ("count", "counts", "frequency", "freq", "n")
_TOTALS = ("total", "totals", "sum", "all")
_BOOKKEEPING = (
    "trial",
    "subject",
    "participant",
    "id",
    "block",
    "notes",
    "remarks",
    "comment",
    *_TOTALS,
)
_YES = ("yes", "y", "true", "t", "present", "on", "positive", "pos")
_NO = ("no", "n", "false", "f", "absent", "off", "negative", "neg")
_PAIRS = (("yes", "no"), ("true", "false"), ("1", "0"))
_NEGATION = r"(?:[~¬∼] ?|no[tn]?[ _.-]?|un)"


def read_contingency(
    source: Any, *, outcome: str | None = None, cues: Sequence[str] = (), sheet: str | None = None
) -> Contingency:
    """The table in a file or a DataFrame, or of counts a, b, c, d (also as "8,95,2,895")."""
    if isinstance(source, str | os.PathLike):
        text = os.fspath(source)
        if re.fullmatch(r"[\d.\s+-]*(,[\d.\se+-]*)+", text) and not Path(text).exists():
            return _from_counts(text.split(","), outcome, cues)
    elif not isinstance(source, pd.DataFrame):
        return _from_counts(source, outcome, cues)
    named = [name.lower() for name in (*cues, outcome) if name]
    table = read_table(
        source,
        sheet=sheet,
        sheet_option="--sheet",
        expected=(*_OUTCOMES, *_COUNTS[:-1], "~h", *named),
    )
    if not table.has_header and table.frame.shape == (2, 2):
        counts = np.column_stack([_counts(table, column) for column in table.frame.columns])
        return _from_counts(counts, outcome, cues, table.name)
    return _from_table(_without_totals(table), outcome, cues)


def _from_counts(
    source: Any, outcome: str | None, cues: Sequence[str], name: str = "the table"
) -> Contingency:
    try:
        counts = np.array(source, dtype=np.float64).reshape(-1, 2)
    except (TypeError, ValueError):
        counts = np.empty((0, 2))
    cue_count = len(counts).bit_length() - 1
    if cue_count < 1 or len(counts) != 2**cue_count:
        raise InputError(
            "give a file, or the four counts a,b,c,d: the cue with the outcome, the cue without "
            "it, the outcome without the cue, and neither (eight counts for two cues, and so on)"
        )
    default = ("E",) if cue_count == 1 else tuple(f"E{i + 1}" for i in range(cue_count))
    if cues and len(cues) != cue_count:
        raise InputError(f"{counts.size} counts are for {cue_count} cue(s), not {len(cues)}")
    return Contingency(tuple(cues) or default, counts, outcome or "H", name)


def _from_table(table: UserTable, outcome: str | None, named: Sequence[str]) -> Contingency:
    chosen = [table.require(cue) for cue in named]
    pair = _outcome_pair(table, outcome, chosen)
    if pair:
        used, counts = list(pair), np.column_stack([_counts(table, column) for column in pair])
    else:
        used, counts = _outcomes_by_row(table, outcome, chosen)
    columns = chosen or _cue_columns(table, used)
    if set(columns) & set(used) or len(set(columns)) < len(columns):
        raise InputError(f"{table.name}: a column is named twice in --cue and --outcome")
    if not 1 <= len(columns) <= MAX_CUES:
        raise InputError(
            f"{table.name} has {len(columns)} columns of cues, and needs 1 to {MAX_CUES}; "
            "--cue NAME chooses them"
        )
    rows, cues = np.zeros(len(counts), dtype=np.int64), []
    for column in columns:
        name, present = _states(table, column, "; if it is no cue, choose the cues with --cue NAME")
        rows = 2 * rows + ~present
        cues.append(name)
    summed = [np.bincount(rows, column, 2 ** len(cues)) for column in counts.T]
    label = "H" if pair and tuple(map(str.lower, pair)) in _PAIRS else used[0]
    return Contingency(tuple(cues), np.column_stack(summed), label, table.name)


def _outcome_pair(table: UserTable, outcome: str | None, cues: list[str]) -> tuple[str, str] | None:
    """Two columns of counts, with the outcome and without: `H` and `~H`, or `yes` and `no`."""
    columns = [column for column in table.frame.columns if column not in cues]
    pairs = [
        (first, second)
        for first in ([table.require(outcome)] if outcome else columns)
        for second in columns
        if _negates(second, first) or (first.lower(), second.lower()) in _PAIRS
    ]
    if len(pairs) > 1:
        names = listing([first for first, _ in pairs])
        raise InputError(f"{table.name}: the outcome could be {names}; choose with --outcome NAME")
    return pairs[0] if pairs else None


def _outcomes_by_row(
    table: UserTable, outcome: str | None, cues: list[str]
) -> tuple[list[str], Floats]:
    """The columns read, and each row's counts: one trial, or as many as its count says."""
    found = [c for c in map(table.find, _OUTCOMES) if c is not None and c not in cues]
    if outcome is None and not found:
        raise InputError(
            f"{table.name} needs a header with a column `outcome`, or with two columns of counts "
            f"such as `H` and `~H`, or else --outcome NAME; it has {listing(table.frame.columns)}"
        )
    column = table.require(outcome) if outcome else found[0]
    _, happened = _states(table, column)
    weights = table.find(*_COUNTS)
    # A column N of noughts and ones is a cue.
    is_cue = weights in ("n", "N") and set(table.frame[weights]) <= {"0", "1"}
    counts = np.column_stack([happened, ~happened]).astype(np.float64)
    if weights is None or is_cue or weights in (column, *cues):
        return [column], counts
    return [column, weights], counts * _counts(table, weights)[:, None]


def _cue_columns(table: UserTable, used: list[str]) -> list[str]:
    columns = [column for column in table.frame.columns if column not in used]
    skipped = [c for c in columns if c.lower() in _BOOKKEEPING or _numbers_rows(table, c)]
    if skipped:
        notice(f"{table.name}: not read as cues: {listing(skipped)}")
    return [column for column in columns if column not in skipped]


def _numbers_rows(table: UserTable, column: str) -> bool:
    """Whether this is the index that pandas or R writes beside a table."""
    cells = table.frame[column]
    counting = ([str(row + first) for row in range(len(cells))] for first in (0, 1))
    return len(cells) > 2 and cells.tolist() in counting


def _without_totals(table: UserTable) -> UserTable:
    last = table.frame.iloc[-1]
    if len(table.frame) == 1 or not last.str.lower().isin(_TOTALS).any():
        return table
    notice(f"{table.name}: row {last.name} holds totals, and is left out")
    return UserTable(table.name, table.frame.iloc[:-1], table.has_header, {}, table.separator)


def _counts(table: UserTable, column: str) -> Floats:
    counts = table.numbers(column, whole=True)
    for row in table.frame.index[(counts < 0) | (counts > MAX_COUNT)]:
        raise table.error(row, column, f"is not a count from 0 to {MAX_COUNT:g}")
    return counts


def _states(table: UserTable, column: str, advice: str = "") -> tuple[str, Bools]:
    """A binary column's name and values. Cells such as `E` and `~E` name an unnamed column."""
    cells, name = table.frame[column], column
    meanings = {text: _truth(text, column) for text in cells.unique()}
    if len(meanings) == 2:
        first, second = sorted(meanings, key=len)
        if {first, second} == {"+", "-"}:
            meanings = {"+": True, "-": False}  # by itself a dash may mean a missing value
        elif _negates(second, first):
            meanings = {first: True, second: False}
            name = first if re.fullmatch(r"column \d+|index|cue|evidence", column.lower()) else name
    values = cells.map(meanings)
    for row in cells.index[values.isna()]:
        raise table.error(row, column, f"is not 1 or 0, yes or no, or true or false{advice}")
    return name, values.to_numpy(dtype=bool)


def _truth(text: str, column: str) -> bool | None:
    if (number := parse_number(text.replace(",", "."), ".")) in (0, 1):
        return number == 1
    if text.lower() in (*_YES, column.lower()):
        return True
    return False if text.lower() in _NO or _negates(text, column) else None


def _negates(text: str, name: str) -> bool:
    return bool(name and re.fullmatch(_NEGATION + re.escape(name), text, re.IGNORECASE))
