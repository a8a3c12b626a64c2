"""Detailed balance of the network's updates, by enumerating every state of a small model."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import numpy as np

from miasuite.models.exact.word_posterior import WordPosterior, posterior_of
from miasuite.models.font import Font
from miasuite.models.lexicon import Lexicon
from miasuite.models.priors import as_prior
from miasuite.models.specification import Specification
from miasuite.network.mia import letter_probabilities, word_probabilities
from miasuite.network.weights import Network
from miasuite.support.arrays import Floats

# Flows are sums of at most 81 products of probabilities, so rounding stays far below this.
ROUNDING = 1e-12

_FONT = Font("small", tuple("ABC"), ("x", "y"), ((True, False), (False, True), (True, True)))
_LEXICON = Lexicon.from_counts({"AB": 5, "CB": 2, "CA": 1}, "small")
_DISPLAY = "[AC]_"


@dataclass(frozen=True)
class Balance:
    """How far an update, with the transition matrix P, is from keeping the posterior π.

    imbalance: the largest |π_i P_ij − π_j P_ji|. drift: the largest |(πP)_j − π_j|.
    """

    update: str
    imbalance: float
    drift: float
    passed: bool


def small_posterior(like: Specification) -> WordPosterior:
    """A model of three words and two positions, with the reliabilities of `like`."""
    small = replace(like, lexicon=_LEXICON, font=_FONT, prior=as_prior("frequency"))
    return posterior_of(small, _DISPLAY)


def detailed_balance(reference: WordPosterior, network: Network) -> list[Balance]:
    """The balance of each pool's update, and of a cycle, which need only keep the posterior."""
    length, alphabet, pool = network.letter_word.shape
    states = np.array(list(product(range(pool), *[range(alphabet)] * length)))
    words, letters = states[:, 0], states[:, 1:]
    posterior = np.exp(reference.log_probability(words, letters))
    agree = states[:, None, :] == states[None, :, :]

    def transitions(column: int, probabilities: Floats) -> Floats:
        others_stay = np.delete(agree, column, axis=2).all(axis=2)
        return np.asarray(probabilities[:, states[:, column]] * others_stay)

    given_word = letter_probabilities(network, network.bottom_up(reference.display.values), words)
    updates = {"word pool": transitions(0, word_probabilities(network, letters))}
    for p in range(length):
        updates[f"letter pool {p + 1}"] = transitions(p + 1, given_word[:, p])
    cycle = reduce(np.matmul, updates.values())

    rows = []
    for name, matrix in {**updates, "whole cycle": cycle}.items():
        flow = posterior[:, None] * matrix
        imbalance = float(np.abs(flow - flow.T).max())
        drift = float(np.abs(flow.sum(axis=0) - posterior).max())
        worst = drift if matrix is cycle else max(drift, imbalance)
        rows.append(Balance(name, imbalance, drift, worst < ROUNDING))
    return rows
