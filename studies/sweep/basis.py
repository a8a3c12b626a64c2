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
from typing import TypedDict

from miasuite.studies.sweep.rows import Cell, sampled_tally
from miasuite.support.files import note_input
from miasuite.support.fingerprint import fingerprint
from miasuite.support.progress import quiet
from miasuite.support.reads import file_digest, variable_digest
from miasuite.support.user_code import Handed, UserCode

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
    given = [
        each.function
        for each in _users(cell).values()
        if isinstance(each, Handed) and callable(each.function)
    ]
    return fingerprint(given) if given else ""


def models_digest(cell: Cell) -> str:
    from miasuite.models.exact.word_model import graph_digest, shown

    if cell.specification.model.is_standard:
        return ""
    digest = hashlib.sha256()
    for display in (each for item in cell.items for each in item.stimulus.displays):
        with shown(cell.specification, display) as model:
            digest.update(graph_digest(model))
    return digest.hexdigest()


def probes_digest(cell: Cell) -> str:
    """Of a short seeded run of a user's sampler on each item.

    It shows what the sampler reads here, and whether it takes random numbers from elsewhere.
    """
    if not (cell.sampler and cell.sampler.code):
        return ""
    trials = min(cell.plan.trials, max(cell.plan.trials // _PROBED, _PROBED))
    short, digest = replace(cell, plan=replace(cell.plan, trials=trials)), hashlib.sha256()
    with quiet():
        for item in cell.items:
            cycles = item.stimulus.cycles or cell.sampler.cycles(cell.condition.cycles)
            digest.update(sampled_tally(short, item, cycles, lambda: None).sums.round(6).tobytes())
    return digest.hexdigest()


def files_read(cell: Cell) -> dict[str, str]:
    return {
        path: found
        for each in _users(cell).values()
        for path, found in each.reads.digests.copy().items()
    }


def variables_read(cell: Cell) -> dict[str, str]:
    return dict(
        pair for each in _users(cell).values() for pair in each.reads.variables.copy().items()
    )


def unknown_input(cell: Cell) -> str | None:
    for name, code in _users(cell).items():
        if code.reads.unknown:
            return f"{name} {code.reads.unknown}, so what it depends on cannot be known"
    return None


def has_users_code(cell: Cell) -> bool:
    return bool(_users(cell))


def _users(cell: Cell) -> dict[str, UserCode]:
    """The user's code that has a part in the cell, by name."""
    model, sampler = cell.specification.model, cell.sampler
    found = {} if model.is_standard else {f"the model {model.name}": model.code}
    return found | (
        {f"the sampler {sampler.name}": sampler.code} if sampler and sampler.code else {}
    )


class Present:
    """The basis that cells have here and now, to hold others to."""

    def __init__(self) -> None:
        self._codes: dict[str | None, str | None] = {}
        self._asking = Lock()
        self._digest_of = lru_cache(None)(file_digest)

    def code(self, cell: Cell) -> str | None:
        """As it was when first asked for, since a function may keep a count or a cache."""
        name = cell.sampler.name if cell.sampler else None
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
