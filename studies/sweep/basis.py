"""What a task's rows were computed from, where a user's model or sampler had a part in them.

The settings do not show what such code reads or closes over. So the rows of a checkpoint, and those
from a worker, count only if their basis is the one that they would have here and now.
"""

import dis
import hashlib
import pickle
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from threading import Lock
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypedDict

from miasuite.studies.sweep.rows import Results, Task, run_task, sampled_tally
from miasuite.support.files import note_input
from miasuite.support.progress import quiet
from miasuite.support.reads import file_digest, is_unseen, unseen_in, variable_digest
from miasuite.support.user_code import PassedCode, is_users_module

# A probe has one in so many of a row's trials, and at least so many.
_PROBED = 100


class Basis(TypedDict):
    """Digests of what rows depend on: the functions that were given as objects, the model as it
    is built for each item, the sampler's probe on each, and each file and environment variable
    that was read. `code` is None if it cannot be known, and `unknown` says why the rest cannot."""

    code: str | None
    models: str
    probes: str
    files: dict[str, str]
    variables: dict[str, str]
    unknown: str | None


TaskResult = tuple[list[Results], Basis | None]


def _code_digest(task: Task) -> str | None:
    """A digest of the functions given as objects. For one that was named, its files stand in."""
    given = [
        each.function
        for each in task.users_code.values()
        if isinstance(each, PassedCode) and callable(each.function)
    ]
    return fingerprint(given) if given else ""


def _models_digest(task: Task) -> str:
    from miasuite.models.exact.word_model import graph_digest, shown

    if task.specification.model.is_standard:
        return ""
    digest = hashlib.sha256()
    for display in (each for item in task.items for each in item.stimulus.displays):
        with shown(task.specification, display) as model:
            digest.update(graph_digest(model))
    return digest.hexdigest()


