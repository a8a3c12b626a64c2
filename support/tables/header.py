"""Where a table starts: below any title, with or without a header."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise, takewhile

from miasuite.support.errors import InputError
from miasuite.support.tables.numbers import is_number

Rows = dict[int, list[str]]


def find_start(
    name: str, rows: Rows, expected: Collection[str], named: Collection[str], spaced: bool
) -> tuple[int, list[str] | None]:
    """The number of the table's first row and, if that is a header, its names.

    `rows` holds the first rows that are not empty, by their number in the file. `named` has those
    of the `expected` names that the user gave, and `spaced` says that spaces part the cells.
    """
    comments = list(takewhile(lambda n: _is_comment(rows[n], spaced), rows))
    comments = comments if len(comments) < len(rows) else []
    body = {n: row for n, row in rows.items() if n not in comments}
    prose = max(_prose(body), default=0) if spaced else 0
    body = {n: row for n, row in body.items() if n > prose}
    width = _width(body)
    if comments and not prose:  # numpy.savetxt writes its header as a comment
        first, *others = rows[last := comments[-1]]
        names = [first.lstrip("# "), *others] if first.strip("#") else [*others, ""]
        fits = not spaced or _filled(names) == width
        if fits and any(names) and _header({last: names} | body, expected, named, last) == last:
            return last, names
    if header := _header(body, expected, named):
        return header, body[header]
    known = [cell.lower() in expected for cell in rows.get(prose, [])]
    if any(known) and not any(map(is_number, rows[prose])):
        if all(known[: width - 1]):  # only the last name can have a space in it
            return prose, rows[prose]
        if prose + 1 in body:
            raise InputError(
                f"{name}, row {prose:,}: {_filled(rows[prose])} words stand over {width} columns; "
                "write a header's names without spaces, or put # before a title"
            )
    return next((n for n in body if not _is_title(body, n, width)), min(body)), None


def _is_comment(row: list[str], spaced: bool) -> bool:
    """In a cell of its own, # may also name a column of row numbers."""
    return row[0].startswith("#") and (spaced or row[0] != "#" or _filled(row) == 1)


def _prose(rows: Rows) -> list[int]:
    """The rows above a table that is split at spaces, which have more words than it has columns."""
    width = _width(rows)
    above = list(takewhile(lambda n: _filled(rows[n]) != width, rows))
    table = list(rows.values())[len(above) :]
    widest, numeric = max(map(_filled, table)), list(map(is_number, table[0][:width]))
    return [
        n
        for n in above
        if _filled(rows[n]) > widest
        and not (any(numeric) and list(map(is_number, rows[n][:width])) == numeric)
    ]


def _header(
    rows: Rows, expected: Collection[str], named: Collection[str], comment: int = 0
) -> int | None:
    """The row with most known names, or else the one above the numbers.

    The row `comment` yields to another with as many, unless that is in capitals, as words are.
    """
    width = _width(rows)
    known = {n: {cell.lower() for cell in row} & set(expected) for n, row in rows.items()}
    yields = {n: n == comment or bool(comment and "".join(rows[n]).isupper()) for n in rows}
    for number in sorted(
        rows, key=lambda n: (-len(known[n]), _filled(rows[n]) != width, yields[n])
    ):
        row = rows[number]
        if known[number] & set(named) and _filled(row) > 1 and not any(map(is_number, row)):
            return number
        if known[number] and _can_be_header(rows, number, width, len(known[number])):
            return number
    return next(
        (n for n in rows if _heads_numbers(rows, n) and _filled(rows[n]) >= min(width, 2)), None
    )


def _can_be_header(rows: Rows, number: int, width: int, matches: int) -> bool:
    """WORD and COUNT are also words, so a known name is not enough."""
    cells = [cell.lower() for cell in rows[number] if cell]
    if matches > 1 or _heads_numbers(rows, number):
        return len(cells) >= min(width, 2)
    if number == min(rows) and len(rows[number]) == 2 and not rows[number][0]:
        return True  # pandas leaves the index column of a Series unnamed
    numbered = len(cells) > 2 and cells[1:] == [str(i) for i in range(1, len(cells))]
    # A word may stand beside its lemma, but a gap between them sets off blocks.
    doubled = len(cells) > 1 and len(set(cells)) == 1 and all(rows[number][: len(cells)])
    # Over numbers, a lone name is a title. Over words, it heads the first of several lists.
    lone = len(cells) < min(width, 2)
    if doubled or (lone and any(is_number(cell) for row in rows.values() for cell in row)):
        return False
    if any(map(is_number, cells)) and not numbered:
        return False
    above = [n for n in rows if n < number]
    set_apart = len(above) <= (10 if width > 1 else 1) and number - 1 not in rows
    set_apart = set_apart and not any(is_number(cell) for n in above[1:2] for cell in rows[n])
    return set_apart or all(_is_title(rows, n, width) for n in above)


def _is_title(rows: Rows, number: int, width: int) -> bool:
    cells = [cell for cell in rows[number] if cell]
    if cells[0].startswith(("#", "```", "sep=")):
        return True
    if width == 1:
        return " " in cells[0]
    if len(cells) == width and any(map(is_number, cells)):
        return False
    # In a file that is split at spaces, a title has any number of cells.
    apart = any(b - a > 1 for a, b in pairwise(list(rows)[:6]) if a >= number)
    return len(cells) == 1 or (apart and len(cells) != width)


def _heads_numbers(rows: Rows, number: int) -> bool:
    """Whether this row has no number, and is the last one above a column of numbers."""
    if number - min(rows) > 30 or any(map(is_number, rows[number])):
        return False
    above = [row for n, row in rows.items() if n < number]
    below = [row for n, row in rows.items() if n > number]
    numeric = [
        column
        for column, name in enumerate(rows[number])
        if name and below and is_number(below[0][column])
        if 2 * sum(is_number(row[column]) for row in below) > len(below)
    ]
    # A word whose count is "n/a", among rows that have counts, is no header.
    after_data = any(
        is_number(row[column]) and _filled(row) == _filled(below[0]) and number - 1 in rows
        for row in above
        for column in numeric
    )
    far_down = sum(is_number(row[column]) for row in above for column in numeric[:1]) > 2
    return bool(numeric) and not after_data and not far_down


def _width(rows: Rows) -> int:
    """The commonest number of filled cells in a row."""
    return Counter(map(_filled, reversed(rows.values()))).most_common(1)[0][0]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))
