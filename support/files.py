"""The files of one public call: how its text is read, and what its outputs may replace."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from miasuite.support.errors import InputError

FilePath = str | os.PathLike[str]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class TextOptions:
    """What the user said of the call's text files. None leaves it to the reader."""

    encoding: str | None = None
    separator: str | None = None


@dataclass(frozen=True)
class _Call:
    """A running call. Its files go by device and inode, which all paths to one file share.

    `inner` holds what the calls inside this one read. It does not bind those that follow them,
    since a user's sampler may save and read one scratch file many times.
    """

    text: TextOptions
    force: bool
    arguments: tuple[Any, ...]
    inputs: dict[tuple[int, int], FilePath] = field(default_factory=dict)
    inner: dict[tuple[int, int], FilePath] = field(default_factory=dict)
    outputs: dict[tuple[int, int], FilePath] = field(default_factory=dict)


_calls: ContextVar[tuple[_Call, ...]] = ContextVar("calls", default=())


def handles_files(function: _Function) -> _Function:
    """Keep account of a public function's files, and apply `encoding`, `separator` and `force`."""

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        outer = text_options()
        text = TextOptions(
            _encoding(keywords.get("encoding")) or outer.encoding,
            _separator(keywords.get("separator")) or outer.separator,
        )
        if str(keywords.get("out")).startswith("~"):  # as inputs are read
            keywords["out"] = os.path.expanduser(keywords["out"])  # noqa: PTH111
        arguments = (*args, *(each for name, each in keywords.items() if name != "out"))
        token = _calls.set((*_calls.get(), _Call(text, bool(keywords.get("force")), arguments)))
        try:
            return function(*args, **keywords)
        finally:
            _calls.reset(token)

    return cast(_Function, call)


def text_options() -> TextOptions:
    """The `encoding` and `separator` of the public call that is running."""
    calls = _calls.get()
    return calls[-1].text if calls else TextOptions()


def check_forced(path: Path) -> None:
    """Refuse to replace this file of the user's, unless the running call itself has `force`."""
    calls = _calls.get()
    if calls and calls[-1].force:
        return
    for given in calls[-1].arguments if calls else ():  # to offer no --force for an input
        for each in given if isinstance(given, list | tuple) else [given]:
            if isinstance(each, str | os.PathLike) and _identity(each) == _identity(path):
                raise _clash(path, each)
    raise InputError(
        f"cannot write {path}: miasuite did not write what it holds, and that would be lost; give "
        "another --out, or --force to replace it"
    )


def note_input(path: FilePath) -> None:
    """Record that the running call reads `path`, and refuse it if the call also writes it.

    Outside a public call, or for a file that does not exist, this does nothing.
    """
    calls, file = _calls.get(), _identity(path)
    if calls and file:
        for call in calls:
            if file in call.outputs:
                raise _clash(call.outputs[file], path)
            (call.inputs if call is calls[-1] else call.inner)[file] = path


def note_output(path: FilePath) -> None:
    """Record that the running call writes `path`, and refuse it if the call also reads it."""
    calls, file = _calls.get(), _identity(path)
    if calls and file:
        for read in (calls[-1].inner, *(call.inputs for call in calls)):
            if file in read:
                raise _clash(path, read[file])
        calls[-1].outputs[file] = path


def _identity(path: FilePath) -> tuple[int, int] | None:
    try:
        # Resolved first, since `new/../lex.csv` leads nowhere until the folder is made.
        status = Path(path).resolve().stat()
    except (OSError, RuntimeError, ValueError):
        return None
    # Some network drives number no files.
    return status.st_dev, status.st_ino or hash(os.path.normcase(Path(path).resolve()))


def _clash(output: FilePath, source: FilePath) -> InputError:
    what = "one of the inputs" if Path(output) == Path(source) else f"the input {source}"
    return InputError(f"cannot write {output}: it is {what}, and would be lost; give another --out")


def _encoding(name: Any) -> str | None:
    if name is None:
        return None
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"--encoding {name!r} is not known; use a name such as cp1251, latin2 or shift_jis"
        ) from None
    return str(name)


def _separator(mark: Any) -> str | None:
    if mark is None:
        return None
    found = _SEPARATOR_NAMES.get(str(mark).lower(), mark)
    if not isinstance(found, str) or len(found) != 1 or found in '"\r\n\0':
        raise InputError(
            "--separator takes one character that is no quotation mark or line end, or tab, "
            f"space, comma or semicolon; not {mark!r}"
        )
    return found
