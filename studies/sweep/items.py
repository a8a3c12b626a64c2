"""The items of a sweep: the user's table, with the settings that differ by item."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from miasuite.models.priors import Prior, as_prior
from miasuite.studies.design.item_file import ASKED, ItemFile
from miasuite.studies.design.items import UNKNOWN, WHOLE_WORD, Item
from miasuite.studies.sweep.by_item import setting_value
from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.tables.table import MISSING, Table, shorten


@dataclass(frozen=True, eq=False)
class SweptItems:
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
        """A digest of all that results depend on, so that a label can be corrected mid-run."""
        digest = hashlib.sha256()
        for item in self.items:
            asked = (
                str(None if each < 0 else each) for each in (item.position, item.target, item.foil)
            )
            digest.update(f"{item.stimulus.text},{','.join(asked)}{item.settings or ''}\n".encode())
        return digest.hexdigest()


def swept_items(
    file: ItemFile, source: Any, taken: Collection[str], by_item: Mapping[str, str]
) -> SweptItems:
    """`source` is what the file was read from. `taken` holds the names of the results' columns,
    and `by_item` names the column of each setting that differs by item."""
    by_row = file.items()
    table = replace(file.table, frame=file.table.frame.loc[list(by_row)])
    roles = {role: file.roles[role] for role in ("display", *ASKED) if role in file.roles}
    named = {setting: table.require(column) for setting, column in by_item.items()}
    items, priors = _with_settings(
        table, tuple(_by_letter(each, file) for each in by_row.values()), named
    )
    # The other settings are columns of the results too, which has a notice of its own.
    for setting in ("context", "lexicon"):
        if setting not in named and (column := table.find(setting)) not in (None, *named.values()):
            notice(f"{table.name}: the column {column!r} sets nothing without --by-item {setting}")
    if any(item.alternatives and not item.is_forced for item in items):
        notice(f"{table.name}: the probabilities are over all answers, not within the alternatives")

    columns = table.frame.copy()
    if isinstance(source, pd.DataFrame):  # its numbers stay numbers
        for name in source.select_dtypes(["number", "bool"]).columns.intersection(columns.columns):
            if name not in roles.values():
                columns[name] = source[name].array[columns.index - 1]
    taken = {*taken, "display", "stimulus"}
    own = {c: file.free_name(c, taken) for c in columns if c not in roles.values()}
    columns = columns.rename(columns=own | {column: role for role, column in roles.items()})
    places = [None if item.position == WHOLE_WORD else item.position + 1 for item in items]
    if "position" in roles or any(places):
        columns["position"] = pd.array(places, dtype="Int64")
    by_item = {setting: own.get(column, column) for setting, column in named.items()}
    return SweptItems(table.name, items, columns, tuple(own.values()), by_item, priors)


def _by_letter(item: Item, file: ItemFile) -> Item:
    """The target of a one-letter display is scored in the letter pool."""
    if item.display.length > 1 or item.position != WHOLE_WORD or item.target == UNKNOWN:
        return item
    specification = file.world.specification(1)
    return replace(item, position=0, target=int(specification.spellings[item.target, 0]))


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
                if (key := (setting, text, length, len(item.stimulus.stages))) not in values:
                    values[key] = setting_value(*key)
                if setting == "prior" and text not in priors:
                    priors[text] = as_prior(text)
            except InputError as error:
                place = f"{table.name}, row {row:,}: {shorten(text)!r} under {column!r}"
                raise InputError(f"{place}: {error}") from None
            own.append((setting, values[key]))
    paired = zip(items, settings, strict=True)
    return tuple(replace(i, settings=tuple(own)) if own else i for i, own in paired), priors
