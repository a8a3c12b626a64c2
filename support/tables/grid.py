"""A grid: the cells of a source as clean text, before any row is known to be the header."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from miasuite.support.errors import InputError
from miasuite.support.output import unescaped

MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000
# The separator and the header are looked for in this many rows.
HEAD_ROWS = 200
# Control and zero-width characters that exports and web pages leave round a value.
_INVISIBLE = "\0\x1a\ufeff\u200b\u200e\u200f"


class Merge(NamedTuple):
    """A merged cell, such as B2:B4. Rows count from 1, and its first column from 0."""

    label: str
    top: int
    bottom: int
    column: int


@dataclass(frozen=True, eq=False)
class Grid:
    """The `cells` of a source's rows that are not empty, indexed by their number in it.

    `separator` is None for a workbook or a DataFrame, whose numbers have a decimal point. `widths`
    gives the number of fields in each of a text file's first rows. `details` is shown to the user.
    """

    cells: Any
    details: dict[str, Any]
    separator: str | None = None
    widths: dict[int, int] = field(default_factory=dict)
    merges: tuple[Merge, ...] = ()


def clean(raw: Any, first: int = 1, *, saved: bool = True) -> Any:
    """Every cell as stripped text, columns numbered from 0, rows from `first`, and none empty.

    A `saved` cell loses the apostrophe that kept it from running as a formula.
    """
    columns, filled = {}, np.zeros(len(raw), dtype=bool)
    for number in range(raw.shape[1]):
        column = raw.iloc[:, number]
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(cell_text)  # True and 1 would count as one value
        # Ten million draws hold few distinct values, so each is cleaned once.
        codes, distinct = pd.factorize(column)
        cleaned = map(cell_text, distinct.tolist())
        texts = np.array([*(map(unescaped, cleaned) if saved else cleaned), ""], dtype=object)
        columns[number] = texts[codes]
        filled |= (texts != "")[codes]
    cells = pd.DataFrame(
        columns, index=pd.RangeIndex(first, first + len(raw)), dtype=object, copy=False
    )
    return cells if filled.all() else cells[filled]


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        text = value.strip().strip(_INVISIBLE).strip()
        return text if text.isascii() else unicodedata.normalize("NFC", text)
    if isinstance(value, bool | np.bool_):
        return str(value).upper()  # a spreadsheet turns the word "true" into a truth value
    if pd.isna(value) is True:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table past the limits. A title and a header do not count as rows."""
    for size, spare, limit, unit in (
        (rows, HEAD_ROWS, MAX_ROWS, "rows"),
        (columns, 0, MAX_COLUMNS, "columns"),
        (rows * columns, HEAD_ROWS * columns, MAX_CELLS, "cells"),
    ):
        if size > limit + spare:
            raise InputError(
                f"{name} has more than the limit of {limit:,} {unit}; split it, or delete what "
                "is not needed"
            )
