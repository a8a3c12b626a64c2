"""How a command is run, and how it ends: its exit status, and one message for a failure."""

import atexit
import errno
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from miasuite.cli import INTERRUPTED
from miasuite.cli.printing import guarded_streams, json_alone
from miasuite.support.errors import InputError, MachineError, UnexpectedError, is_interrupt

BAD_INPUT, FAILED = 2, 4


def status_of(program: Callable[[], Any]) -> int:
    """Run the program, and return its exit status."""
    with guarded_streams() as output:
        status = _status(program)
        output.flush()
        if output.failure and status != INTERRUPTED:
            status = FAILED
            if output.failure.errno != errno.EPIPE:  # as under `| head`, which is no news
                _complain(f"cannot write to standard output: {output.failure.strerror}")
    return status


def _status(program: Callable[[], Any]) -> int:
    try:
        _ensure_writable_caches()
        program()
    except SystemExit as ending:
        return int(ending.code or 0)
    except BaseException as error:
        return _failure(error.args[0] if isinstance(error, UnexpectedError) else error)
    return 0


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Keep from Typer what it would end with status 0 or 1, though no verdict was reached."""

    @wraps(command)
    def call(**arguments: Any) -> None:
        try:
            with json_alone() if arguments.get("json") else nullcontext():
                command(**arguments)
        except (SystemExit, EOFError, OSError, typer.Abort) as error:
            raise UnexpectedError(error) from None

    return call


def _failure(error: BaseException) -> int:
    if is_interrupt(error):
        return INTERRUPTED
    if isinstance(error, InputError | MachineError):
        _complain(str(error))
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    if isinstance(error, SystemExit):
        if isinstance(error.code, int) and 128 < error.code < 160:  # a handler of a signal
            return error.code
        frame = traceback.extract_tb(error.__traceback__)[-1]
        _complain(
            f"{Path(frame.filename).name}, line {frame.lineno}, called sys.exit({error.code!r}) "
            "before there was a result; a sampler or a model must return"
        )
        return BAD_INPUT
    if not isinstance(error, OSError | MemoryError):  # those are the machine's, and no bug
        traceback.print_exception(error)
    _complain(f"unexpected {type(error).__name__}: {error}".removesuffix(": "))
    return FAILED


def _complain(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)


def _ensure_writable_caches() -> None:
    """Point each cache that cannot be written at a folder that lasts as long as this process.

    The home folder is read-only on many clusters. PyTensor and ArviZ 0.23 both write to their
    caches on import, and fail if they cannot.
    """
    home = Path(os.path.expanduser("~"))  # noqa: PTH111, since Path.home() raises without one
    if not _writable(Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")):
        os.environ["XDG_CACHE_HOME"] = _scratch()
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    if "compiledir" not in flags and not _writable(home / ".pytensor"):
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir='{_scratch()}',{flags}"


def _writable(folder: Path) -> bool:
    try:
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    except (OSError, StopIteration):
        return False
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _scratch() -> str:
    folder = tempfile.mkdtemp(prefix="miasuite-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
