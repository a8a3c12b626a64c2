"""Saving a result: it replaces only what miasuite wrote, and leaves one run's files, whole.

A file's content shows whether miasuite wrote it. JSON and NetCDF hold their own record. The record
beside a CSV table holds the table's digest. A report ends in a comment with its own digest, and
those of the files that were written with it.
"""

import csv
import hashlib
import json
import re
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from miasuite.support.errors import InputError
from miasuite.support.files import check_forced, note_output
from miasuite.support.output import check_writable, sidecar, to_csv, to_json, write_files, writing

_TABLE_DIGEST = "table_digest"
_LIST, _END = b"<!-- miasuite wrote ", b" -->\n"
_TITLE = " · miasuite</title>".encode()
# Some file systems keep times no finer than this, in seconds.
_TICK = 2.0


def _digest(chunks: Iterable[bytes]) -> str:
    """SHA-256 without carriage returns, which Git and Windows add to text on its way."""
    found = hashlib.sha256()
    for chunk in chunks:
        found.update(chunk.replace(b"\r", b""))
    return found.hexdigest()


def record_beside(table: Path) -> dict[str, Any]:
    """The record of a CSV table. It is empty if there is none, or if it tells of other content."""
    record = _record(sidecar(table))
    with suppress(OSError, KeyError, TypeError, csv.Error):
        if _TABLE_DIGEST in record:
            return record if record.pop(_TABLE_DIGEST) == _digest_of(table) else {}
        if record and _has_shape(table, record):
            return record
    return {}


def _with_list(page: Path, files: Mapping[Path, bytes]) -> bytes:
    """The content of `page`, which is one of `files`, with the digests of them all at its end."""
    names = {path.relative_to(page.parent).as_posix(): _digest([files[path]]) for path in files}
    return files[page] + _LIST + json.dumps(names).replace("--", r"-\u002d").encode() + _END


def written_with(page: Path, wanted: Collection[Path] = ()) -> dict[Path, bool]:
    """A report and the files that came with it, and whether each is still as it was written.

    `wanted` are the files that are about to be written.
    """
    with suppress(OSError, ValueError, AttributeError):
        body, mark, rest = page.read_bytes().rpartition(_LIST)
        if not mark:
            return _unlisted(page, wanted) if _TITLE in rest else {}
        names = json.loads(rest.rstrip().removesuffix(_END.rstrip()))
        if page.name in names:  # or else it is a copy, and the list is another report's
            paths = {page.parent / name: name for name in names if _is_inside(name)}
            return {
                path: names[name] == (_digest([body]) if path == page else _digest_of(path))
                for path, name in paths.items()
                if path.is_file()
            }
    return {}


def _has_record(path: Path) -> bool:
    """Whether a record in this file, or beside it, shows that miasuite wrote what it holds."""
    if record_beside(path):
        # A record without a digest was written last, so a newer table is another one.
        is_tied = _TABLE_DIGEST in _record(sidecar(path))
        return is_tied or path.stat().st_mtime <= sidecar(path).stat().st_mtime
    return bool(_record(path)) or _is_own_netcdf(path)


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return _digest(iter(partial(file.read, 2**20), b""))


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _record(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError), path.open("rb") as file:
        if file.read(1) == b"{":
            record: dict[str, Any] = json.loads(b"{" + file.read())
            return record if str(record.get("format")).startswith("miasuite.") else {}
    return {}


def _is_own_netcdf(path: Path) -> bool:
    import h5py

    # Given a path, HDF5 would answer from any earlier file of that name that is still open.
    with suppress(OSError, KeyError), path.open("rb") as file, h5py.File(file) as content:
        return '"format": "miasuite.' in str(content["posterior"].attrs["miasuite"])
    return False


def _has_shape(table: Path, record: Mapping[str, Any]) -> bool:
    """Whether a table has the rows, and any columns, that a record without a digest says."""
    with table.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.reader(file)
        width, count = len(next(rows, ())), sum(1 for _ in rows)
    if record["format"] == "miasuite.run":
        return (width, count) == (
            len(record["columns"]),
            sum(each["items"] for each in record["summary"]),
        )
    return bool(count == (record.get("draws") or record["settings"]["trials"]))


def _unlisted(page: Path, wanted: Collection[Path]) -> dict[Path, bool]:
    """The files that came with a report that has no list: no newer, and with miasuite's traits.

    Our PDF and SVG figures have no date. A PNG has no such trait, so it counts by its name.
    """
    stem = page.name.removesuffix("report.html")
    found = [page]
    for path in page.with_name(f"{stem}figures").glob("[0-9][0-9]*-*.*"):
        content = path.read_bytes()
        is_undated = path.suffix in (".pdf", ".svg") and not re.search(
            b"CreationDate|<dc:date>", content
        )
        found += [path] * (b"Matplotlib" in content and (is_undated or path in wanted))
    if not stem:
        found += filter(_is_own_netcdf, page.parent.glob("fit-*.nc"))
        table = page.with_name("table.csv")
        if table.is_file() and re.match(b"display,.*,kl_upper", table.read_bytes()):
            found.append(table)
    return {path: path.stat().st_mtime <= page.stat().st_mtime + _TICK for path in found}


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
            if is_taken and not (earlier[path] if path in earlier else _has_record(path)):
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
        files = {**files, **reported, page: _with_list(page, reported)}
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
    return {
        path: table,
        sidecar(path): to_json({**record, _TABLE_DIGEST: _digest([table])}).encode(),
    }


def save_table(path: Path, frame: Any, record: Mapping[str, Any]) -> None:
    """Save a table with no report. If it replaces that of a run, the run's report goes too."""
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
