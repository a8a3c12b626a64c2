"""What quirks of the size that the answers show would do to a sum over trials.

Each answer's chance p is taken to be multiplied by a factor of its own, with mean 1 and variance τ,
and the chances renormalised. A word has one factor in every item. All cells estimate τ together, so
it is far steadier than the spread of a few items.
"""

from dataclasses import dataclass

import numpy as np

from miasuite.support.arrays import Floats, Ints

# Quirks count once the answers' overdispersion is so many standard errors above none.
_STANDARD_ERRORS = 2.0


@dataclass(frozen=True, eq=False)
class Quirks:
    """`answer` numbers each trial's answer in its cell, and the other arrays are by that number.

    Only answers that were given are known. So each stands for 1 / `seen` like it, where `seen` is
    its chance of being given at all (Horvitz and Thompson), and `expected` is its count if it is.
    """

    answer: Ints
    cell: Ints
    in_item: Ints
    word: Ints
    chance: Floats
    seen: Floats
    expected: Floats
    tau: float

    @classmethod
    def of(cls, item: Ints, cell: Ints, response: Ints, word: Ints, log_chance: Floats) -> "Quirks":
        """The arguments are by trial, as in `Clusters`."""
        answer = pairs(cell, response)
        _, first, count = np.unique(answer, return_index=True, return_counts=True)
        chance = (sum_by(answer, np.exp(log_chance)) / count).clip(1e-12, 1 - 1e-12)
        cell, word, trials = cell[first], word[first], np.bincount(cell)[cell[first]]
        rate = -trials * np.log1p(-chance)
        seen = -np.expm1(-rate)
        if tau := _overdispersion(cell, count, trials, chance, seen):
            # Quirks leave more answers unseen, as in a negative binomial.
            seen = -np.expm1(-np.log1p(tau * rate) / tau)
            tau = _overdispersion(cell, count, trials, chance, seen)
        in_item = pairs(pairs(item[first], word), response[first])
        return cls(answer, cell, in_item, word, chance, seen, trials * chance / seen, tau)

    def within_items(self, terms: Floats) -> float:
        """The variance that quirks add to the sum of `terms` (trial,), item by item."""
        pull = self.expected * self._centred(terms)
        return self.tau * float(np.sum(sum_by(self.in_item, pull) ** 2) - pull**2 @ (1 - self.seen))

    def across_items(self, terms: Floats) -> float:
        """The covariance between items that share words: from τ or, if that is more, from each
        word's own surplus over its expected reports."""
        centred = (self.word > 0) * self._centred(terms)

        def covariance(x: Floats) -> float:
            return float(np.sum(sum_by(self.word, x) ** 2) - np.sum(sum_by(self.in_item, x) ** 2))

        surplus = np.bincount(self.answer) - self.expected
        return max(self.tau * covariance(self.expected * centred), covariance(surplus * centred), 0)

    def bias(self, terms: Floats) -> float:
        """Quirks flatten the chances on average: p becomes p (1 + τ (Σp² − p)), to second order."""
        return -self.tau * float((self.expected * self.chance) @ self._centred(terms))

    def _centred(self, terms: Floats) -> Floats:
        """Each answer's term, less what is expected in its cell."""
        mean = sum_by(self.answer, terms) / np.bincount(self.answer)
        return mean - _mean_by(self.cell, mean, self.expected)


def _overdispersion(cell: Ints, count: Ints, trials: Ints, chance: Floats, seen: Floats) -> float:
    """τ by moments: quirks add τ e² (1 − 2p + Σp²) to the variance of a count whose mean is e.

    The weights are Pearson's, but bounded, so that two lapses on one word do not decide it.
    """
    mean = trials * chance
    weight, square = (trials > 1) / (1 + mean), mean**2 / seen
    beyond = weight @ (
        count * (count - 1) * trials / (trials - 1).clip(1) - 2 * count * mean + square
    )
    if beyond <= _STANDARD_ERRORS * np.sqrt(2 * weight**2 @ square):
        return 0.0
    room = np.maximum(1 - 2 * chance + _mean_by(cell, chance, chance / seen), (1 - chance) ** 2)
    return float(beyond / (weight @ (square * room)))


def pairs(first: Ints, second: Ints) -> Ints:
    """A number from 0 for each pair of codes that occurs."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def sum_by(codes: Ints, values: Floats) -> Floats:
    return np.bincount(codes, values).astype(float)


def _mean_by(codes: Ints, values: Floats, weights: Floats) -> Floats:
    """For each value, the weighted mean of those with its code."""
    return np.asarray((sum_by(codes, weights * values) / sum_by(codes, weights))[codes])
