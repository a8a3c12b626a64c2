"""The table reader: a file as people save it reads like a clean one, or is refused by name."""

import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miasuite import InputError
from miasuite.support.tables import grid, text, workbook
from miasuite.support.tables.formats import MAX_FILE_BYTES
from miasuite.support.tables.table import read_table

EXPECTED = ("word", "count", "display", "letters")
CLEAN = "word,count\nNULL,12\nété,3\nword,7\nNA,1\n"
ROWS = [["NULL", "12"], ["été", "3"], ["word", "7"], ["NA", "1"]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "list.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **{"expected": EXPECTED, **options})

    return read


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", "   "),
    "indented spaces": CLEAN.replace(",", " ").replace("\n", " \n  "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "title": "Word counts, second edition\n\n" + CLEAN,
    "title over spaces": "Counts of each word in 2020\n" + CLEAN.replace(",", " "),
    "title of names": "Word count list\n\n" + CLEAN.replace(",", " "),
    "export details": "Exported,2024\nVersion,3\n" + CLEAN,
    "comments": "# made by a script, word by word\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "header as the last comment": "# Made by a script\n#" + CLEAN.replace(",", "\t"),
    "comment over spaces": "# A list of each word\n# " + CLEAN.replace(",", " "),
    "comment like the header": "# word frequencies\n" + CLEAN.replace(",", " "),
    "more comments than rows": "# one more remark\n" * 9 + CLEAN,
    "rows numbered under #": "#,word,count\n1,NULL,12\n2,été,3\n3,word,7\n4,NA,1\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n  \n"),
    "stray spaces": CLEAN.replace(",", " ,\xa0 "),
    "header case": CLEAN.replace("word,count", "WORD,Count"),
    "quoted": '"word","count"\n"NULL", "12"\n"été","3"\n"word","7"\n"NA","1"\n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "row names from R": '"word" "count"\n"1" NULL 12\n"2" été 3\n"3" word 7\n"4" NA 1\n',
    "workbook": xlsx(s=[["Title"], [], ["word", "count"], *([w, int(n)] for w, n in ROWS)]),
    "workbook with a cover": xlsx(cover=[["Read me"]], data=[["word", "count"], *ROWS]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    found = read(SAVED[way])
    assert found.has_header
    assert found.frame[[found.require("word"), found.require("count")]].to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "the,9\nword,7\ncount,3",
        "word,7\nthe,9",
        "cat\nword\ndog",
        "WORK,WORK\nWORD,WORD\nWORD,WORK",
    ],
)
def test_a_word_that_is_also_a_column_name_is_no_header(read, text):
    found = read(text)
    assert not found.has_header
    assert found.frame.to_numpy().tolist() == [line.split(",") for line in text.split("\n")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("word", ["über", "señor", "œufs"])
def test_a_very_short_list_is_read_in_its_own_encoding(read, word, encoding):
    assert read(f"word\n{word}\n".encode(encoding)).frame["word"].tolist() == [word]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_so_is_one_in_another_alphabet(read, encoding):
    assert read("word,count\nд,1\n".encode(encoding)).frame["word"].tolist() == ["д"]


def test_unknown_names_above_numbers_are_a_header(read):
    assert list(read("My list\n\nLemme;Nombre\nchat;3\nchien;4\n").frame) == ["Lemme", "Nombre"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# word\nWORD\nWORK\n", ["word"]),
        ("# x[0] x[1]\n1 0\n0 0\n", ["x[0]", "x[1]"]),
        ("# word\n1 0\n0 0\n", ["column 1", "column 2"]),
        ("#id,display\n#1,WORK\n#2,TIME\n", ["#id", "display"]),
        ("# Items\nWORK\nTIME\n", ["column 1"]),
        ("Word Zipf value\nthe 7.5\nof 7.1\n", ["Word", "Zipf", "value"]),
    ],
)
def test_a_line_above_the_rows_names_only_the_columns_that_it_fits(read, text, names):
    found = read(text).frame
    assert (list(found), len(found)) == (names, 2)


def test_a_first_word_without_a_count_is_not_lost_as_a_header(read):
    assert len(read("the,5\nof,n/a\nand,3\nto,2\nin,1\n").frame) == 5


def test_displays_survive_and_rows_keep_their_numbers(read):
    cells = ["_A_E", "....", "[FH][EO]A[RT]", "{1100?010?00000}", "<nonword>", "TRUE", "=1+1"]
    found = read("Items\n\ndisplay\n" + "\n\n".join(cells))
    assert found.frame["display"].tolist() == cells
    assert found.frame.index.tolist() == [4, 6, 8, 10, 12, 14, 16]


@given(
    st.lists(st.lists(st.text("ab ,;\"'é\t", max_size=5), min_size=2, max_size=2), max_size=8),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, separator):
    rows = [[f"x{cell}x" for cell in row] for row in [["", ""], *rows]]
    path = tmp_path_factory.mktemp("written") / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["word", "letters"], *rows])
    assert read_table(path, expected=EXPECTED).frame.to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (";", ["1,5", "12", "0,25"], [1.5, 12, 0.25]),
        (";", ["1.234,5", "7"], [1234.5, 7]),
        (";", ["1.234.567", "1.234"], [1234567, 1234]),
        (";", ["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (";", ["4,125", "3,250"], [4.125, 3.25]),
        ("\t", ["1,234,567", "1,234"], [1234567, 1234]),
        ("\t", [*(f"{n},000" for n in range(1, 11)), "56"], [*range(1000, 11000, 1000), 56]),
        ("\t", ["12,345", "1,234"], [12345, 1234]),
        ("\t", ["1.234", "0.567"], [1.234, 0.567]),
        (" ", ["1,5", "2,25"], [1.5, 2.25]),
        (",", ['"1,234"', "5"], [1234, 5]),
        (",", ["1.234", "5"], [1.234, 5]),
        (",", ["1.5E+3", "−2", "１２", "23135851162"], [1500, -2, 12, 23135851162]),
    ],
)
def test_numbers(read, separator, cells, values):
    text = "".join(f"a{separator}{cell}\n" for cell in cells)
    assert read(text).numbers("column 2").tolist() == values


