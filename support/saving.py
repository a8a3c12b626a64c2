"""Saving a result: it replaces only what miasuite wrote, and leaves one run's files, whole."""

import signal
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from miasuite.support.errors import InputError
from miasuite.support.files import check_forced, note_output
from miasuite.support.output import check_writable, sidecar, to_csv, to_json, write_files, writing
from miasuite.support.ownership import (
    TABLE_DIGEST,
    digest,
    has_record,
    record_beside,
    with_list,
    written_with,
)


def check_outputs(paths: Collection[Path], page: Path | None = None) -> list[Path]:
    """Refuse to replace an input, or without `force` a file that miasuite did not write.

    `page` is the report that goes with them. Returns what an earlier one would leave behind.
    """
    check_writable(*paths)
    earlier = {} if page is None else written_with(page, paths)
    left = [path for path, is_intact in earlier.items() if is_intact and path not in paths]
    for path in left:
        note_output(path)
    for path in paths:
        with writing(path):
            is_taken = path.exists() and path.stat().st_size
            if is_taken and not (earlier[path] if path in earlier else has_record(path)):
                check_forced(path)
    return left


def save(
    files: Mapping[Path, bytes],
    page: Path | None = None,
    reported: Mapping[Path, bytes] | None = None,
) -> None:
    """Write files that belong together, and delete what an earlier report at `page` came with.

    `files` hold their own records. `reported` holds the new report, and the files that it lists.
    """
    if page is not None and reported:
        files = {**files, **reported, page: with_list(page, reported)}
    check_writable(*files)
    with locked(page or next(iter(files)), wait=True):
        left = check_outputs(files, page)
        write_files(files, left)
    for folder in {path.parent for path in left}:
        with suppress(OSError):  # it stays if it holds anything else
            folder.rmdir()


def table_files(path: Path, frame: Any, record: Mapping[str, Any]) -> dict[Path, bytes]:
    """A DataFrame as CSV, and beside it the record, which is tied to that content."""
    table = to_csv(frame).encode()
    return {path: table, sidecar(path): to_json({**record, TABLE_DIGEST: digest([table])}).encode()}


def save_table(path: Path, frame: Any, record: Mapping[str, Any]) -> None:
    """A table with no report. If it replaces that of a run, the run's report goes too."""
    was_run = record_beside(path).get("format") == "miasuite.run"
    save(table_files(path, frame, record), beside(path, "report.html") if was_run else None)


def beside(table: Path, ending: str) -> Path:
    """Where a table's report or figures go. Only .csv is dropped, as hide_0.2 has no suffix."""
    return table.with_name(
        f"{table.stem if table.suffix.lower() == '.csv' else table.name}.{ending}"
    )


@contextmanager
def locked(output: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold an output against other runs. The system frees the lock of a killed run."""
    target = output.resolve()
    path = target.with_name(f".{target.name}.lock")
    with _cleaning_up_on_sigterm():
        with writing(output):
            try:
                held = FileLock(path, timeout=-1 if wait else 0).acquire()
            except Timeout:
                raise InputError(
                    f"another run is writing {output}; wait for it to end, or choose another --out"
                ) from None
        with held:
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()


class _Terminated(BaseException):
    pass


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """Let SIGTERM end the process only after the block has removed its temporary files."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def unwind(*_: Any) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise _Terminated

    try:
        signal.signal(signal.SIGTERM, unwind)
        yield
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise SystemExit(128 + signal.SIGTERM) from None  # a container's first process ignores it
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
