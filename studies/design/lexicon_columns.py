"""Which columns of a lexicon hold the words and their frequencies, and on what scale."""

import re
from dataclasses import dataclass

from miasuite.support.errors import InputError
from miasuite.support.tables.numbers import is_number
from miasuite.support.tables.table import UserTable, listing

# The usual names, and then those that mean the word only when none of the first is there.
_WORDS = (
    "word words ortho orthography spelling wordform ngram 1gram mot wort woord palabra parola "
    "palavra слово λέξη"
)
_WORDS_ELSE = "form token type term string item stimulus entry lemma"
_COUNTS = "count counts freqcount wordcount wfcount wffreqcount wcount occurrences rawfreq anzahl"
_FREQUENCIES = (
    "freq frequency frequencies wordfreq wordfrequency fréquence frequence frecuencia frequenz "
    "frequenza frequentie häufigkeit частота συχνότητα"
)
EXPECTED = frozenset(f"{_WORDS} {_COUNTS} {_FREQUENCIES} zipf".split())
# What a spreadsheet, R or pandas writes for a number that is not known.
MISSING = frozenset(["", "na", "n/a", "nan", "#n/a", "null", "none", "-", "–", "?"])
SCALES = ("count", "zipf", "log10", "log2", "ln")

_LIKE_FREQUENCY = re.compile(r"fr[eé]q|count|zipf|lg10wf|subtlwf|million|fpm|occur|^prob")
_NO_FREQUENCY = re.compile(
    r"rank|^(id|index|row|no|nr|unnamed\d*|len|n?b?let+(er|re)s|aoa|rt)$|length|^cum|"
    r"(letter|syllable|phoneme|char)s?count"
)
# Measures and labels that word lists carry, matched against each part of a column's name.
_OTHER_MEASURE = re.compile(
    r"(mean|z|log)?rts?(mean)?|latency|time|duration|ms|acc|accuracy|errors?|aoa|age|year|sd|"
    r"ratings?|valence|arousal|dominance|conc|concreteness|imageability|fam|familiarity|"
    r"prevalence|n?b?(syll?|phon|morph)\w*|[op]ld|neighbou?r\w*|id"
)
_OTHER_LABEL = re.compile(
    r"u?pos|speech|cgram|tags?|class|category|gender|genre|lang|language|phon\w*|pron\w*|ipa|"
    r"gloss|translation|definition|notes?|comments?|condition|source"
)
_LOGARITHM = re.compile(
    r"(?:(?<![a-z])|(?<=freq)|(?<=count)|(?<=frequency))(log|lg|ln)[_ ]?(10|2)?"
)


@dataclass(frozen=True)
class Choice:
    """A column, and how it was found: `by option`, `by name` or `by content`.

    It is `guessed` unless the user chose it, or it bears one of the usual names.
    """

    column: str
    how: str
    guessed: bool = False


def word_column(table: UserTable, asked: str | None) -> Choice:
    if asked is not None:
        return Choice(_asked(table, asked, "--word-column"), "by option")
    for names in (_WORDS, _WORDS_ELSE):
        if found := _named(table, names):
            column = _only(table, found, "words", "--word-column")
            return Choice(column, "by name", guessed=names is _WORDS_ELSE)
    found = [c for c in table.frame if _holds(table, c) == "text" and not _says(c, _OTHER_LABEL)]
    if not found:
        raise InputError(
            f"{table.name} has no column of words among {listing(table.frame.columns)}; name one "
            "with --word-column"
        )
    column = _only(table, found, "words", "--word-column")
    return Choice(column, "by content", guessed=table.frame.shape[1] > 1)


