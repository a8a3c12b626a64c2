"""What a summary is made of: paragraphs and tables, for a terminal and for a notebook alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from rich import box, table

from miasuite.reports.page import count, number


@dataclass(frozen=True)
class SummaryTable:
    """A table in a summary. A command prints `most` rows, or all. A Python summary keeps `brief`
    columns, or all, and only the first few rows unless the table must stand `whole`."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    most: int | None = None
    brief: int | None = None
    whole: bool = False

    def cut(self, rows: int | None, columns: int | None = None) -> Iterator["Passage"]:
        """The first rows, and a line for any others."""
        yield SummaryTable(self.header[:columns], [row[:columns] for row in self.rows[:rows]])
        if rows is not None and len(self.rows) > rows:
            yield f"... and {len(self.rows) - rows:,} more rows"


class Caveat(str):
    """A paragraph that a command gives as a notice, and so leaves out of its standard output."""


Passage = str | SummaryTable
Passages = Iterator[Passage]


def likeliest(pool: Mapping[Any, float], most: int = 4) -> str:
    best = nlargest(most, pool.items(), key=lambda item: item[1])
    return "   ".join(f"{label} {p:.4f}" for label, p in best)


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> table.Table:
    """A Rich table. Numbers are rounded and set to the right; long text folds, and is not cut."""
    cells = [list(row) for row in rows]
    made = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, name in enumerate(header):
        is_text = any(isinstance(row[column], str) for row in cells)
        made.add_column(name, justify="left" if is_text else "right", overflow="fold")
    for row in cells:
        made.add_row(*map(_text, row))
    return made


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int):
        return count(cell)
    return number(cell) if cell is None or isinstance(cell, float) else str(cell)
