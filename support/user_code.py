"""Loading and calling a function that the user names. Whatever fails in it is bad input."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from miasuite.support.errors import InputError, is_interrupt, is_machine_failure
from miasuite.support.files import note_input
from miasuite.support.own_modules import OwnModules
from miasuite.support.reads import Reads, is_users


@dataclass(frozen=True)
class Named:
    """A function by its name. A file's `source` goes with it, to a worker that lacks the file.

    Each `Named` loads it afresh, with the user's modules that it imports.
    """

    what: str
    name: str
    source: bytes | None = field(repr=False)
    reads: Reads = field(default_factory=Reads, repr=False, compare=False)

    @classmethod
    def find(cls, what: str, name: str) -> "Named":
        """`name` is FILE.py:FUNCTION, or module:function on the path or in the working folder."""
        place, _, function = name.rpartition(":")
        if not place or not function.isidentifier():
            raise InputError(f"name the {what} as FILE.py:FUNCTION, not {name!r}")
        if not place.endswith(".py"):
            return cls(what, name, None)
        note_input(place)
        try:
            return cls(what, name, Path(place).expanduser().read_bytes())
        except OSError as error:
            raise InputError(f"cannot load the {what} {name}: {error.strerror}") from None

    @cached_property
    def function(self) -> Callable[..., Any]:
        place, _, name = self.name.rpartition(":")
        with self.running():
            try:
                function = getattr(self._module(place), name)
            except (Exception, SystemExit) as error:
                if is_machine_failure(error):
                    raise
                raise InputError(
                    f"cannot load the {self.what} {self.name}: {_describe(error)}"
                ) from error
        if not callable(function):
            raise InputError(f"the {self.what} {self.name} is not a function")
        return function  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return Named, (self.what, self.name, self.source)

    @cached_property
    def _modules(self) -> OwnModules:
        place = self.name.rpartition(":")[0]
        if self.source is not None:
            return OwnModules(Path(place).expanduser().parent.resolve())
        package, folders = place.partition(".")[0], [*sys.path, "."]
        found = (each for each in folders if PathFinder.find_spec(package, [each]))
        folder = Path(next(found, ".")).resolve()
        return OwnModules(folder if is_users(str(folder)) else Path.cwd())

    @contextmanager
    def running(self) -> Iterator[None]:
        """Any of its code may run in this block: it finds its modules, and its reads are seen."""
        with self._modules.in_place(), self.reads.watching():
            yield

    def _module(self, place: str) -> ModuleType:
        if self.source is None:
            return import_module(place)
        # Under a name of its own, since a module of the same name may be imported already.
        path = Path(place).expanduser()
        name = f"_miasuite_{self.what}_{path.stem}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        exec(compile(self.source, path, "exec"), vars(module))
        return module

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Call the function in this block. A failure is one message, with the line of its file."""
        try:
            with self.running():
                yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # sys.exit(0) would pass for a match
            if is_interrupt(error):
                raise KeyboardInterrupt from None
            if is_machine_failure(error):
                raise
            frames = traceback.extract_tb(error.__traceback__)
            own = getattr(getattr(self.function, "__code__", None), "co_filename", None)
            frame = ([each for each in frames if each.filename == own] or frames)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            raise InputError(
                f"the {self.what} {self.name} failed at {place}: {_describe(error)}"
            ) from error


def _describe(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


@dataclass(frozen=True, eq=False)
class Handed:
    """A function that was given as an object, with the interface of `Named`.

    Its failures keep their tracebacks, since the caller is Python.
    """

    function: Any
    reads: Reads = field(default_factory=Reads, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Handed, (self.function,)

    def running(self) -> AbstractContextManager[None]:
        return self.reads.watching()

    guarded = running


UserCode = Named | Handed


def text_digest(code: UserCode) -> str | None:
    """A digest of the code's file, or of its function's text, where that can be had."""
    text = code.source if isinstance(code, Named) else None
    with suppress(OSError, TypeError):
        text = text or inspect.getsource(code.function).encode()
    return None if text is None else hashlib.sha256(text).hexdigest()[:16]
