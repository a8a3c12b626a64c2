"""How a command ends: its exit status, and one message for a failure."""

import errno
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from miasuite.cli import INTERRUPTED
from miasuite.cli.printing import json_alone
from miasuite.support.caches import ensure_writable_caches
from miasuite.support.errors import InputError, MachineError, UnexpectedError, is_interrupt
from miasuite.support.streams import guarded_streams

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
        ensure_writable_caches()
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
