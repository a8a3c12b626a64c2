"""A frequency list, from a file or a DataFrame, to its entries."""

from dataclasses import replace
from typing import Any

import numpy as np

from miasuite.studies.design import lexicon_columns
from miasuite.studies.design.word_list import Entries, note_uniform
from miasuite.support.arrays import Floats
from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.tables.table import UserTable, listing, read_table

# The base of each logarithmic scale, and what is added to the exponent. Zipf 3 is 1 a million.
_LOGARITHMS = {
    "zipf": (10, -3),
    "log10": (10, 0),
    "log10(count + 1)": (10, 0),
    "log2": (2, 0),
    "ln": (np.e, 0),
}
_LARGEST_ZIPF = 9  # a billion in a billion words
# Fewer may be a made-up list, or a few words that were picked to be alike.
_MANY_WORDS = 50
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "somme")


def read_entries(
    source: Any, word_column: str | None, frequency_column: str | None, sheet: str | None
) -> Entries:
    asked = {str(name).lower() for name in (word_column, frequency_column) if name is not None}
    table = read_table(
        source,
        sheet=sheet,
        sheet_option="--sheet",
        expected=lexicon_columns.EXPECTED,
        named={name for name in asked if not name.isdigit()},
        columns_chosen=bool(word_column),
    )
    words = lexicon_columns.word_column(table, word_column)
    frequencies = lexicon_columns.frequency_column(table, frequency_column, words.column)
    texts = table.frame[words.column].tolist()
    detected = {**table.details, "word_column": words.column, "word_column_found": words.how}
    _note_truth_values(table, texts)
    _note_guesses(table, words, frequencies)
    if frequencies is None:
        first = f" below the header {words.column!r}" if table.has_header else ""
        note_uniform(table.name, first)
        if unused := [column for column in table.frame if column != words.column]:
            notice(f"{table.name}: not taken for frequencies: {listing(unused)}")
        return Entries(table.name, texts, [1.0] * len(texts), detected | {"frequency_column": None})
    if frequencies.column == words.column:
        raise InputError(f"{table.name}: {words.column!r} cannot hold both words and frequencies")
    scale = lexicon_columns.scale_of(table, frequencies.column, frequency_column)
    counts = _counts(table, frequencies.column, scale)
    # A word and its count that are both merged over several rows stand once.
    repeats = table.merged.get(words.column, set()) & table.merged.get(frequencies.column, set())
    counts = np.where(table.frame.index.isin(repeats), np.nan, counts)
    if scale == "frequency" and ":" not in str(frequency_column):
        _check_narrow_range(table, frequencies.column, counts)
    detected |= {
        "frequency_column": frequencies.column,
        "frequency_column_found": frequencies.how,
        "scale": scale,
    }
    return Entries(table.name, texts, counts.tolist(), detected, _ends_in_total(texts, counts))


def _note_guesses(
    table: UserTable, words: lexicon_columns.Choice, frequencies: lexicon_columns.Choice | None
) -> None:
    guesses = [
        f"{choice.column!r} is taken as the {role} (--{role}-column chooses another)"
        for role, choice in (("word", words), ("frequency", frequencies))
        if choice and choice.guessed
    ]
    if guesses:
        notice(f"{table.name}: {', and '.join(guesses)}")


def _counts(table: UserTable, column: str, scale: str) -> Floats:
    """The column on a linear scale, with NaN where it gives no frequency."""
    cells = table.frame[column]
    known = cells.mask(cells.str.lower().isin(lexicon_columns.MISSING), "")
    whole = True if scale == "count" else False if scale in _LOGARITHMS else None
    values = replace(table, frame=table.frame.assign(**{column: known})).numbers(
        column, empty=np.nan, whole=whole
    )
    if scale not in _LOGARITHMS:
        hint = f"if the column is a logarithm, pass --frequency-column '{column}:log10'"
        _refuse(table, column, values < 0, f"is negative, and a count cannot be; {hint}")
        return values
    base, shift = _LOGARITHMS[scale]
    with np.errstate(over="ignore"):
        counts = np.float64(base) ** (values + shift) - (scale == "log10(count + 1)")
    wrong = np.isinf(counts) | (counts < 0) | ((values > _LARGEST_ZIPF) & (scale == "zipf"))
    hint = f"if the column holds counts, pass --frequency-column '{column}:count'"
    _refuse(table, column, wrong, f"is no {scale} value; {hint}")
    notice(f"{table.name}: {column!r} is on the {scale} scale, and was converted back")
    return np.asarray(counts)


def _refuse(table: UserTable, column: str, wrong: Any, problem: str) -> None:
    if wrong.any():
        raise table.error(table.frame.index[wrong.argmax()], column, problem)


def _check_narrow_range(table: UserTable, column: str, counts: Floats) -> None:
    """Real frequencies span orders of magnitude, and their logarithms do not."""
    known = counts[counts > 0]
    if len(known) > 2 and known.min() >= 1 and known.max() < _LARGEST_ZIPF and (known % 1).any():
        found = (
            f"{table.name}: {column!r} only runs from {known.min():g} to {known.max():g}; for Zipf "
            f"values pass --frequency-column '{column}:zipf'"
        )
        if len(known) >= _MANY_WORDS:
            raise InputError(f"{found}, and for plain frequencies '{column}:count'")
        notice(f"{found}, since it is read as plain frequencies")


def _note_truth_values(table: UserTable, words: list[str]) -> None:
    """A French or German spreadsheet stores the words faux and wahr as truth values too."""
    if "sheet" in table.details and not words[0].isupper():
        for row, word in zip(table.frame.index, words, strict=True):
            if word in ("TRUE", "FALSE"):
                notice(f"{table.name}, row {row:,}: a truth value is read as the word {word}")


def _ends_in_total(words: list[str], counts: Floats) -> bool:
    """TOTAL is also a word, so its count has to be the sum of the others."""
    named = len(words) > 2 and words[-1].lower().rstrip(":") in _TOTALS
    return named and bool(np.isclose(counts[-1], np.nansum(counts[:-1]), rtol=1e-3))
