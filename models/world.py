"""From a user's options to a specification at any word length."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from miasuite.models.display import Display
from miasuite.models.errors import InputError
from miasuite.models.font import RUMELHART_SIPLE, Font, fold_case
from miasuite.models.lexicon import BUILT_IN, ENGLISH, Lexicon, built_in_counts
from miasuite.models.limits import DEFAULT_RELIABILITY
from miasuite.models.output import FilePath
from miasuite.models.priors import PriorLike, as_prior
from miasuite.models.specification import Specification, check_parameters


class WorldOptions(TypedDict, total=False):
    """The model's options other than the prior, for calls that compare several priors."""

    lexicon: Any
    word_column: str | None
    frequency_column: str | None
    sheet: str | None
    fold_accents: bool
    top: int | None
    font: FilePath | Font | None
    letter_reliability: float
    feature_reliability: float
    nonword_probability: float
    temperature: float


class ModelOptions(WorldOptions, total=False):
    """The keyword arguments that describe the model in every public call. See `World`."""

    prior: PriorLike


@dataclass(frozen=True, eq=False)
class World:
    """The model before a display has set the word length. Each file is read once.

    `lexicon` is None or the name of a built-in lexicon, a file, a DataFrame, a mapping from word
    to count, or a `Lexicon`.
    """

    lexicon: Any = None
    word_column: str | None = None
    frequency_column: str | None = None
    sheet: str | None = None
    fold_accents: bool = False
    top: int | None = None
    font: FilePath | Font | None = None
    prior: PriorLike = "frequency"
    letter_reliability: float = DEFAULT_RELIABILITY
    feature_reliability: float = DEFAULT_RELIABILITY
    nonword_probability: float = 0.0
    temperature: float = 1.0
    _specifications: dict[int, Specification] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        check_parameters(
            self.letter_reliability,
            self.feature_reliability,
            self.nonword_probability,
            self.temperature,
        )

    @cached_property
    def loaded_font(self) -> Font:
        return self.font if isinstance(self.font, Font) else RUMELHART_SIPLE

    def lexicon_at(self, length: int) -> Lexicon:
        """The words of this length."""
        source = ENGLISH if self.lexicon is None else self.lexicon
        counts: Mapping[str, float]
        if isinstance(source, Lexicon):
            name, counts = source.name, dict(zip(source.words, source.counts, strict=True))
        elif isinstance(source, Mapping):
            name, counts = "custom", source
        elif source in BUILT_IN:
            name, counts = source, built_in_counts(source)
        else:
            if not Path(source).is_file():
                raise InputError(f"{source}: no such file")
            rows = csv.DictReader(Path(source).read_text().splitlines())
            name, counts = Path(source).name, {r["word"]: float(r["count"]) for r in rows}
        kept = {fold_case(word): count for word, count in counts.items() if len(word) == length}
        if not kept:
            raise InputError(f"lexicon {name} has no words of {length} letters")
        return Lexicon.from_counts(kept, name)

    def specification(self, length: int) -> Specification:
        if length not in self._specifications:
            self._specifications[length] = Specification(
                self.lexicon_at(length),
                as_prior(self.prior),
                self.loaded_font,
                self.letter_reliability,
                self.feature_reliability,
                self.nonword_probability,
                self.temperature,
            )
        return self._specifications[length]

    def problem(self, display: str | Display) -> tuple[Specification, Display]:
        """A parsed display, with the specification at its length."""
        if not isinstance(display, Display):
            display = Display.parse(display, self.loaded_font)
        specification = self.specification(display.length)
        return specification, specification.display(display)
