"""An option, declared once as a dataclass field, for Python and the command line alike."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from miasuite.support.errors import InputError

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """A keyword and its flag. `kind` is the flag's type, and `check` refuses a bad value."""

    name: str
    default: Any
    kind: Any
    metavar: str | None
    help: str
    check: Callable[[Any], object] = lambda _: None


def option(
    default: Any,
    kind: Any,
    metavar: str | None,
    help: str,
    check: Callable[[Any], object] = lambda _: None,
) -> Any:
    """A dataclass field that `options_of` finds."""
    return field(default=default, metadata={Option: (kind, metavar, help, check)})


def options_of(holder: Any) -> tuple[Option, ...]:
    declared = (each for each in fields(holder) if Option in each.metadata)
    return tuple(Option(each.name, each.default, *each.metadata[Option]) for each in declared)


def spelled_out(options: Iterable[Option]) -> Callable[[_Function], _Function]:
    """Show these options, with their defaults, where `help` would show a function's `**`."""

    def decorate(function: _Function) -> _Function:
        signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *own, _ = signature.parameters.values()
        added = [inspect.Parameter(each.name, keyword, default=each.default) for each in options]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        return function

    return decorate


def named_numbers(option: str, given: Mapping[Any, Any] | Iterable[str] | None) -> dict[str, Any]:
    """A mapping from name to number, from one or from texts such as `short=0.85`."""
    if isinstance(given, Mapping):
        return {str(name): value for name, value in given.items()}
    found: dict[str, Any] = {}
    for text in [given] if isinstance(given, str) else given or ():
        name, _, number = (part.strip() for part in str(text).rpartition("="))
        try:
            value = float(number)
        except ValueError:
            name = ""
        if not name or name in found:
            raise InputError(f"{option} takes NAME=NUMBER, once for each name, not {text!r}")
        found[name] = value
    return found
