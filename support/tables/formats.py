"""What a file is, by its content: compressed, a workbook, text, or a format that is not read."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from miasuite.support.errors import InputError

MAX_FILE_BYTES = 400_000_000
_ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_ARCHIVES = {
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"(?s).{257}ustar(\0|  \0)": "a tar archive",
    b"|".join(_COMPRESSED): "compressed twice",
}
_BINARY = {
    rb"\xd0\xcf\x11\xe0": "an xls or a locked workbook",
    rb"%PDF-": "a PDF document",
    rb"PAR1\x15": "a Parquet file",
    rb"ARROW1\0": "a Feather file",
    rb"\x89HDF|CDF[\x01\x02\x05]": "an HDF5 or NetCDF file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"(RDX\d\n)?X\n\0\0\0": "an R data file",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
}
# A part that only this kind of zip archive has.
_DOCUMENTS = {
    "xl/workbook.bin": "an xlsb workbook",
    "word/document.xml": "a Word document",
    "META-INF/manifest.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Numbers file",
}
# Narrow enough to pass the displays [FH]EAR and {10?1}, and a list that starts with the token <s>.
_MARKUP = {
    r'\[\s*[\[{"]|\{\s*"': "JSON",
    r"(?i)<(!doctype html|html[\s>])": "HTML",
    r"<\?xml|<([\w:]+)[^>]*>\s*<(?!/\1>\s*\d)[^>]*>(?s:.*)</\1>\s*\Z": "XML",
    r"\{\\rtf": "rich text (RTF)",
    r"version https://git-lfs": "a Git LFS pointer",
}


def file_content(path: Path) -> bytes:
    """The bytes of a file, if it is within the limit."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A pipe has no size, so the read itself is bounded too.
            data = b"" if size > MAX_FILE_BYTES else file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES:,} bytes; split it")
    return data


def unpacked(name: str, data: bytes) -> bytes:
    """The workbook or the text in `data`, which may be compressed. Other formats are refused."""
    try:
        data = _decompressed(name, data)
        parts = _parts(data)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.error) as error:
        kind = "an xlsx workbook or a zip archive" if is_workbook(data) else "a compressed file"
        raise InputError(
            f"{name} cannot be read as {kind} ({error}); fetch or save it again"
        ) from None
    for pattern, kind in _ARCHIVES.items():
        if re.match(pattern, data):
            raise InputError(f"{name} is {kind}, which is not read; unpack it")
    kinds = [kind for pattern, kind in _BINARY.items() if re.match(pattern, data)]
    for kind in kinds + [kind for part, kind in _DOCUMENTS.items() if part in parts]:
        raise _not_read(name, kind)
    return data


def is_workbook(data: bytes) -> bool:
    """Whether what `unpacked` gave is a workbook."""
    return data.startswith(_ZIP)


def refuse_markup(name: str, text: str) -> None:
    """Refuse text that is JSON, XML or the like, whose lines would pass for rows."""
    text = text.lstrip()
    for pattern, kind in _MARKUP.items():
        if re.match(pattern, text):
            raise _not_read(name, kind)


def _not_read(name: str, kind: str) -> InputError:
    return InputError(
        f"{name} is {kind}, which is not read as a table; save it as plain xlsx or CSV"
    )


def _parts(data: bytes) -> list[str]:
    """The files in a zip archive, less the hidden ones that macOS adds."""
    names = zipfile.ZipFile(io.BytesIO(data)).namelist() if data.startswith(_ZIP) else []
    return [name for name in names if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]


def _decompressed(name: str, data: bytes) -> bytes:
    for pattern, opener in _COMPRESSED.items():
        if re.match(pattern, data):
            return _within_limit(name, opener(io.BytesIO(data)))
    parts = _parts(data)
    if not parts or any(part.startswith("xl/") or part in _DOCUMENTS for part in parts):
        return data
    if len(parts) > 1:
        raise InputError(
            f"{name} is a zip archive of {len(parts):,} files, such as {parts[0]} and {parts[1]}; "
            "unpack it, and give one"
        )
    return _within_limit(name, zipfile.ZipFile(io.BytesIO(data)).open(parts[0]))


def _within_limit(name: str, file: Any) -> bytes:
    with file:
        file.seek(MAX_FILE_BYTES)  # unpacks piece by piece, and keeps nothing
        if file.read(1):
            raise InputError(
                f"{name} unpacks to over the limit of {MAX_FILE_BYTES:,} bytes; split it"
            )
        file.seek(0)
        return bytes(file.read())
