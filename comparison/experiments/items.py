"""The items of an experiment, from a table with a `display` column."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from miasuite.comparison.experiments.by_item import setting_value
from miasuite.models.display import UNOBSERVED, Display
from miasuite.models.font import Font, fold_case
from miasuite.models.priors import Prior, as_prior
from miasuite.models.reading.vocabulary import DISPLAY, MISSING, PROBE
from miasuite.models.stages import Stages, is_staged
from miasuite.support.arrays import Ints
from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.tables.table import Table, read_table, shorten

MAX_ITEMS = 200_000
# In capitals it is taken for a display, as the manual writes them.
_WORD_HEADERS = ("word", "Word", "words", "Words")


@dataclass(frozen=True)
class Item:
    """`position` counts from 0, and `target` and `foil` index the alphabet.

    `repeat` counts the earlier items with the same display. It keys the item's random stream, so
    that rows are independent, and adding other displays to a table changes no result.

    With `stages`, `display` is the last of them. `settings` are the item's own, as (name, value).
    """

    display: Display
    repeat: int = 0
    position: int | None = None
    target: int | None = None
    foil: int | None = None
    stages: Stages | None = None
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def text(self) -> str:
        return (self.stages or self.display).text

    @property
    def displays(self) -> list[Display]:
        """Of each stage, or the only one."""
        return [self.display] if self.stages is None else [s.display for s in self.stages.parts]

    def timed(
        self, shown: Sequence[Display | Ints], cycles: int
    ) -> list[tuple[Display | Ints, int]]:
        """What is `shown` in each stage, with that stage's cycles, or else with `cycles`."""
        counts = [cycles] if self.stages is None else [s.cycles for s in self.stages.parts]
        return list(zip(shown, counts, strict=True))


@dataclass(frozen=True, eq=False)
class Items:
    """`columns` is the user's table, indexed by row in the file; `own` names what they added.

    `by_item` has the column of each setting that differs by item, and `priors` those it names.
    """

    name: str
    items: tuple[Item, ...] = field(repr=False)
    columns: Any = field(repr=False)
    own: tuple[str, ...]
    by_item: dict[str, str]
    priors: dict[str, Prior] = field(repr=False)

    @contextmanager
    def naming(self, number: int) -> Iterator[None]:
        """Put the file and the row of that item, from 1, before an error's message."""
        try:
            yield
        except InputError as error:
            row = self.columns.index[number - 1]
            raise InputError(f"{self.name}, row {row:,}: {error}") from None

    @property
    def digest(self) -> str:
        """Of everything that results depend on, so that a label can be corrected mid-run."""
        rows = (
            f"{i.text},{i.position},{i.target},{i.foil}{i.settings or ''}\n" for i in self.items
        )
        return hashlib.sha256("".join(rows).encode()).hexdigest()


def read_items(
    source: Any, sheet: str | None, font: Font, taken: Collection[str], by_item: Mapping[str, str]
) -> Items:
    """`taken` holds the names of the columns that the results will have.

    `by_item` names the column of each setting that differs by item.
    """
    if isinstance(source, list | tuple):
        source = pd.DataFrame({"display": source})
    read = read_table(source, sheet=sheet, sheet_option="--items-sheet", expected=DISPLAY + PROBE)
    table = _with_header(read)
    if len(table.frame) > MAX_ITEMS:
        raise InputError(
            f"{table.name} has {len(table.frame):,} items, and the limit is {MAX_ITEMS:,}; split it"
        )
    roles = {"display": _display_column(table)}
    roles |= {role: column for role in PROBE if (column := table.find(role))}
    named = {setting: table.require(column) for setting, column in by_item.items()}
    items, priors = _with_settings(table, _items(table, roles, font), named)
    _note_misplaced(table, items, font)
    # The other settings are columns of the results too, which has a notice of its own.
    for setting in ("context", "lexicon"):
        if setting not in named and (column := table.find(setting)) not in (None, *named.values()):
            notice(f"{table.name}: the column {column!r} sets nothing without --by-item {setting}")
    columns = table.frame.copy()
    if isinstance(source, pd.DataFrame):  # its numbers stay numbers
        for name in source.select_dtypes(["number", "bool"]).columns.intersection(columns.columns):
            if name not in roles.values():
                columns[name] = source[name].array[columns.index - 1]
    own = {c: _free_name(table, c, taken) for c in columns if c not in roles.values()}
    columns = columns.rename(columns=own | {column: role for role, column in roles.items()})
    if "position" in roles or "target" in roles:
        places = [None if item.position is None else item.position + 1 for item in items]
        columns["position"] = pd.array(places, dtype="Int64")
    by_item = {setting: own.get(column, column) for setting, column in named.items()}
    return Items(table.name, items, columns, tuple(own.values()), by_item, priors)


def _with_header(table: Table) -> Table:
    if table.has_header or table.frame.shape[1] > 1:
        return table
    first = table.frame.iat[0, 0]
    if first in _WORD_HEADERS and len(table.frame) > 1:
        return replace(table, frame=table.frame[1:].set_axis([first], axis=1), has_header=True)
    notice(f"{table.name} has no header, so every row from {first!r} is a display")
    return replace(table, frame=table.frame.set_axis(["display"], axis=1), has_header=True)


def _display_column(table: Table) -> str:
    if table.find(*DISPLAY) is None and (column := table.find(*_WORD_HEADERS)):
        notice(f"{table.name} has no column 'display', so {column!r} is read as that header")
        return column
    return table.require(*DISPLAY)


