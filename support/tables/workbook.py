"""One sheet of an xlsx workbook to a grid."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection
from typing import Any
from xml.etree.ElementTree import iterparse

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.tables.grid import HEAD_ROWS, Grid, Merge, cell_text, check_size, clean

# A workbook is a zip archive of XML, and takes far longer to read than text of the same size.
MAX_WORKBOOK_BYTES = 200_000_000


def read_workbook(
    name: str, data: bytes, sheet: str | None, expected: Collection[str], option: str | None
) -> Grid:
    """The cells of `sheet`, or of the only one with a table. `option` is the flag for `sheet`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles, which are not read
            return _read(name, data, sheet, expected, option)
    except InputError:
        raise
    except Exception as error:  # a damaged archive fails in zipfile, zlib, XML or openpyxl
        raise InputError(
            f"{name} cannot be read as an xlsx workbook ({error}); save it again as xlsx or CSV"
        ) from None


def _read(
    name: str, data: bytes, sheet: str | None, expected: Collection[str], option: str | None
) -> Grid:
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(part.file_size for part in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{name} unpacks to {size:,} bytes, and the limit for a workbook is "
            f"{MAX_WORKBOOK_BYTES:,}; save the sheet as CSV"
        )
    sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    for each in sheets:
        each.reset_dimensions()  # some programs record the wrong size
    titles = [each.title for each in sheets]
    if sheet is not None:
        chosen = _named(name, sheets, str(sheet))
    else:
        chosen = _only_table(name, sheets, expected, option)
        if len(sheets) > 1:
            notice(f"{name}: read the sheet {chosen.title}, one of {', '.join(titles)}")
    details = {"sheet": chosen.title, "sheets": titles}
    cells = clean(pd.DataFrame(_rows(name, chosen), dtype=object))
    # A streamed sheet shows neither its merged cells nor which values come from formulas.
    xml = archive.read(chosen._worksheet_path)
    _check_formulas(name, xml, archive)
    return Grid(cells, details, merges=_merges(xml))


def _check_formulas(name: str, xml: bytes, archive: zipfile.ZipFile) -> None:
    """Refuse formulas that were never worked out, as in a workbook that a script wrote."""
    if not re.search(rb"<(\w+:)?f[\s/>]", xml):
        return
    values: dict[str, str | None] = {}
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}c") and element.find("{*}f") is not None:
            value = element.findtext("{*}v")
            values[element.get("r", "?")] = value if element.get("t") == "str" else value or None
        elif element.tag.endswith("}row"):
            element.clear()
    unsaved = [cell for cell, value in values.items() if value is None]
    # XlsxWriter, which pandas uses, saves 0 for each, and asks for a calculation on opening.
    if set(values.values()) == {"0"} and re.search(
        rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")
    ):
        unsaved = list(values)
    if unsaved:
        more = f", as do {len(unsaved) - 1:,} more" if len(unsaved) > 1 else ""
        raise InputError(
            f"{name}: cell {unsaved[0]} holds a formula with no saved value{more}; open the "
            "workbook in a spreadsheet, recalculate it and save it, or write the values themselves"
        )


def _merges(xml: bytes) -> tuple[Merge, ...]:
    merges = []
    for label in re.findall(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""", xml):
        left, top, _, bottom = range_boundaries(label.decode())
        merges.append(Merge(label.decode(), top, bottom, left - 1))
    return tuple(merges)


def _named(name: str, sheets: list[Any], wanted: str) -> Any:
    """A sheet by its name in any case, or else by its number from 1."""
    by_name = {str(number): each for number, each in enumerate(sheets, 1)}
    by_name |= {each.title.strip().lower(): each for each in sheets}
    if wanted.strip().lower() not in by_name:
        titles = ", ".join(each.title for each in sheets)
        raise InputError(f"{name} has no sheet {wanted!r}; --sheet takes one of {titles}")
    return by_name[wanted.strip().lower()]


def _only_table(name: str, sheets: list[Any], expected: Collection[str], option: str | None) -> Any:
    ranks = [_rank(each, expected) for each in sheets]
    best = [each for each, own in zip(sheets, ranks, strict=True) if own == max(ranks)]
    if len(best) > 1 and max(ranks)[0]:
        way = f"choose one with {option}" if option else "save the right one as a file of its own"
        titles = ", ".join(each.title for each in best)
        raise InputError(f"{name} has several sheets that could be meant ({titles}); {way}")
    return best[0]


def _rank(sheet: Any, expected: Collection[str]) -> tuple[bool, bool, bool]:
    """A key that puts a sheet with a known header above a cover, and that above an empty one."""
    rows = sheet.iter_rows(max_row=HEAD_ROWS, values_only=True)
    cells = {cell_text(cell).lower() for row in rows for cell in row if cell is not None}
    return bool(cells), sheet.sheet_state == "visible", not cells.isdisjoint(expected)


def _rows(name: str, sheet: Any) -> list[list[Any]]:
    rows: list[list[Any]] = []
    width = 0
    for values in sheet.iter_rows(values_only=True):
        row = list(values)
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_size(name, len(rows), width)
    return [row + [None] * (width - len(row)) for row in rows]
