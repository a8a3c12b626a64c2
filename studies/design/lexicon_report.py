"""An account of how a frequency list was read: what was detected, kept and skipped."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from miasuite.studies.design.word_list import Selection, Skipped
from miasuite.support.output import Headed


@dataclass(frozen=True)
class LexiconReport(Headed):
    """`rows` = `kept` words + `repeats` merged into them + the rows in `skipped`, by reason.

    `counts` and `prior` hold every kept word, most frequent first. The prior is the word's share
    of the counts at its length.
    """

    lexicon: str
    length: int | None
    detected: dict[str, Any]
    rows: int
    kept: int
    repeats: int
    skipped: dict[str, Skipped]
    kept_by_length: dict[int, int]
    counts: dict[str, float] = field(repr=False)
    prior: dict[str, float] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)

    def to_frame(self) -> Any:
        """One row a word. Every call takes this frame as its `lexicon`."""
        import pandas as pd

        columns = {"word": self.counts, "count": self.counts.values(), "prior": self.prior.values()}
        return pd.DataFrame({name: list(values) for name, values in columns.items()})


def account_of(selection: Selection, record: dict[str, Any]) -> LexiconReport:
    counts = dict(sorted(selection.counts.items(), key=lambda item: -item[1]))
    totals: dict[int, float] = {}
    for word, count in counts.items():
        totals[len(word)] = totals.get(len(word), 0.0) + count
    return LexiconReport(
        selection.entries.name,
        selection.length,
        selection.entries.detected,
        len(selection.entries.words),
        len(counts),
        selection.repeats,
        selection.skipped,
        dict(sorted(Counter(map(len, counts)).items())),
        counts,
        {word: count / totals[len(word)] for word, count in counts.items()},
        record,
    )
