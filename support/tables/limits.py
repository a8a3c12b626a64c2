"""The stated limits of files that are read. Each is checked before the memory is spent."""

from pathlib import Path

from miasuite.support.errors import InputError

MAX_FILE_BYTES = 400_000_000
# A workbook is a zip archive of XML, and takes far longer to read than text of the same size.
MAX_WORKBOOK_BYTES = 200_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000
# The separator and the header are looked for in this many rows.
HEAD_ROWS = 200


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
