"""What an item's trials add up to, for the exact observer and for the network alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.variants.marginals import Marginals
from miasuite.studies.design.items import UNKNOWN, WHOLE_WORD, Item, forced_choice
from miasuite.support.arrays import Floats

# A tally has a column for each unit of the word pool, and then these.
TARGET, FOIL, ACCURACY = -3, -2, -1
# The pool's last unit, in a model that has the non-word.
NONWORD = -4


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums of scores and of their squares over `trials` trials, each of shape (word + 3,).

    A trial scores a probability for the exact observer, and 0 or 1 for a network that draws.
    """

    trials: int
    sums: Floats
    squares: Floats

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.trials + other.trials, self.sums + other.sums, self.squares + other.squares
        )

    @property
    def best_word(self) -> int:
        return int(self.sums[:TARGET].argmax())

    def mean(self, column: int) -> float:
        return float(self.sums[column] / self.trials)

    def error(self, column: int) -> float | None:
        """The Monte Carlo standard error of `mean`."""
        if self.trials < 2:
            return None
        spread = max(0.0, self.squares[column] / self.trials - self.mean(column) ** 2)
        return float(np.sqrt(spread / (self.trials - 1)))


def total(tallies: Iterable[Tally]) -> Tally:
    return reduce(add, tallies)


def tally_posteriors(item: Item, words: Floats, letters: Floats) -> Tally:
    """From posteriors: `words` (view, word) and `letters` (view, position, letter)."""
    perceived = item.perceived(words, letters)
    target, foil = (perceived[:, each] * (each != UNKNOWN) for each in (item.target, item.foil))
    return _tally(words.sum(axis=0), np.square(words).sum(axis=0), target, foil)


def tally_responses(item: Item, draws: Draws | Marginals, specification: Specification) -> Tally:
    """From a sampler's active units, or its probabilities. A Markov chain's draws depend on each
    other, so it is one trial."""
    pool = len(specification.words)
    if isinstance(draws, Marginals):
        by_position = draws.letters.reshape(-1, *draws.letters.shape[-2:])
        return tally_posteriors(item, draws.words.reshape(-1, pool), by_position)
    words, letters = draws.responses()
    active = words if item.position == WHOLE_WORD else letters[:, item.position]
    target, foil = (1.0 * (active == each) for each in (item.target, item.foil))
    if draws.chain_lengths is None:
        counts = np.bincount(words, minlength=pool).astype(np.float64)
        return _tally(counts, counts, target, foil)
    lengths = np.array(draws.chain_lengths)
    starts = lengths.cumsum() - lengths
    sums, squares = np.zeros(pool), np.zeros(pool)
    for chain in np.split(words, starts[1:]):
        shares = np.bincount(chain, minlength=pool) / len(chain)
        sums, squares = sums + shares, squares + shares**2
    target, foil = (np.add.reduceat(each, starts) / lengths for each in (target, foil))
    return _tally(sums, squares, target, foil)


def _tally(word_sums: Floats, word_squares: Floats, target: Floats, foil: Floats) -> Tally:
    scores = np.stack([target, foil, forced_choice(target, foil)])
    return Tally(
        len(target),
        np.concatenate([word_sums, scores.sum(axis=1)]),
        np.concatenate([word_squares, np.square(scores).sum(axis=1)]),
    )