def test_a_number_that_reads_two_ways_is_never_guessed_in_silence(read, caplog):
    found = read("word;n\na;1.234\nb;5\n")
    with pytest.raises(InputError, match=r"row 2: '1\.234'.*two ways"):
        found.numbers("n")
    assert found.numbers("n", whole=True).tolist() == [1234, 5]
    assert "1.234 is read as 1234" in caplog.text


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("a;1,125\nb;5\n", None),
        ("a;1.125\nb;2.375\nc;3.625\nd;5\n", None),
        ("a\t4,125\nb\t3,250\n", None),
        ("a,12.034\nb,3\n", True),
        ("a;1.125\nb;20000\n", True),
    ],
)
def test_a_reading_that_could_change_a_prior_is_not_guessed(read, text, whole):
    with pytest.raises(InputError, match="two ways"):
        read(text).numbers("column 2", whole=whole)


@pytest.mark.parametrize("cell", ["about 3", "inf", "NaN", "1e999", "1.2.3", "12 34", "1_0"])
def test_a_bad_number_is_named_with_its_row(read, cell):
    with pytest.raises(InputError, match=f"list.csv, row 4: '{cell}' under 'count'"):
        read(f"word,count\na,1.5\n\nb,{cell}\n").numbers("count")


def test_a_quotation_mark_swallows_no_rows(read):
    assert read('the\t9\n"\t8\nof\t7\n"\t6\n').frame["column 1"].tolist() == ["the", '"', "of", '"']
    assert read('word,note\na,"two\nlines"\n').frame["note"].tolist() == ["two\nlines"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("word,count\n", "no rows"),
        ("lamp, word, " * 1500 + "rust", "one line of 3,001 cells"),
        ("run id word accepted\n1 2 0\n1 0 1\n", "row 1: 4 words stand over 3 columns"),
        ("word,count\nthe,1,234\nof,3\n", "row 2: more cells"),
        ("word,count\n" + "a,1\n" * 300 + "b,1,2\n", "row 302: 3 cells"),
        ('word,count\na,1\n"b,2\nc,3\n', "row 3: a quotation mark"),
        ('word,count\n"a,1\nb,2\nc",3\n', "row 2: a quotation mark"),
        (b"\x7fELF\x01\x02\x03\x04", "not a text table"),
        (b"word\n\x81\x8d", "save it as UTF-8"),
        (b"\xd0\xcf\x11\xe0 and so on", "save it as plain xlsx"),
        (xlsx(s=[["word"]])[:900], "cannot be read as an xlsx"),
    ],
    ids=range(12),
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_missing_files_and_columns(read, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(InputError, match="cannot read"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="no column 'display'; its columns are word, count"):
        read(CLEAN).require("display")
    with pytest.raises(InputError, match="two columns named 'word'"):
        read("word,count,Word\na,1,b\n").find("word")


def test_sheets(read, caplog):
    book = xlsx(First=[["word"], ["one"]], Second=[["word"], [True], [2.0]])
    with pytest.raises(InputError, match=r"could be meant \(First, Second\); save the right one"):
        read(book)
    assert len(read(xlsx(Notes=[["Read me"]], Data=[["word"], ["one"]], Empty=[])).frame) == 1
    assert "Data, one of Notes, Data, Empty" in caplog.text
    for sheet in ("second", "2"):
        assert read(book, sheet=sheet).frame["word"].tolist() == ["TRUE", "2"]
    with pytest.raises(InputError, match="one of First, Second"):
        read(book, sheet="Third")
    with pytest.raises(InputError, match="not a workbook"):
        read(CLEAN, sheet="First")


def test_a_data_frame_is_read_like_a_file_and_left_alone():
    frame = pd.DataFrame({" Word": [" a", None, True, 1], "n": [1.234, np.nan, 5, 2**40]})
    before = frame.copy()
    found = read_table(frame)
    assert found.frame["Word"].tolist() == ["a", "TRUE", "1"]
    assert found.numbers("n").tolist() == [1.234, 5, 2**40]
    assert read_table(frame.set_index(" Word")).frame["Word"].tolist() == ["a", "TRUE", "1"]
    pd.testing.assert_frame_equal(frame, before)


def test_files_past_the_limits_are_refused_before_they_are_parsed(read, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_records", pytest.fail)
    monkeypatch.setattr(openpyxl, "load_workbook", pytest.fail)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 400,000,000 bytes"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="limit of 10,000,000 rows"):
        read("a\n" * (grid.MAX_ROWS + 1000))
    with pytest.raises(InputError, match="limit of 2,000 columns"):
        read(("a," * 2001 + "a\n") * 2)
    with pytest.raises(InputError, match="limit of 60,000,000 cells"):
        read(("a," * 999 + "a\n") * 200 + "a\n" * 70_000)
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 1001)
    with pytest.raises(InputError, match="unpacks to 1,001 bytes"):
        read_table(tmp_path / "big.xlsx")
