"""The modules that a user's file imports from beside it, kept apart from all others of those names.

Python keeps one module to a name for the life of a process. Two models that each have a `params.py`
would share the first, and an edit would go unseen.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from threading import RLock, get_ident
from types import CodeType, ModuleType
from typing import Any

from miasuite.support.output import LIBRARIES
from miasuite.support.reads import STANDARD_LIBRARY, is_users

# All threads share `sys.modules` and `sys.path`.
_IMPORTING = RLock()


class OwnModules:
    """Those from `folder`, and any others of the user's that are first imported while in place."""

    def __init__(self, folder: Path) -> None:
        invalidate_caches()
        self._first = [str(folder)]
        self._modules: dict[str, ModuleType] = {}
        self._names = {
            name
            for name, module in sys.modules.copy().items()
            if "." not in name
            and is_users_module(module)
            and PathFinder.find_spec(name, self._first)
        } - {"__main__"}
        self._thread: int | None = None

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Let `import` find these in this block, and leave no trace of them after it."""
        with _IMPORTING:
            if self._thread is not None:
                yield
                return
            path, hidden = sys.path.copy(), self._taken_out()
            standard = [STANDARD_LIBRARY, str(Path(STANDARD_LIBRARY, "lib-dynload"))]
            sys.path[:] = [*standard, *self._first, *path]
            sys.modules.update(self._modules)
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
            self._thread = get_ident()
            try:
                yield
            finally:
                self._thread = None
                sys.meta_path.remove(self)
                self._modules = self._taken_out()
                sys.modules.update(hidden)
                kept = (each for each in sys.path if each in self._first or each not in path)
                self._first, sys.path[:] = list(dict.fromkeys(kept)), path

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """As Python's own finder, but it takes note of a user's module, and reads its source."""
        spec, package = PathFinder.find_spec(name, path, target), name.partition(".")[0]
        if spec is None or self._thread != get_ident() or not _is_users(spec):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.loader.path)
        elif spec.has_location:  # compiled code cannot be imported twice
            self._names.discard(package)
            return None
        if name == package:
            self._names.add(name)
        return spec

    def _taken_out(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        return {name: sys.modules.pop(name) for name in names}


class _FromSource(SourceFileLoader):
    """Cached bytecode hides an edit that keeps the file's size and is made within the second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def is_users_module(module: Any) -> bool:
    """Whether it is neither a library nor a part of Python."""
    spec = getattr(module, "__spec__", None)
    return spec is None or _is_users(spec)


def _is_users(spec: ModuleSpec) -> bool:
    places = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
    is_ours = spec.name.partition(".")[0] in LIBRARIES
    return not is_ours and bool(places) and is_users(str(places[0]))
