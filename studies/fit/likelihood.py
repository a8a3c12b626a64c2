"""The log likelihood of each trial, and its gradient, with words and letters summed out."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from miasuite.models.display import ABSENT, PRESENT, UNOBSERVED
from miasuite.models.fitting.inputs import TrialBlock
from miasuite.models.font import Font
from miasuite.models.noise import other_letter
from miasuite.models.priors import Prior, log_probabilities
from miasuite.models.specification import Specification
from miasuite.studies.design.items import WHOLE_WORD
from miasuite.studies.design.world import World
from miasuite.studies.fit.sums import Paths, Rates, in_lanes, tree_of, word_sums
from miasuite.studies.fit.trials import Trials
from miasuite.support.arrays import Floats, Ints, log
from miasuite.support.compiled import compiled

_ANY_LETTER = -1
# Trials summed at once. The tables of many more leave the cache, and each trial then costs more.
_PART = 512


class Likelihood:
    """An experiment under the family of priors p(w) ∝ prior(w)^exponent."""

    def __init__(self, experiment: Trials, world: World, prior: Prior) -> None:
        self.count = len(experiment.rows)
        self.blocks: list[BlockLikelihood] = []
        for block in experiment.blocks:
            pool = WordPool(replace(world.specification(block.length), prior=prior))
            self.blocks += [BlockLikelihood(part, pool) for part in _parts(block)]

    def __call__(self, parameters: Floats) -> Floats:
        """Each trial's log likelihood, then its derivatives by `PARAMETERS`; shape (trial, 5).

        Values that describe no model get a likelihood of 0."""
        result = np.zeros((self.count, 5))
        exponent, c_letter, c_feature, lapse = parameters.tolist()
        if not (0 < c_letter < 1 and 0 < c_feature < 1 and 0 <= lapse <= 1):
            result[:, 0] = -np.inf
            return result
        with np.errstate(all="ignore"):  # NUTS tries wild values while it tunes, and rejects them
            for part in self.blocks:
                result[part.block.trials] = part(exponent, c_letter, c_feature, lapse)
        return result


def _parts(block: TrialBlock) -> Iterator[TrialBlock]:
    """The block in parts. Equal displays stay together, since a part sums them only once."""
    kinds = np.unique(block.values.reshape(len(block.trials), -1), axis=0, return_inverse=True)[1]
    for rows in np.array_split(np.argsort(kinds.ravel()), math.ceil(len(kinds) / _PART)):
        responses = None if block.responses is None else block.responses[rows]
        yield TrialBlock(block.trials[rows], block.values[rows], block.positions[rows], responses)


class WordPool:
    """The units of the word pool, also as the tree that `word_sums` needs."""

    def __init__(self, specification: Specification) -> None:
        self.specification, self.power = specification, 1 / specification.temperature
        known = specification.log_prior[: len(specification.spellings)]
        self.log_allowed = log(known > -np.inf)
        self.base = np.where(known > -np.inf, known, 0.0)
        self.spellings = specification.spelling_rows.copy()
        self.tree = tree_of(self.spellings)

    def log_weights(self, exponent: float) -> tuple[Floats, Floats]:
        """log p(w) / T for each unit in the word pool, and its derivative by the exponent."""
        known = log_probabilities(exponent * self.base + self.log_allowed)
        slope = self.base - (np.exp(known) * self.base).sum()
        if other := self.specification.nonword_probability:
            known, slope = np.append(known + np.log1p(-other), np.log(other)), np.append(slope, 0.0)
        return self.power * known, self.power * slope


class BlockLikelihood:
    """Some trials of one word length. What does not depend on the parameters is worked out once.

    p(letter at a position | display) is a ratio of two sums over words: one in which that position
    is held to the letter, and one in which it is free. So a letter report adds a second display.
    """

    def __init__(self, block: TrialBlock, pool: WordPool) -> None:
        self.block, self.pool = block, pool
        self.specification, self.spellings = pool.specification, pool.spellings
        self.word_trials = np.flatnonzero(block.positions == WHOLE_WORD)
        self.letter_trials = letter_trials = np.flatnonzero(block.positions != WHOLE_WORD)

        count, length, features = block.values.shape
        values = np.concatenate([block.values, block.values[letter_trials]])
        only = np.full((len(values), length, 1), _ANY_LETTER, dtype=np.int16)
        if block.responses is not None:
            held = np.arange(count, len(values))
            only[held, block.positions[letter_trials], 0] = block.responses[letter_trials]
        everything = np.concatenate([values, only], axis=-1).reshape(len(values), -1)
        distinct, which = np.unique(everything, axis=0, return_inverse=True)
        values, only = np.split(distinct.reshape(-1, length, features + 1), [features], axis=-1)
        self.which = which.reshape(-1)
        self.disagreeing = disagreements(values, self.specification.font).astype(np.int16)
        allowed = (only == _ANY_LETTER) | (only == np.arange(self.disagreeing.shape[-1]))
        self.shown = in_lanes(self.disagreeing, allowed, (values != UNOBSERVED).sum(axis=-1))

        asked = self.word_trials[np.argsort(self.which[self.word_trials])]
        self.asked = asked[:0] if block.responses is None else asked
        words = self.asked if block.responses is None else block.responses[asked]
        self.paths = Paths(self.which[self.asked], words.astype(np.int64))

    def __call__(self, exponent: float, c_letter: float, c_feature: float, lapse: float) -> Floats:
        """Each trial's log likelihood and its derivatives, as in `Likelihood`."""
        count, pool, rates = len(self.block.trials), self.pool, self.rates(c_letter, c_feature)
        totals, terms = word_sums(
            self.shown, rates, pool.tree, pool.spellings, *pool.log_weights(exponent), self.paths
        )
        evidence = totals.take(self.which, axis=0)
        if self.block.responses is None:
            return np.column_stack([evidence, np.zeros(count)])
        joint = np.empty((count, 4))
        joint[self.letter_trials], joint[self.asked] = evidence[count:], terms
        return with_lapse(joint - evidence[:count], lapse, self.guess)

    @cached_property
    def guess(self) -> Floats:
        """The chance of each trial's response on a lapse, when all responses are equally likely."""
        pool, alphabet = len(self.spellings), len(self.specification.font.letters)
        return np.where(self.block.positions == WHOLE_WORD, 1 / pool, 1 / alphabet)

    def rates(self, c_letter: float, c_feature: float) -> Rates:
        other = other_letter(c_letter, len(self.specification.font.letters))
        return Rates(c_letter, other, c_feature, self.pool.power)


@compiled()
def with_lapse(log_posterior: Floats, lapse: float, guess: Floats) -> Floats:
    """p(response) = (1 − lapse) p(response | display) + lapse · guess, with its derivatives."""
    result = np.empty((len(guess), 5))
    for trial in range(len(guess)):
        posterior = np.exp(log_posterior[trial, 0])
        total = (1 - lapse) * posterior + lapse * guess[trial]
        result[trial, 0] = np.log(total)
        for part in range(1, 4):
            result[trial, part] = log_posterior[trial, part] * ((1 - lapse) * posterior / total)
        result[trial, 4] = (guess[trial] - posterior) / total
    return result


def disagreements(values: Ints, font: Font) -> Ints:
    """How many observed features are not each letter's: (..., feature) to (..., letter)."""
    has = font.matrix.T.astype(np.int64)
    return np.asarray((values == ABSENT) @ has + (values == PRESENT) @ (1 - has))