def frequency_column(table: UserTable, asked: str | None, words: str) -> Choice | None:
    """None for a bare word list."""
    if asked is not None:
        column = _asked(table, _split_scale(table, asked)[0], "--frequency-column")
        return Choice(column, "by option")
    others = [column for column in table.frame if column != words]
    numeric = [
        column
        for column in others
        if _holds(table, column) == "numbers" and not _NO_FREQUENCY.search(_key(column))
    ]
    usual = [column for column in _named(table, f"{_COUNTS} {_FREQUENCIES}") if column in others]
    found = usual or [column for column in numeric if _LIKE_FREQUENCY.search(_key(column))]
    if found:
        column = _only(table, found, "frequencies", "--frequency-column")
        return Choice(column, "by name", guessed=not usual)
    numeric = [column for column in numeric if not _says(column, _OTHER_MEASURE)]
    found = [column for column in numeric if not _counts_rows(table, column)]
    if not found:  # after the words, 1, 2, 3 may well be their counts
        order = list(table.frame)
        found = [column for column in numeric if order.index(column) > order.index(words)]
    if not found:
        return None
    return Choice(_only(table, found, "frequencies", "--frequency-column"), "by content", True)


def scale_of(table: UserTable, column: str, asked: str | None) -> str:
    """One of `SCALES`, `log10(count + 1)`, or `frequency` for a plain one with any decimals."""
    stated = None if asked is None else _split_scale(table, asked)[1]
    if stated:
        return "frequency" if stated == "count" else stated
    if "zipf" in column.lower():
        return "zipf"
    key = _key(column)
    log = _LOGARITHM.search(re.sub("(?<=[a-z])(?=L)", " ", column).lower())
    if not log and not re.match("l(fre?q|wf|count)", key):
        return "count" if key in _COUNTS.split() else "frequency"
    if log and log[1] == "ln":
        return "ln"
    if log and (log[2] or log[1] == "lg"):
        is_subtlex = log[2] != "2" and re.search("subtl|lo?g10(wf|cd)", key)
        return "log10(count + 1)" if is_subtlex else f"log{log[2] or 10}"
    raise InputError(
        f"{table.name}: {column!r} looks like a logarithm, but does not give its base; pass "
        f"--frequency-column '{column}:log10' (or :ln, :log2, :zipf, or :count if it is none)"
    )


def _split_scale(table: UserTable, asked: str) -> tuple[str, str | None]:
    name, colon, scale = str(asked).rpartition(":")
    if colon and scale.lower() in SCALES and table.find(asked) is None:
        return name, scale.lower()
    return str(asked), None


def _asked(table: UserTable, asked: str, option: str) -> str:
    """A column by its name, by its name without Lexique's number, or by its number from 1."""
    columns, asked = list(table.frame), str(asked)
    alike = [column for column in columns if _key(column) == _key(asked)]
    found = table.find(asked) or (alike[0] if len(alike) == 1 else None)
    if found is None and asked.isdecimal():
        found = {place: column for column, place in table.places.items()}.get(int(asked))
    if found is None:
        raise InputError(
            f"{table.name} has no column {asked!r}; {option} takes one of {listing(columns)}"
        )
    return found


def _key(column: str) -> str:
    return re.sub(r"^\d+_| \(\d+\)$|[\W_]", "", column.lower())


def _says(column: str, pattern: re.Pattern[str]) -> bool:
    """Whether the name, or a part of it, matches: Mean_RT and meanRT have the parts mean and rt."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", column)
    parts = re.findall(r"[^\W\d_]+", f"{column} {spaced}".lower())
    return any(map(pattern.fullmatch, [_key(column), *parts]))


def _named(table: UserTable, names: str) -> list[str]:
    return [column for column in table.frame if _key(column) in names.split()]


def _only(table: UserTable, found: list[str], what: str, option: str) -> str:
    if len(found) > 1:
        shown = [f"{column} ({table.frame[column].iloc[0]}, ...)" for column in found]
        raise InputError(
            f"{table.name}: several columns could hold the {what}: "
            f"{listing(found if table.has_header else shown)}; choose one with {option}, by its "
            "name or its number"
        )
    return found[0]


def _holds(table: UserTable, column: str) -> str | None:
    cells = table.frame[column]
    sample = cells.iloc[:: max(1, len(cells) // 1000)].tolist()
    known = [cell for cell in sample if cell.lower() not in MISSING]
    if 2 * sum(map(is_number, known)) >= len(known) > 0:
        return "numbers"
    return "text" if 2 * sum(map(bool, sample)) > len(sample) else None


def _counts_rows(table: UserTable, column: str) -> bool:
    cells = table.frame[column].head(1000).tolist()
    return any(cells == [str(n) for n in range(first, first + len(cells))] for first in (0, 1))
