"""A contingency table: how often each pattern of binary cues came with an outcome, and without."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from miasuite.support.arrays import Bools, Floats, frozen
from miasuite.support.errors import InputError

MAX_CUES = 12
MAX_COUNT = 1e15


def all_patterns(cues: int) -> Bools:
    """Every pattern of cues (2^cues, cue), from all present to all absent, as a table's rows go."""
    return np.array(list(product((True, False), repeat=cues)))


@dataclass(frozen=True, eq=False)
class Contingency:
    """A table whose `counts` (pattern, 2) are the trials with the outcome H, and those without.

    Its rows are those of `all_patterns`, so one cue gives [[a, b], [c, d]].
    """

    cues: tuple[str, ...]
    counts: Floats = field(repr=False)
    outcome: str = "H"
    name: str = "the table"

    def __post_init__(self) -> None:
        counts = np.array(self.counts, dtype=np.float64)
        if not 1 <= len(self.cues) <= MAX_CUES or counts.shape != (2 ** len(self.cues), 2):
            raise InputError(
                f"{self.name} needs 1 to {MAX_CUES} cues, and two counts for each of their patterns"
            )
        valid = (counts >= 0) & (counts <= MAX_COUNT)
        if not valid.all():
            raise InputError(
                f"{self.name}: a count must be from 0 to {MAX_COUNT:g}, not {counts[~valid][0]:g}"
            )
        object.__setattr__(self, "counts", frozen(counts))

    @cached_property
    def patterns(self) -> Bools:
        return frozen(all_patterns(len(self.cues)))

    @property
    def seen(self) -> Bools:
        return np.asarray(self.counts.sum(axis=1) > 0)

    @cached_property
    def by_cue(self) -> Floats:
        """Each cue's own table, shape (cue, 4): a, b (present) and c, d (absent)."""
        return np.hstack([self.patterns.T @ self.counts, ~self.patterns.T @ self.counts])

    def label(self, pattern: Bools) -> str:
        """A pattern as text, such as `X ~Y`."""
        return " ".join(
            cue if on else f"~{cue}" for cue, on in zip(self.cues, pattern, strict=True)
        )

    def smoothed(self, count: float) -> "Contingency":
        return replace(self, counts=self.counts + count)

    def refuse_zero_counts(self) -> None:
        """Refuse a zero in any cue's own table, which makes its weight or the bias infinite."""
        for cue, cell in np.argwhere(self.by_cue == 0):
            raise InputError(
                f"{self.name} has a zero cell: no trial has {self.cues[cue]!r} "
                f"{'absent' if cell > 1 else 'present'} {'without' if cell % 2 else 'with'} "
                f"{self.outcome!r}, so the weights would be infinite; --smoothing 0.5 adds half a "
                "trial to every cell"
            )
