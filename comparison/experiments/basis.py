"""What a cell's rows were computed from, where a user's model or sampler had a part in them.

The settings do not show what such code reads or closes over. So the rows of a checkpoint, and those
from a worker, count only if their basis is the one that they would have here and now.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from threading import Lock
from typing import Any, TypedDict

from miasuite.comparison.experiments.cell import Cell
from miasuite.support.files import note_input
from miasuite.support.fingerprint import fingerprint
from miasuite.support.progress import quiet
from miasuite.support.reads import file_digest, variable_digest

# A probe has one in so many of a row's trials, and at least so many.
_PROBED = 100


class Basis(TypedDict):
    """Digests: of the functions that were given as objects, of the model as it is built for each
    of the cell's items, of the sampler's probe on each, and of each file and environment variable
    that was read. `code` is None if it cannot be known, and `unknown` says why the rest cannot."""

    code: str | None
    models: str
    probes: str
    files: dict[str, str]
    variables: dict[str, str]
    unknown: str | None


def code_digest(cell: Cell) -> str | None:
    """A function that was named is loaded afresh from its files, so those stand for it."""
    given = [each.source for each in _users(cell) if callable(each.source)]
    return fingerprint(given) if given else ""


def models_digest(cell: Cell) -> str:
    from miasuite.models.exact.word_model import graph_digest, shown

    if cell.specification.model is None:
        return ""
    digest = hashlib.sha256()
    for item in cell.items:
        with shown(cell.specification, item.display) as model:
            digest.update(graph_digest(model))
    return digest.hexdigest()


def probes_digest(cell: Cell) -> str:
    """Of a short seeded run of a user's sampler on each item.

    It shows what the sampler reads here, and whether it takes random numbers from elsewhere.
    """
    from miasuite.comparison.experiments.other_side import other_tally

    if not (cell.observer and cell.observer.is_users):
        return ""
    trials = min(cell.plan.trials, max(cell.plan.trials // _PROBED, _PROBED))
    short, digest = replace(cell, plan=replace(cell.plan, trials=trials)), hashlib.sha256()
    with quiet():
        for item in cell.items:
            digest.update(other_tally(short, item, lambda: None)[0].sums.round(6).tobytes())
    return digest.hexdigest()


def files_read(cell: Cell) -> dict[str, str]:
    return {
        path: found for each in _users(cell) for path, found in each.reads.digests.copy().items()
    }


def variables_read(cell: Cell) -> dict[str, str]:
    return dict(pair for each in _users(cell) for pair in each.reads.variables.copy().items())


def unknown_input(cell: Cell) -> str | None:
    for each in (each for each in _users(cell) if each.reads.unknown):
        return f"{each.name} {each.reads.unknown}, so what it depends on cannot be known"
    return None


def has_users_code(cell: Cell) -> bool:
    return bool(_users(cell))


def _users(cell: Cell) -> list[Any]:
    sampler = cell.observer if cell.observer and cell.observer.is_users else None
    return [each for each in (cell.specification.model, sampler) if each]


class Present:
    """The basis that cells have here and now, to hold others to."""

    def __init__(self) -> None:
        self._codes: dict[str | None, str | None] = {}
        self._asking = Lock()
        self._digest_of = lru_cache(None)(file_digest)

    def code(self, cell: Cell) -> str | None:
        """As it was when first asked for, since a function may keep a count or a cache."""
        name = cell.observer.name if cell.observer else None
        with self._asking:
            if name not in self._codes:
                self._codes[name] = code_digest(cell)
            return self._codes[name]

    def difference(self, cell: Cell, basis: Basis | None) -> str | None:
        """In words, why rows with this basis may not be those that `cell` gives here."""
        if not has_users_code(cell):
            return None
        if basis is None or "unknown" not in basis:
            return "what the model or the sampler read was not recorded"
        if basis["unknown"]:
            return basis["unknown"]
        if basis["code"] is None or self.code(cell) is None:
            return "a function uses what cannot be compared; name it as FILE.py:FUNCTION"
        # First, since they show which files the code reads here.
        models, probes = models_digest(cell), probes_digest(cell)
        if unknown := unknown_input(cell):
            return unknown
        if path := self._other_file(basis["files"], files_read(cell)):
            return f"{path} differs"
        for name, digest in basis["variables"].items():
            # As it was first read here, or as the code has set it since.
            if digest not in (variables_read(cell).get(name), variable_digest(name)):
                return f"the environment variable {name} differs"
        if basis["code"] != self.code(cell):
            return "the code of a function, or a value that it refers to, differs"
        if basis["models"] != models:
            return "the model differs"
        if basis["probes"] != probes:
            return "the sampler gives other draws from the same rng"
        return None

    def _other_file(self, theirs: Mapping[str, str], ours: Mapping[str, str]) -> str | None:
        """A project may lie in another folder, so a file goes by its name if we read one of it."""
        by_name: dict[str, set[str | None]] = {}
        for path, digest in ours.items():
            by_name.setdefault(PurePath(path).name, set()).add(digest)
        for path, digest in theirs.items():
            note_input(path)
            namesakes = None if path in ours else by_name.get(PurePath(path).name)
            if digest not in (namesakes or {self._digest_of(path)}):
                return path
        return None
