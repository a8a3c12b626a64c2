"""Small worlds, and their answers by brute force in loops that share no code with miasuite."""

from itertools import product
from math import prod
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy import stats

from miasuite import Display, Font, Lexicon, Specification, reference

ROOT = Path(__file__).parents[1]
SMALL_FONT = Font(
    "small", tuple("ABCD"), ("x", "y", "z"), ((1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 1, 1))
)
# A right sampler fails a test at this level once in 100,000 seeds.
LEVEL = 1e-5


@st.composite
def small_problems(draw, lengths=(1, 3)):
    length = draw(st.integers(*lengths))
    spelling = st.text("ABCD", min_size=length, max_size=length)
    counts = draw(st.dictionaries(spelling, st.integers(1, 50), min_size=1, max_size=6))
    specification = Specification(
        Lexicon.from_counts(counts),
        font=SMALL_FONT,
        letter_reliability=draw(st.sampled_from([0.9, 0.6, 0.1])),
        feature_reliability=draw(st.sampled_from([0.8, 0.3])),
        nonword_probability=draw(st.sampled_from([0.0, 0.2])),
        temperature=draw(st.sampled_from([1.0, 0.5, 2.0])),
    )
    row = st.lists(st.sampled_from([-1, 0, 1]), min_size=3, max_size=3)
    values = draw(st.lists(row, min_size=length, max_size=length))
    return specification, Display.from_values(np.array(values), SMALL_FONT)


def feature_likelihood(spec, display, letters):
    c = spec.feature_reliability
    return prod(
        c if value == has else 1 - c
        for letter, values in zip(letters, display.values, strict=True)
        for value, has in zip(values, spec.font.patterns[letter], strict=True)
        if value != -1
    )


def path_table(spec, display):
    """Eq. 7 for every (word, letter string), and the strings in order."""
    alphabet, c = spec.font.letters, spec.letter_reliability
    strings = list(product(range(len(alphabet)), repeat=spec.length))
    known = (1 - spec.nonword_probability) / sum(spec.lexicon.counts)
    table = [
        [
            known
            * count
            * prod(
                c if alphabet[j] == own else (1 - c) / (len(alphabet) - 1)
                for j, own in zip(string, word, strict=True)
            )
            for string in strings
        ]
        for word, count in zip(spec.lexicon.words, spec.lexicon.counts, strict=True)
    ]
    if spec.nonword_probability:
        table.append([spec.nonword_probability / len(strings)] * len(strings))
    return np.array(table) * [feature_likelihood(spec, display, s) for s in strings], np.array(
        strings
    )


def joint_after(spec, display, cycles):
    """The Gibbs sampler's law over (word, letter string), by multiplying its matrices."""
    paths, strings = path_table(spec, display)
    paths = paths ** (1 / spec.temperature)
    letters = np.array([feature_likelihood(spec, display, s) for s in strings]) ** (
        1 / spec.temperature
    )
    letters /= letters.sum()
    for _ in range(cycles):
        words = (paths / paths.sum(axis=0)) @ letters
        joint = words[:, None] * paths / paths.sum(axis=1, keepdims=True)
        letters = joint.sum(axis=0)
    return joint


def state_counts(spec, draws):
    shape = (len(spec.words), *[len(spec.font.letters)] * spec.length)
    flat = np.ravel_multi_index((draws.words, *draws.letters.T), shape)
    return np.bincount(flat, minlength=prod(shape))


def fits(counts, probabilities):
    """Pearson's test, with the outcomes that expect under 10 pooled and tested as a binomial."""
    counts, probabilities = np.ravel(counts), np.ravel(probabilities)
    total, common = int(counts.sum()), probabilities * counts.sum() >= 10
    rare = stats.binomtest(int(counts[~common].sum()), total, min(probabilities[~common].sum(), 1))
    expected = probabilities[common] / probabilities[common].sum() * counts[common].sum()
    pearson = stats.chisquare(counts[common], expected).pvalue if common.sum() > 1 else 1
    return min(rare.pvalue, pearson) > LEVEL


def at_most(hits, repeats, rate):
    """Whether that many hits are consistent with a true rate of `rate` or less."""
    return stats.binom.sf(hits - 1, repeats, rate) > 1e-3


def problem_of(world, text):
    specification, stimulus = world.specified(text)
    return specification, stimulus.last


def exact_sampler(specification, display, draws, rng):
    return reference(specification, display).draw(draws, rng)
