"""The Boltzmann machine's weights: MIA's, with a constant and an inhibition for each pool.

Every log probability is negative, so without the constants the best state has all units off. A
valid state has one unit on in each pool. It collects every constant once and no inhibition, so
neither changes the ratios between valid states.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from miasuite.models.display import Display
from miasuite.models.specification import Specification
from miasuite.network.variants.messages import terms_of, upward
from miasuite.support.arrays import Bools, Floats

_ROUNDS = 50


class Machine(NamedTuple):
    """A Boltzmann machine's weights, over T. Pool 0 is the words, and pool p + 1 position p.

    word_bias (word,) and letter_bias (position, letter) include the constants, and the second the
    clamped features too. letter_word is (position, letter, word), and inhibition (pool,).
    """

    word_bias: Floats
    letter_bias: Floats
    letter_word: Floats
    inhibition: Floats


def machine_of(
    specification: Specification, display: Display, constants: Floats | None = None
) -> Machine:
    """The machine for a display, with `constants` (pool,) on top of each pool's normalised biases.

    A pool's inhibition equals its constant, so a second unit comes on by its own support alone.
    """
    prior, letter_word, bottom_up = terms_of(specification, display)
    prior = prior - logsumexp(prior)
    bottom_up = bottom_up - logsumexp(bottom_up, axis=1, keepdims=True)
    if constants is None:
        constants = lifting_constants(prior, upward(letter_word, bottom_up))
    biases = prior + constants[0], bottom_up + constants[1:, None]
    return Machine(*biases, letter_word, np.maximum(constants, 0.0))


def lifting_constants(prior: Floats, sent_up: Floats) -> Floats:
    """Constants that leave each pool all off about 1 / (2 × pools) of the time.

    Larger ones make more states valid, but it is by way of empty pools that the machine moves.
    They are fitted one pool at a time, to the states with at most one unit on in any pool.
    """
    pools = len(sent_up) + 1
    constants, log_odds = np.zeros(pools), np.log(2 * pools - 1)
    # A last column stands for the word pool being off.
    sent_up = np.pad(sent_up, ((0, 0), (0, 1)))
    # The fit starts with every letter pool on. From the other side it crawls at low temperatures.
    either = sent_up.copy()
    for _ in range(_ROUNDS):
        before, letters = constants.copy(), either.sum(axis=0)
        constants[0] = log_odds + letters[-1] - logsumexp(prior + letters[:-1])
        words = np.append(prior + constants[0], 0.0)
        for p, sent in enumerate(sent_up):
            others = words + either.sum(axis=0) - either[p]
            constants[p + 1] = log_odds + logsumexp(others) - logsumexp(others + sent)
            either[p] = np.logaddexp(0, constants[p + 1] + sent)
        if np.allclose(constants, before, rtol=0, atol=0.01):
            break
    return constants


def goodness(machine: Machine, words: Bools, letters: Bools) -> Floats:
    """G / T = Σ_i<j a_i a_j w_ij + Σ_i a_i b_i, for any states (state, word) and (state, p, l)."""
    active = np.column_stack([words.sum(axis=1), letters.sum(axis=2)])
    return np.asarray(
        np.where(words, machine.word_bias, 0.0).sum(axis=1)
        + (letters * machine.letter_bias).sum(axis=(1, 2))
        + np.einsum("spl,plw,sw->s", letters, machine.letter_word, words)
        - active * (active - 1) / 2 @ machine.inhibition
    )
