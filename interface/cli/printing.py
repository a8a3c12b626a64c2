"""What commands print. Users' text is never read as markup."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import Any

from rich.console import Console

from miasuite.reports.blocks import Block, Caveat, Table, text_table
from miasuite.support.output import to_json

_JSON_STREAM: ContextVar[Any] = ContextVar("json_stream")


@contextmanager
def json_alone() -> Iterator[None]:
    """Send what else is printed, as by a user's sampler or model, to standard error."""
    token = _JSON_STREAM.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _JSON_STREAM.reset(token)


def print_json(value: Any) -> None:
    print(to_json(value), file=_JSON_STREAM.get(sys.stdout))


def print_summary(result: Any) -> None:
    """The result's summary on standard output. A paragraph is wrapped only in a terminal."""
    from miasuite.reports.showing import summary_of

    is_terminal = sys.stdout.isatty()
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if is_terminal else 200
    )
    blocks: list[Block] = []
    for block in summary_of(result):
        if not isinstance(block, Caveat):
            blocks += block.cut(block.most) if isinstance(block, Table) else [block]
    for place, block in enumerate(blocks):
        if place:
            console.print()
        if isinstance(block, Table):
            console.print(text_table(block.header, block.rows))
        else:
            console.print(block, soft_wrap=not is_terminal)
