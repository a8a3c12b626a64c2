"""Numbers as people write them: decimal commas, and thousands set off by any of five marks."""

import math
import re
import unicodedata
from collections.abc import Iterable

_NUMBER = re.compile(r"[+-]?(\d+([.,' ]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_DECIMAL = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(_normalised(text)) is not None


def parse_number(text: str, decimal: str) -> float:
    """The value of `text` under this decimal mark, or NaN if it has none that is finite."""
    text = _normalised(text)
    if not _NUMBER.fullmatch(text) or not _WITH_DECIMAL[decimal].fullmatch(text):
        return math.nan
    value = float(re.sub("[,' ]" if decimal == "." else "[.' ]", "", text).replace(",", "."))
    return value if math.isfinite(value) else math.nan


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of these are numbers, or None if nothing tells."""
    lead = 0
    for text in texts:
        if "," in text or "." in text:
            lead += math.isnan(parse_number(text, ",")) - math.isnan(parse_number(text, "."))
    return None if lead == 0 else "." if lead > 0 else ","


def reads_both_ways(text: str) -> bool:
    """Whether the mark could be decimal or set off thousands, as in 1,234 and 1.234."""
    return _EITHER.fullmatch(_normalised(text)) is not None


def _normalised(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
