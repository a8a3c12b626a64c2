"""How one display's posterior moves with the exponent A of the prior count^A."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import logsumexp

from miasuite.models.display import Display
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.priors import as_prior, log_probabilities
from miasuite.models.specification import Specification
from miasuite.support.arrays import Bools, Floats

EXPONENTS = np.linspace(0, 2, 41)
_CURVES = 5
# Log probabilities this close are a tie, and a flip's exponent is found this precisely.
_TIE, _PRECISION = 1e-9, 1e-6


@dataclass(frozen=True)
class Flip:
    exponent: float
    before: str
    after: str


@dataclass(frozen=True)
class Sensitivity:
    """At each exponent: the probabilities of the likeliest words, and the log evidence."""

    exponents: list[float]
    words: dict[str, list[float]]
    log_evidence: list[float]
    flips: list[Flip]


def best_words(log_words: Floats) -> Bools:
    """Along the last axis, the words that tie for the highest probability."""
    return np.asarray(log_words >= log_words.max(axis=-1, keepdims=True) - _TIE)


def sensitivity(specification: Specification, display: Display) -> Sensitivity:
    """The likelihood is the same under every prior, so one reference serves all exponents."""
    uniform = replace(specification, prior=as_prior("uniform"))
    reference = posterior_of(uniform, display)
    log_counts = np.log(uniform.lexicon.counts)

    def log_support(exponent: float) -> Floats:
        change = log_probabilities(exponent * log_counts) + np.log(len(log_counts))
        change = np.append(change, [0.0] * uniform.has_nonword)
        support = reference.log_words + reference.log_evidence
        return np.asarray(support + change / uniform.temperature)

    def best(exponent: float) -> str:
        return uniform.words[best_words(log_support(exponent)).argmax()]

    support = np.array([log_support(exponent) for exponent in EXPONENTS])
    log_evidence = logsumexp(support, axis=1)
    posteriors = np.exp(support - log_evidence[:, None])
    likeliest = np.argsort(-posteriors.max(axis=0), kind="stable")[:_CURVES]
    # Just above 0, so that the breaking of a tie is not called a flip.
    edges = np.maximum(EXPONENTS, _PRECISION).tolist()
    return Sensitivity(
        EXPONENTS.round(6).tolist(),
        {uniform.words[word]: posteriors[:, word].tolist() for word in likeliest},
        log_evidence.tolist(),
        [flip for low, high in pairwise(edges) for flip in _flips(best, low, high)],
    )


def _flips(best: Callable[[float], str], low: float, high: float) -> list[Flip]:
    before, after, middle = best(low), best(high), (low + high) / 2
    if before == after:
        return []
    if high - low < _PRECISION:
        return [Flip(middle, before, after)]
    return _flips(best, low, middle) + _flips(best, middle, high)
