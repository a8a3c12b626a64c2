"""What commands print. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

from miasuite.api.reported import figures_folder, report_paths
from miasuite.reports.blocks import Block, Caveat, Table, text_table
from miasuite.support.output import to_json
from miasuite.support.progress import guess

_SECONDS_A_CELL = 1.2e-4
_JSON_STREAM: ContextVar[Any] = ContextVar("json_stream")


def say(text: str = "") -> None:
    """A paragraph on standard output, wrapped only in a terminal."""
    _console().print(text, soft_wrap=not sys.stdout.isatty())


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


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = text_table(header, rows)
    guess(f"printing {table.row_count:,} rows", table.row_count * len(header) * _SECONDS_A_CELL)
    _console().print(table)


def print_result(result: Any, json: bool) -> None:
    """The result as JSON, or else its summary."""
    if json:
        print_json(result.to_dict())
        return
    from miasuite.reports.summary import blocks_of

    blocks: list[Block] = []
    for block in blocks_of(result):
        if not isinstance(block, Caveat):
            blocks += block.cut(block.most) if isinstance(block, Table) else [block]
    for place, block in enumerate(blocks):
        if place:
            say()
        if isinstance(block, Table):
            print_table(block.header, block.rows)
        else:
            say(block)


def wrote(*paths: object) -> None:
    for path in paths:
        print(f"Wrote {path}", file=sys.stderr)


def wrote_report(folder: Path | None, figures: str | None = None) -> None:
    if folder is not None:
        wrote(*report_paths(folder))
        wrote_figures(figures_folder(folder), figures)


def wrote_figures(folder: Path, kind: str | None) -> None:
    if kind is not None and folder.is_dir():
        wrote(folder / f"*.{kind}")


def exit_for(verdicts: Iterable[str]) -> None:
    """Exit with 1 for any mismatch, else with 3 for anything inconclusive."""
    found = set(verdicts)
    raise typer.Exit(1 if "mismatch" in found else 3 if "inconclusive" in found else 0)


def _console() -> Console:
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)