def _probes_digest(task: Task) -> str:
    """A digest of a short seeded run of a user's sampler on each item.

    It shows what the sampler reads here, and whether it takes random numbers from elsewhere.
    """
    if not (task.sampler and task.sampler.code):
        return ""
    trials = min(task.plan.trials, max(task.plan.trials // _PROBED, _PROBED))
    short, digest = replace(task, plan=replace(task.plan, trials=trials)), hashlib.sha256()
    with quiet():
        for item in task.items:
            cycles = item.stimulus.cycles or task.sampler.cycles(task.condition.cycles)
            digest.update(sampled_tally(short, item, cycles).sums.round(6).tobytes())
    return digest.hexdigest()


def _inputs(task: Task) -> tuple[dict[str, str], dict[str, str], str | None]:
    """The `files`, `variables` and `unknown` of a basis, from what the code has read so far."""
    files: dict[str, str] = {}
    variables: dict[str, str] = {}
    unknown = None
    for name, code in task.users_code.items():
        files |= code.reads.digests.copy()
        variables |= code.reads.variables.copy()
        if code.reads.unknown and not unknown:
            unknown = f"{name} {code.reads.unknown}, so what it depends on cannot be known"
    return files, variables, unknown


def run_with_basis(task: Task, current: "CurrentBasis | None") -> TaskResult:
    """A task's rows, with their basis if a user's code had a part and `current` is given."""
    if current is None or not task.users_code:
        return run_task(task), None
    code, models, probes = current.code(task), _models_digest(task), _probes_digest(task)
    rows = run_task(task)
    files, variables, unknown = _inputs(task)
    return rows, Basis(
        code=code, models=models, probes=probes, files=files, variables=variables, unknown=unknown
    )


class CurrentBasis:
    """The basis that tasks have here and now, to hold others to."""

    def __init__(self) -> None:
        self._codes: dict[str | None, str | None] = {}
        self._asking = Lock()
        self._digest_of = lru_cache(None)(file_digest)

    def code(self, task: Task) -> str | None:
        """The code's digest when first asked for, since a function may keep a count or a cache."""
        name = task.sampler.name if task.sampler else None
        with self._asking:
            if name not in self._codes:
                self._codes[name] = _code_digest(task)
            return self._codes[name]

    def difference(self, task: Task, basis: Basis | None) -> str | None:
        """In words, why rows with this basis may not be those that `task` gives here."""
        if not task.users_code:
            return None
        if basis is None or "unknown" not in basis:
            return "what the model or the sampler read was not recorded"
        if basis["unknown"]:
            return basis["unknown"]
        if basis["code"] is None or self.code(task) is None:
            return "a function uses what cannot be compared; name it as FILE.py:FUNCTION"
        # First, since they show which files the code reads here.
        models, probes = _models_digest(task), _probes_digest(task)
        files, variables, unknown = _inputs(task)
        if unknown:
            return unknown
        if path := self._other_file(basis["files"], files):
            return f"{path} differs"
        for name, digest in basis["variables"].items():
            # As it was first read here, or as the code has set it since.
            if digest not in (variables.get(name), variable_digest(name)):
                return f"the environment variable {name} differs"
        if basis["code"] != self.code(task):
            return "the code of a function, or a value that it refers to, differs"
        if basis["models"] != models:
            return "the model differs"
        if basis["probes"] != probes:
            return "the sampler gives other draws from the same rng"
        return None

    def _other_file(self, theirs: Mapping[str, str], ours: Mapping[str, str]) -> str | None:
        """A file of theirs that differs here. Namesakes count, as a project may lie elsewhere."""
        by_name: dict[str, set[str | None]] = {}
        for path, digest in ours.items():
            by_name.setdefault(PurePath(path).name, set()).add(digest)
        for path, digest in theirs.items():
            note_input(path)
            namesakes = None if path in ours else by_name.get(PurePath(path).name)
            if digest not in (namesakes or {self._digest_of(path)}):
                return path
        return None


def fingerprint(function: Any) -> str | None:
    """A digest of a user's function: its code, and the values and other code that it refers to.

    None if it refers to something whose state cannot be read, such as an open connection, or to a
    library whose reads cannot be seen.
    """
    digest = hashlib.sha256()
    pickler = _Describer(SimpleNamespace(write=digest.update), protocol=4)
    pickler.fast = True  # equal values then give equal bytes, whether or not they are one object
    pickler.met = {}
    try:
        pickler.dump(function)
    except Exception:
        return None
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """A pickler that gives a user's code by its content, and not by its name alone."""

    met: dict[int, Any]

    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, set | frozenset):  # whose order differs between processes
            return sorted(map(str, map(fingerprint, item)))
        if isinstance(item, CodeType):
            if any(unseen_in(item)):
                raise pickle.PicklingError
            return item.co_code, item.co_consts, item.co_names
        if isinstance(item, property | staticmethod | classmethod):
            return [item.fget if isinstance(item, property) else item.__func__]
        is_code = isinstance(item, ModuleType | FunctionType | type)
        if not is_code:
            return [vars(item)["__wrapped__"]] if hasattr(type(item), "cache_info") else None
        if id(item) in self.met:
            return list(self.met).index(id(item))
        self.met[id(item)] = item
        home = item.__name__ if isinstance(item, ModuleType) else item.__module__
        is_library = home != "__main__" and not is_users_module(sys.modules.get(home))
        if is_library and is_unseen(home):
            raise pickle.PicklingError
        if isinstance(item, FunctionType):
            # A library's function may close over a user's values, as a decorator's does.
            closed = [each.cell_contents for each in item.__closure__ or ()]
            if is_library:
                return home, item.__qualname__, closed
            names = dict.fromkeys(_names(item.__code__))
            used = {name: item.__globals__[name] for name in names if name in item.__globals__}
            return item.__code__, item.__defaults__, item.__kwdefaults__, vars(item), closed, used
        if is_library:
            return home, item.__name__
        own = {
            name: value
            for name, value in sorted(vars(item).items())
            if callable(value) or not name.startswith(("__", "_abc_"))
        }
        return own, getattr(item, "__bases__", ())


def _names(code: CodeType) -> Iterator[str]:
    """The globals that it loads, and those of the functions that it defines."""
    steps = dis.get_instructions(code)
    yield from (each.argval for each in steps if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)
