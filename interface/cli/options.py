"""A command's flags, made from its Python function's keywords, so that each has one default."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

import typer

from miasuite.api.keywords import SHARED, Flag
from miasuite.models.world import OPTIONS
from miasuite.support.errors import InputError

Command = Callable[..., None]
Given = dict[str, Any]
NOTATION = (
    "At each position: a letter, _ (nothing observed), . (all features absent), [RK] (what those "
    "letters share) or {10?...} (each feature). Quote it in a shell."
)


DisplayArgument = Annotated[str, typer.Argument(metavar="DISPLAY", help=NOTATION)]
Displays = Annotated[list[str] | None, typer.Argument(metavar="[DISPLAY]...", help=NOTATION)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Variables = Annotated[
    list[str] | None,
    typer.Option(
        "--variable",
        metavar="NAME[=COLUMN]",
        help="Once for each unknown to judge, with its name in the draws if that differs. "
        "Also weight=COLUMN, log_weight=COLUMN or weight=none.",
    ),
]
DRAWS = "A table, NetCDF, .npz, CmdStan's CSV or JAGS's CODA. Several files are several chains."


def _show_version(asked: bool) -> None:
    if asked:
        print("miasuite", version("miasuite"))
        raise typer.Exit


def root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Test whether a neural network samples from the Bayesian posterior.

    Exit status: 0 done or all match, 1 a mismatch, 2 bad input, 3 inconclusive, 4 any other
    failure, 130 interrupted.
    """


def keywords_of(
    function: Callable[..., Any],
    without: Collection[str] = (),
    swept: Collection[str] = (),
    **own: Flag,
) -> Callable[[Command], Command]:
    """Give a command a flag for each keyword of `function`, gathered in its argument `given`.

    A `**` stands for the model's options. `own` describes the flags that are not shared. `without`
    names the keywords that get none, and those in `swept` take lists and ranges.
    """
    found = inspect.signature(function).parameters.values()
    defaults = {each.name: each.default for each in found if each.kind is each.KEYWORD_ONLY}
    if any(each.kind is each.VAR_KEYWORD for each in found):
        defaults |= {each.name: each.default for each in OPTIONS if each.name not in defaults}

    def flag(name: str, default: Any) -> inspect.Parameter:
        kind, metavar, help = own.get(name) or SHARED[name]
        if name in swept:
            kind, default, help = list[str], None, f"{help} Can be swept ({default})."
        option = typer.Option("--" + name.replace("_", "-"), help=help, metavar=metavar)
        annotation: Any = Annotated[kind, option]
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )

    def decorate(command: Command) -> Command:
        declared = dict(inspect.signature(command).parameters)
        del declared["given"]
        added = [flag(*each) for each in defaults.items() if each[0] not in {*without, *declared}]
        flags = [*declared.values(), *added]

        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            given = {each.name: arguments.pop(each.name) for each in added}
            given = {name: value for name, value in given.items() if value or name not in swept}
            if isinstance(given.get("cycles"), str):
                given["cycles"] = _cycles(given["cycles"])
            command(**arguments, given=given)

        with_flags.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in flags}
        return with_flags

    return decorate


def _cycles(text: str) -> int | str:
    if text.strip().lower() == "auto":
        return "auto"
    try:
        return int(text)
    except ValueError:
        raise InputError(f"--cycles must be a whole number or auto, not {text!r}") from None
