"""The deterministic networks, whose real-valued pools send each other messages.

`unidirectional` and `pearl` are exact; `continuous` and `double_counting` are not. All is in logs,
with the weights divided by T.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from miasuite.models.display import Display
from miasuite.models.specification import Specification
from miasuite.network.units import softmax
from miasuite.network.variants.marginals import Marginals
from miasuite.network.weights import Network
from miasuite.support.arrays import Floats
from miasuite.support.progress import progress


class Terms(NamedTuple):
    """The logs of the three factors of Eq. 7, each divided by the temperature.

    prior (word,), letter_word (position, letter, word) and bottom_up (position, letter).
    """

    prior: Floats
    letter_word: Floats
    bottom_up: Floats


def terms_of(specification: Specification, display: Display) -> Terms:
    network = Network.from_specification(specification)
    parts = (network.word_bias, network.letter_word, network.bottom_up(display.values))
    return Terms(*(part / network.temperature for part in parts))


def upward(letter_word: Floats, letters: Floats) -> Floats:
    """log r_ip = log Σ_j p(l_jp | w_i) x_jp, from log x (..., letter) to (..., word)."""
    return np.asarray(logsumexp(letter_word + letters[..., None], axis=-2))


def downward(letter_word: Floats, words: Floats) -> Floats:
    """log p(l_jp | c) = log Σ_i p(l_jp | w_i) S_i, from log S (..., word) to (..., letter)."""
    return np.asarray(logsumexp(letter_word + words[..., None, :], axis=-1))


def normalised(net_input: Floats) -> Floats:
    """The log of the softmax along the last axis."""
    return np.asarray(net_input - logsumexp(net_input, axis=-1, keepdims=True))


def word_support(terms: Terms, without: int | None = None) -> Floats:
    """Step 2: log S_i/p, each word's support from every position but `without`."""
    support = terms.prior
    for position, letters in enumerate(terms.bottom_up):
        if position != without:
            support = support + upward(terms.letter_word[position], letters)
    return support


def letter_posterior(terms: Terms, position: int) -> Floats:
    """Steps 3-4 (Eq. 8): the context sets the prior, and the position's features meet it last."""
    context = downward(terms.letter_word[position], word_support(terms, without=position))
    return normalised(terms.bottom_up[position] + context)


def unidirectional(specification: Specification, display: Display) -> Marginals:
    """The unidirectional procedure (Figure 7A): no pool hears back from one that it has spoken to.

    Its marginals are exact, at the price of a pass of its own for each pool.
    """
    terms = terms_of(specification, display)
    support = word_support(terms)
    letters = [letter_posterior(terms, position) for position in range(display.length)]
    return Marginals(normalised(support), np.array(letters), float(logsumexp(support)))


def pearl(specification: Specification, display: Display) -> Marginals:
    """Pearl's interactive procedure (Figure 7B): one pass up and one down, for all pools at once.

    Its marginals are exact: S_i = p(w_i) Π_p r_ip goes up, and S_i / r_ip comes down to position p.
    """
    prior, letter_word, bottom_up = terms_of(specification, display)
    sent_up = upward(letter_word, bottom_up)
    support = prior + sent_up.sum(axis=0)
    context = downward(letter_word, support - sent_up)
    return Marginals(
        normalised(support), normalised(bottom_up + context), float(logsumexp(support))
    )


def continuous(specification: Specification, display: Display) -> Marginals:
    """MIA's own weights with continuous softmax activations, and one-way flow as in Figure 7A.

    A unit's net input is Σ a·log p, where the exact procedure needs log Σ a·p. The first is never
    the larger (Jensen's inequality), and they agree only if the sending pool has a single unit on,
    or its active units all give the receiver the same p.
    """
    prior, letter_word, bottom_up = terms_of(specification, display)
    sent_up = np.einsum("pl,plw->pw", softmax(bottom_up), letter_word)
    net_input = prior + sent_up.sum(axis=0)
    context = np.einsum("pw,plw->pl", softmax(net_input - sent_up), letter_word)
    return Marginals(normalised(net_input), normalised(bottom_up + context))


def double_counting(specification: Specification, display: Display, *, cycles: int) -> Marginals:
    """The interactive network that does not divide its own message back out.

    A letter's evidence returns to it. One cycle is Pearl's procedure without the division: right
    words and wrong letters. Later cycles send those letters up, and spoil the words too.
    """
    prior, letter_word, bottom_up = terms_of(specification, display)
    words, letters = normalised(prior), normalised(bottom_up)
    with progress("Double counting", cycles) as advance:
        for _ in range(cycles):
            words = normalised(prior + upward(letter_word, letters).sum(axis=0))
            letters = normalised(bottom_up + downward(letter_word, words))
            advance(1)
    return Marginals(words, letters)