def _free_name(table: Table, column: str, taken: Collection[str]) -> str:
    name = column
    while name.lower() in taken or (name != column and table.find(name)):
        name = f"item_{name}"
    if name != column:
        notice(f"{table.name}: the results have a column {column!r}, so yours is called {name!r}")
    return name


def _items(table: Table, roles: dict[str, str], font: Font) -> tuple[Item, ...]:
    blank = [""] * len(table.frame)
    cells = [table.frame[roles[r]] if r in roles else blank for r in ("display", *PROBE)]
    seen: Counter[str] = Counter()
    items = []
    for row, text, position, target, foil in zip(table.frame.index, *cells, strict=True):
        if not text:
            raise table.error(row, roles["display"], "is no display; fill it in or delete the row")
        try:
            stages = Stages.parse(text, font) if is_staged(text) else None
            display = Display.parse(text, font) if stages is None else stages.last
            probe = _probe(display, position, target, foil, font)
        except InputError as error:
            raise InputError(f"{table.name}, row {row:,}: {error}") from None
        key = (stages or display).text
        items.append(Item(display, seen[key], *probe, stages))
        seen[key] += 1
    return tuple(items)


def _with_settings(
    table: Table, items: tuple[Item, ...], columns: Mapping[str, str]
) -> tuple[tuple[Item, ...], dict[str, Prior]]:
    """The items with their own settings, and the priors named. An empty cell sets nothing."""
    settings: list[list[tuple[str, Any]]] = [[] for _ in items]
    values: dict[tuple[str, str, int, int], Any] = {}
    priors: dict[str, Prior] = {}
    for setting, column in columns.items():
        for own, item, (row, text) in zip(
            settings, items, table.frame[column].items(), strict=True
        ):
            length = item.display.length
            if text in MISSING and not (
                setting == "context" and text.isalpha() and len(text) == length
            ):
                continue
            try:
                if (key := (setting, text, length, len(item.displays))) not in values:
                    values[key] = setting_value(*key)
                if setting == "prior" and text not in priors:
                    priors[text] = as_prior(text)
            except InputError as error:
                place = f"{table.name}, row {row:,}: {shorten(text)!r} under {column!r}"
                raise InputError(f"{place}: {error}") from None
            own.append((setting, values[key]))
    paired = zip(items, settings, strict=True)
    return tuple(replace(i, settings=tuple(own)) if own else i for i, own in paired), priors


def _alternative(text: str, length: int, font: Font) -> str:
    """The cell in capitals, or nothing if it marks a missing value. NULL can be a word."""
    folded = fold_case(text)
    is_valid = len(folded) in (1, length) and all(letter in font.index for letter in folded)
    return "" if text in MISSING and not is_valid else folded


def _note_misplaced(table: Table, items: Sequence[Item], font: Font) -> None:
    rows = zip(table.frame.index, items, strict=True)
    if found := [(row, item) for row, item in rows if _is_misplaced(item, font)]:
        row, item = found[0]
        assert item.target is not None and item.position is not None
        others = f", and likewise in {len(found) - 1:,} more rows" if len(found) > 1 else ""
        notice(
            f"{table.name}, row {row:,}: {item.text} does not show the target "
            f"{font.letters[item.target]} at position {item.position + 1}{others}; positions "
            "count from 1, and the target is the right answer"
        )


def _is_misplaced(item: Item, font: Font) -> bool:
    """Whether another letter fits the probed place better, or it is blank and the target is not.

    One stage that shows the target is enough.
    """
    if item.target is None:
        return False
    values = np.array([display.values for display in item.displays])
    probed = values[:, item.position]
    probed = probed[(probed != UNOBSERVED).any(axis=1)]
    if not len(probed):
        return bool((values == font.matrix[item.target]).all(axis=-1).any())
    agreeing = (probed[:, None] == font.matrix).sum(axis=-1)
    return bool((agreeing[:, item.target] < agreeing.max(axis=1)).all())


def _probe(
    display: Display, position: str, target: str, foil: str, font: Font
) -> tuple[int | None, int | None, int | None]:
    """The alternatives are letters, or whole strings such as WORK and WORD."""
    target, foil = (_alternative(each, display.length, font) for each in (target, foil))
    if foil and not target:
        raise InputError(f"the foil {foil} needs a target")
    place = None if position in MISSING else _position(position, display.length)
    if not target:
        return place, None, None
    if place is None:
        place = _only_difference(target, foil, display.length)
    letters = [
        _letter(role, text, place, display.length, font) if text else None
        for role, text in (("target", target), ("foil", foil))
    ]
    if letters[0] == letters[1]:
        raise InputError(f"the target {target} and the foil are the same at position {place + 1}")
    return place, letters[0], letters[1]


def _position(text: str, length: int) -> int:
    whole = text.removesuffix(".0").removesuffix(",0")
    if whole not in map(str, range(1, length + 1)):
        raise InputError(f"the position must be a whole number from 1 to {length}, not {text!r}")
    return int(whole) - 1


def _only_difference(target: str, foil: str, length: int) -> int:
    if length == 1:
        return 0
    if len(target) == len(foil) == length:
        places = [place for place in range(length) if target[place] != foil[place]]
        if len(places) == 1:
            return places[0]
    raise InputError(
        f"the target {target} needs a position, from 1 to {length}; if the column names no "
        "letter to report, rename it"
    )


def _letter(role: str, text: str, place: int, length: int, font: Font) -> int:
    letter = text[place] if len(text) == length else text
    if letter not in font.index:
        raise InputError(f"the {role} {text!r} is not a letter of the font {font.name}")
    return font.index[letter]
