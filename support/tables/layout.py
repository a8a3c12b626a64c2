"""Layouts made for the eye: merged cells, a header on every page, and blocks side by side."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from miasuite.support.progress import notice
from miasuite.support.tables.grid import Merge
from miasuite.support.tables.numbers import is_number

# What we or pandas call a column with no name, and what follows a name that stands again: word 2,
# word.1, word_b, word (cont.).
_NUMBERING = re.compile(
    r"^(column|unnamed:) \d+$|(?<=[^\W\d_])([\W_]*\d+|[\W_]+([a-z]|cont(inued|'?d)?))\W*$"
)


def fill_merged(cells: Any, merges: Sequence[Merge]) -> tuple[Any, dict[int, set[int]]]:
    """The cells with each merged one's value in all its rows, and by column the rows so filled.

    A row that holds nothing of its own is not in `cells`, so a tall cell adds no row.
    """
    merges = [each for each in merges if each.top in cells.index and each.column in cells]
    if not merges:
        return cells, {}
    columns = {each.column: cells[each.column].to_numpy(copy=True) for each in merges}
    filled: dict[int, set[int]] = {column: set() for column in columns}
    for each in merges:
        rows = cells.index.slice_indexer(each.top, each.bottom)
        columns[each.column][rows] = columns[each.column][rows.start]
        filled[each.column].update(cells.index[rows][1:])
    cells = cells.copy()
    for column, values in columns.items():
        cells.loc[:, column] = values
    return cells, filled


def without_repeated_header(name: str, cells: Any, header: list[str]) -> Any:
    """The cells less the rows that repeat the header, as they do in files that were joined."""
    named = {column: text for column, text in enumerate(header) if text}
    repeats = cells
    for column, text in named.items():
        spellings = {text, text.lower(), text.upper(), text.title()} if len(named) > 1 else {text}
        repeats = repeats[repeats[column].isin(spellings)]
    if not named or repeats.empty:
        return cells
    more = f", as do {len(repeats) - 1:,} more" if len(repeats) > 1 else ""
    found = f"{name}: row {repeats.index[0]:,} repeats the header{more}"
    others = cells.drop(index=repeats.index)
    # WORD is also a word, so a lone name is only told from the data by its small letters.
    if len(named) == 1 and (
        text == text.upper()
        or others.empty
        or any(cell != cell.upper() for cell in others[column].unique())
    ):
        notice(f"{found}; {text!r} is read as data there, so delete it if it is a header")
        return cells
    notice(f"{found}; a repeated header is skipped")
    return others


def second_block(
    head: Any, places: dict[str, int], expected: Collection[str], has_elements: bool
) -> int | None:
    """The column at which a table's first columns start again, if they do.

    A later block holds the same kinds of cell as the first: under no names, under its names
    (perhaps numbered), or under unknown names beyond an empty column. With `has_elements`, names
    such as x1 and x2 are columns in their own right.
    """
    cells = {label: [cell for cell in head[label].tolist() if cell] for label in head}
    stems = {label: _NUMBERING.sub("", label.lower()) for label in head}
    kinds = {label: _kind(own) for label, own in cells.items() if own}
    columns, taken = list(kinds), {places[c] for c in head if cells[c] or stems[c]}
    apart = [c for c in columns[1:] if places[c] - 1 not in taken]

    def repeats(first: list[str], second: list[str]) -> bool:
        pairs = list(zip(first, second, strict=True))
        if any(kinds[a] != kinds[b] for a, b in pairs):
            return False
        texts = [(cells[a], cells[b]) for a, b in pairs if kinds[a] == "text"]
        if texts and _are_notes(texts[0][1]) and not _are_notes(texts[0][0]):
            return False
        if second[0] in apart and not all(b.lower() in expected for b in second):
            return True
        return all(not stems[b] or (stems[b] == stems[a] and not has_elements) for a, b in pairs)

    for width in range(2, len(columns) // 2 + 1):
        first, second = columns[:width], columns[width : 2 * width]
        names = [stems[label] for label in first if stems[label]]
        if any(stems.values()):
            telling = len(set(names)) == len(names) and not set(names).isdisjoint(expected)
        else:
            telling = len({kinds[label] for label in first}) > 1
        if telling and repeats(first, second):
            return places[second[0]]
    # A second list of words alone is the table's only other column, or unnamed and set apart.
    for key in [c for c in columns if c.lower() in expected][:1]:
        is_list = len(columns) == 2 or all(stems[c] in ("", stems[key]) for c in columns)
        for label in columns[columns.index(key) + 1 :]:
            if (is_list or (label in apart and not stems[label])) and repeats([key], [label]):
                return places[label]
    return None


def _are_notes(cells: list[str]) -> bool:
    return 2 * sum(" " in cell or cell.endswith(":") for cell in cells) > len(cells)


def _kind(cells: list[str]) -> str:
    return "numbers" if 2 * sum(map(is_number, cells)) >= len(cells) else "text"
