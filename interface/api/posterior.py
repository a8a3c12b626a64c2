"""`posterior`: the exact marginals for one display."""

from dataclasses import dataclass, field
from typing import Any, Unpack

from miasuite.models.display import Display
from miasuite.models.output import plain, provenance
from miasuite.models.world import ModelOptions, World


@dataclass(frozen=True)
class Posterior:
    """`words` holds every word's probability, likeliest first; `letters` a mapping a position."""

    display: str
    method: str
    words: dict[str, float] = field(repr=False)
    letters: list[dict[str, float]] = field(repr=False)
    log_evidence: float
    provenance: dict[str, Any] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        content = plain(self)
        return {**content.pop("provenance"), **content}

    def to_frame(self) -> Any:
        """One row a word."""
        import pandas as pd

        return pd.DataFrame(self.words.items(), columns=["word", "probability"])


def posterior(
    display: str | Display, *, method: str = "pymc", **model: Unpack[ModelOptions]
) -> Posterior:
    """The posterior over words and over the letter at each position, and the log evidence."""
    specification, shown = World(**model).problem(display)

    from miasuite.models.reference import exact_reference

    reference = exact_reference(specification, shown)
    words = zip(specification.words, reference.law.words.tolist(), strict=True)
    return Posterior(
        shown.text,
        method,
        dict(sorted(words, key=lambda item: -item[1])),
        [
            dict(zip(specification.font.letters, row, strict=True))
            for row in reference.law.letters.tolist()
        ],
        reference.log_evidence,
        provenance("posterior", None, model=specification.describe()),
    )
