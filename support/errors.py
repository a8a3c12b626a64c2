"""The exceptions for bad input and for a machine that fails, and the checks on numbers."""

import errno
import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the remedy."""


class MachineError(OSError):
    """A disk or a cluster failed, through no fault of the input. The message says what to do."""


class UnexpectedError(Exception):
    """Carries its one argument, another exception, past handlers that would mistake it."""


def is_interrupt(error: BaseException | None) -> bool:
    """Whether this is Ctrl-C, which compiled code gives as the cause of a SystemError."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or is_interrupt(error.__cause__)
    )


def is_machine_failure(error: BaseException) -> bool:
    """Whether memory or the disk gave out, which is no bad input wherever it happens."""
    failures = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM)
    return isinstance(error, MemoryError | MachineError) or (
        isinstance(error, OSError) and error.errno in failures
    )


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """Return `value` if it is an integer from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value}")
    return int(value)


def number_within(name: str, value: object, least: float, most: float) -> float:
    """Return `value` if it is a number from `least` to `most`, both included."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {value}")
    return float(value)


def open_probability(name: str, value: object) -> float:
    """Return `value` if it lies strictly between 0 and 1."""
    if not isinstance(value, Real) or math.isnan(value) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be above 0 and below 1, not {value}")
    return float(value)


def nearest(name: str, known: Collection[str]) -> str:
    """The end of a message on an unknown name: the known one that is most like it, or all."""
    if found := get_close_matches(name, known, 1):
        return f"did you mean {found[0]!r}?"
    return f"it has {', '.join(known) or 'none'}"


class UnknownKeyword(InputError, TypeError):
    """A function was given a keyword that it does not have."""
