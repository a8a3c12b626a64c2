"""An experiment's item: what is shown, what is asked, and the rule for each kind of response."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from miasuite.models.display import Display
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.support.arrays import Floats

WHOLE_WORD, UNKNOWN = -1, -1


@dataclass(frozen=True)
class Item:
    """One row of an experiment. Answers are indices into the word pool or the alphabet.

    position: the position asked about, from 0, or `WHOLE_WORD`.
    alternatives: the answers allowed, or none if all are.
    is_forced: whether the alternatives are a target and a foil, offered after the display.
    target: the answer that the row names as right, or `UNKNOWN`.
    right: the target or, where the row names none, what the display spells.
    repeat: how many earlier rows show the same. It keys the item's random stream, so that rows are
        independent, and adding other displays to a table changes no result.
    settings: the item's own in a sweep, as (name, value).
    """

    stimulus: Stimulus
    position: int = WHOLE_WORD
    alternatives: tuple[int, ...] = ()
    is_forced: bool = False
    context: str = ""
    target: int = field(default=UNKNOWN, compare=False)
    right: int = field(default=UNKNOWN, compare=False)
    repeat: int = field(default=0, compare=False)
    settings: tuple[tuple[str, Any], ...] = field(default=(), compare=False)

    @property
    def display(self) -> Display:
        """What is shown when the question is asked."""
        return self.stimulus.last

    @property
    def foil(self) -> int:
        return self.alternatives[1] if self.is_forced else UNKNOWN

    def labels(self, specification: Specification) -> Sequence[str]:
        """The name of each answer."""
        return specification.words if self.position == WHOLE_WORD else specification.font.letters

    def answers(self, specification: Specification) -> Sequence[int]:
        """The answers that are allowed."""
        return self.alternatives or range(len(self.labels(specification)))

    def perceived(self, words: Floats, letters: Floats) -> Floats:
        """The pool that is asked about, from `words` (..., word) and `letters` (..., position,
        letter)."""
        return words if self.position == WHOLE_WORD else letters[..., self.position, :]

    def weights(self, perceived: Floats) -> Floats:
        """The chance of each of `answers` up to a factor, from that of perceiving each unit.

        A report is one sample within the alternatives.
        """
        allowed = perceived[..., list(self.alternatives) or slice(None)]
        if not self.is_forced:
            return allowed
        right = forced_choice(allowed[..., 0], allowed[..., 1])
        return np.stack([right, 1 - right], axis=-1)


def forced_choice(target: Floats, foil: Floats) -> Floats:
    """p(the target is chosen), from the chances of perceiving it and the foil.

    The letter that is perceived is chosen, and half the guesses are right when it is neither.
    """
    return target + (1 - target - foil) / 2
