"""What all the claims share: the size of their simulations, and the yardsticks for them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from miasuite.models.lexicon import ENGLISH
from miasuite.models.specification import Specification
from miasuite.studies.claims.claim import Check, at_most
from miasuite.studies.design.world import World
from miasuite.support.arrays import Floats, Ints
from miasuite.support.limits import DEFAULT_TOLERANCE, DEFAULT_TRIALS
from miasuite.support.seeds import generator

# A frequency this many standard errors from its expectation comes once in 150,000 by chance.
STANDARD_ERRORS = 4.5
EXACT = 1e-10
# A gap in probability that is plainly more than rounding, and large enough to matter.
DISTORTION = 0.01
AMBIGUOUS = "[FH][EO]A[RT]"


@dataclass(frozen=True)
class Setting:
    trials: int
    seed: int
    threads: int | None = None

    def rng(self, *purpose: str | int) -> np.random.Generator:
        return generator(self.seed, "reproduce", *purpose)

    @property
    def tolerance(self) -> float:
        """The usual tolerance at the usual trials, and as fine as the trials allow otherwise."""
        return DEFAULT_TOLERANCE * DEFAULT_TRIALS / self.trials


@lru_cache(maxsize=4)
def english(temperature: float = 1.0) -> Specification:
    return World(ENGLISH, temperature=temperature).specification(4)


def shares(choices: Ints, options: int) -> Floats:
    return np.asarray(np.bincount(choices, minlength=options) / len(choices))


def standard_error(share: Floats | float, trials: int) -> Floats:
    """Of a frequency. The extra 1 / trials allows for counts too small to be Gaussian."""
    return np.asarray(np.sqrt(share * (1 - share) / trials) + 1 / trials)


def within_error(what: str, found: Floats | float, expected: Floats | float, trials: int) -> Check:
    errors = np.abs(np.asarray(found) - expected) / standard_error(expected, trials)
    return at_most(f"{what}, in standard errors,", float(errors.max()), STANDARD_ERRORS)
