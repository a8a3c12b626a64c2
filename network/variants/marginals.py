"""What a deterministic network gives: a probability for each unit, pool by pool."""

from dataclasses import dataclass

import numpy as np

from miasuite.models.draws import Draws
from miasuite.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Marginals:
    """Log probabilities of words (word,) and letters (position, letter); the evidence if exact."""

    log_words: Floats
    log_letters: Floats
    log_evidence: float | None = None

    @property
    def words(self) -> Floats:
        return np.exp(self.log_words)

    @property
    def letters(self) -> Floats:
        return np.exp(self.log_letters)

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        """Choose in each pool apart. As in Figure 8, the word may not fit the letters."""
        words, *letters = (
            rng.choice(len(pool), count, p=pool / pool.sum())
            for pool in (self.words, *self.letters)
        )
        return Draws(words, np.stack(letters, axis=1))
