"""The claim about the Boltzmann machine, on one small enough to list every state."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from miasuite.comparison.judge.verdict import INCONCLUSIVE, MATCH, judge
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.font import Font
from miasuite.models.lexicon import Lexicon
from miasuite.models.specification import Specification
from miasuite.network.variants import boltzmann
from miasuite.network.variants.boltzmann_weights import Machine, goodness, machine_of
from miasuite.studies.claims.claim import (
    EXACT,
    MCCLELLAND,
    Chart,
    Claim,
    ClaimCheck,
    ClaimTable,
    Series,
    Setting,
    at_most,
)
from miasuite.support.arrays import Floats, Ints

_CYCLES = 25


class ValidStates(NamedTuple):
    """The valid states with their log probabilities, and the probability of the all-off state."""

    words: Ints
    letters: Ints
    log_probability: Floats
    all_off: float


def small_model() -> Specification:
    font = Font(
        "three letters", tuple("ABC"), ("x", "y"), ((True, False), (False, True), (True, True))
    )
    lexicon = Lexicon.from_counts({"AB": 4, "BA": 3, "CA": 2, "CC": 1})
    return Specification(lexicon, font=font, letter_reliability=0.8, feature_reliability=0.8)


def valid_states(machine: Machine) -> ValidStates:
    """Enumerate all 2^units states, each with probability ∝ exp(G / T)."""
    length, alphabet, count = machine.letter_word.shape
    units = count + length * alphabet
    on = (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(bool)
    words, letters = on[:, :count], on[:, count:].reshape(-1, length, alphabet)
    log_p = log_softmax(goodness(machine, words, letters))
    valid = (words.sum(axis=1) == 1) & (letters.sum(axis=2) == 1).all(axis=1)
    return ValidStates(
        words[valid].argmax(axis=1),
        letters[valid].argmax(axis=2),
        log_p[valid],
        float(np.exp(log_p[0])),
    )


def boltzmann_ratios(setting: Setting) -> Claim:
    specification = small_model()
    display = specification.display("{1?}{?1}")
    target, rows = posterior_of(specification, display), []
    for constant in (0.0, 2.0, 4.0, 8.0):
        found = valid_states(machine_of(specification, display, np.full(3, constant)))
        exact = target.log_probability(found.words, found.letters)
        valid = float(np.exp(found.log_probability).sum())
        rows.append([constant, found.all_off, valid, float(np.ptp(found.log_probability - exact))])
    rng = setting.rng("boltzmann")
    draws = boltzmann.sample(
        specification, display, setting.trials, rng, cycles=_CYCLES, threads=setting.threads
    )
    words, letters = draws.joint()
    seen = [
        np.mean((words == w) & (letters == x).all(axis=1))
        for w, x in zip(found.words, found.letters, strict=True)
    ]
    judged, posterior = judge(target.law, draws, setting.tolerance, rng), np.exp(exact)
    ends = posterior.min(), posterior.max()
    return Claim(
        "The Boltzmann machine keeps the posterior's ratios",
        f"{MCCLELLAND}, on relaxing the model's assumptions",
        "Let the units be binary, inhibit each other within pools, and be updated at random. With "
        "MIA's weights, the states with one unit on in every pool still occur in the ratios of "
        "their posteriors.",
        "We listed all 1,024 states of a machine with four words and two pools of three letters, "
        f"and then ran it for {setting.trials:,} valid states. Log probabilities are negative, so "
        "we add a constant to each pool's biases to bring its units on. On a full lexicon the "
        "machine can be slow to mix: see its row in the table of networks.",
        [
            at_most(
                "by enumeration, the largest error in a log ratio",
                max(row[3] for row in rows),
                EXACT,
            ),
            ClaimCheck(
                f"by sampling, it matches: KL's 99% upper bound is under {setting.tolerance:.3g}, "
                "the chains mixed and no guard objects",
                judged.kl.upper,
                judged.verdict == MATCH,
                judged.verdict != INCONCLUSIVE,
            ),
        ],
        [
            ClaimTable(
                "The constant decides how often the state is valid, and leaves the ratios alone.",
                ["constant", "p(all off)", "p(valid)", "error in log ratios"],
                rows,
            )
        ],
        [
            Chart(
                f"The {len(seen)} valid states, as shares of the valid states sampled.",
                "posterior",
                "share of samples",
                [Series("state", posterior, seen, "dots"), Series("equal", ends, ends, "dashed")],
                log="xy",
            )
        ],
    )
