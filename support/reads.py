"""The files that a user's code reads, as Python's audit events show them.

A compiled library that opens a file by itself, as HDF5 does, raises no such event.
"""

import hashlib
import os
import stat
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from miasuite.support.errors import InputError
from miasuite.support.files import note_input

STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_LIBRARIES = (Path(STANDARD_LIBRARY), Path(__file__).parents[1], Path(np.__file__).parents[1])
_SYSTEM = ("/proc", "/sys", "/etc", "/usr/share")
# Each watcher, and when it began to watch.
_watchers: ContextVar[tuple[tuple["Reads", float], ...]] = ContextVar("watchers", default=())


class Reads:
    """`digests` holds the SHA-256 of each file that was read, by the path that it was opened with.

    Libraries' files are left out, and so are scratch files, which the code made itself.
    """

    def __init__(self) -> None:
        self.digests: dict[str, str] = {}
        self._stamps: dict[str, tuple[int, int]] = {}
        self._scratch: set[str] = set()
        self._changed: list[str] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Reads, ()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """What is read in this block is an input of the running call, and must not change in it."""
        _listen()
        token = _watchers.set((*_watchers.get(), (self, time.time())))
        try:
            yield
        finally:
            _watchers.reset(token)
        for path in self.digests.copy():
            note_input(path)
        for path in (path for path in self._changed if path in self.digests):
            raise InputError(f"{path} changed while it was in use, which would mix two results")

    def _opened(self, path: str, is_written: bool, since: float) -> None:
        status = None if is_written else Path(path).stat()
        if status is None or (path not in self.digests and since <= status.st_mtime <= time.time()):
            self._scratch.add(os.path.realpath(path))
            self.digests = {p: each for p, each in self.digests.items() if not self._is_scratch(p)}
            return
        stamp = status.st_mtime_ns, status.st_size
        is_news = self._stamps.get(path) != stamp and not self._is_scratch(path)
        if is_news and stat.S_ISREG(status.st_mode):  # a pipe can be read only once
            self._stamps[path], found = stamp, file_digest(path)
            if found and self.digests.setdefault(path, found) != found:
                self._changed.append(path)

    def _is_scratch(self, path: str) -> bool:
        return os.path.realpath(path) in self._scratch


def file_digest(path: str) -> str | None:
    with suppress(OSError), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def is_users(path: str) -> bool:
    """Whether this is no file of Python or of a library."""
    file = Path(path).absolute()
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not is_installed and not any(map(file.is_relative_to, _LIBRARIES))


def _is_input(path: str) -> bool:
    """Libraries read the system's files too, and settings and caches that the home folder hides."""
    file, hidden = Path(path).absolute(), os.path.expanduser(f"~{os.sep}.")  # noqa: PTH111
    is_in_project = str(Path.cwd()).startswith(hidden) and file.is_relative_to(Path.cwd())
    is_hidden = str(file).startswith(hidden) and not is_in_project and file.suffix != ".py"
    is_cache = "__pycache__" in file.parts or file.suffix in (".nbi", ".nbc")  # Python's or Numba's
    is_other = is_hidden or is_cache or any(map(file.is_relative_to, _SYSTEM))
    return is_users(path) and not is_other


@cache
def _listen() -> None:
    sys.addaudithook(_heard)


def _heard(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (watchers := _watchers.get()) or isinstance(arguments[0], int):
        return
    path, is_written = os.fsdecode(arguments[0]), bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    token = _watchers.set(())  # a digest opens the file too
    try:
        with suppress(OSError, ValueError):
            for reads, since in watchers if _is_input(path) else ():
                reads._opened(path, is_written, since)
    finally:
        _watchers.reset(token)
