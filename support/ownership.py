"""Which files miasuite wrote, as their content shows.

JSON and NetCDF hold their own record. The record beside a CSV table holds the table's digest. A
report ends in a comment with its own digest, and those of the files that were written with it.
"""

import csv
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from miasuite.support.output import sidecar

TABLE_DIGEST = "table_digest"
_LIST, _END = b"<!-- miasuite wrote ", b" -->\n"
_TITLE = " · miasuite</title>".encode()
# Some file systems keep times no finer than this, in seconds.
_TICK = 2.0


def digest(chunks: Iterable[bytes]) -> str:
    """SHA-256 without carriage returns, which Git and Windows add to text on its way."""
    found = hashlib.sha256()
    for chunk in chunks:
        found.update(chunk.replace(b"\r", b""))
    return found.hexdigest()


def record_beside(table: Path) -> dict[str, Any]:
    """The record of a CSV table. It is empty if there is none, or if it tells of other content."""
    record = _record(sidecar(table))
    with suppress(OSError, KeyError, TypeError, csv.Error):
        if TABLE_DIGEST in record:
            return record if record.pop(TABLE_DIGEST) == _digest_of(table) else {}
        if record and _has_shape(table, record):
            return record
    return {}


def with_list(page: Path, files: Mapping[Path, bytes]) -> bytes:
    """The content of `page`, which is one of `files`, with the digests of them all at its end."""
    names = {path.relative_to(page.parent).as_posix(): digest([files[path]]) for path in files}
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
                path: names[name] == (digest([body]) if path == page else _digest_of(path))
                for path, name in paths.items()
                if path.is_file()
            }
    return {}


def has_record(path: Path) -> bool:
    """Whether a record in this file, or beside it, shows that miasuite wrote what it holds."""
    if record_beside(path):
        # A record without a digest was written last, so a newer table is another one.
        is_tied = TABLE_DIGEST in _record(sidecar(path))
        return is_tied or path.stat().st_mtime <= sidecar(path).stat().st_mtime
    return bool(_record(path)) or _is_own_netcdf(path)


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return digest(iter(partial(file.read, 2**20), b""))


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
    """All that a record without a digest says of its table: its rows, and perhaps its columns."""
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
    """For a report without a list: the files no newer than it that bear miasuite's traits.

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
