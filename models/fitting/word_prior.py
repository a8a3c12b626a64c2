"""A candidate's prior over the word pool, at any values of its parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import log_softmax

from miasuite.models.candidates import Candidate
from miasuite.models.specification import Specification
from miasuite.support.arrays import Floats, log


def beta(covariate: str) -> str:
    """The name of a covariate's coefficient."""
    return f"beta[{covariate}]"


class WordPrior:
    """p(w) ∝ exp(exponent · log prior(w) + Σ beta · covariate(w)), for the words of one length.

    In a context it is (1 − context_weight) p(w) + context_weight · the context's share for w.
    `predictors` holds what each coefficient multiplies, shape (word,).
    """

    def __init__(self, specification: Specification, candidate: Candidate) -> None:
        self.specification, self.contexts = specification, candidate.contexts
        lexicon = specification.lexicon
        weights = candidate.prior.log_weights(lexicon)
        self.log_allowed = log(weights > -np.inf)
        self.predictors = {"exponent": np.where(weights > -np.inf, weights, weights.max())}
        for name, values in candidate.covariates.items():
            self.predictors[beta(name)] = np.array([values[word] for word in lexicon.words])

    def log_prior(self, point: Mapping[str, Any], context: str = "") -> Floats:
        """Shape (unit of the word pool, point), from parameters that are numbers or (point,)."""
        terms = [np.outer(values, point[name]) for name, values in self.predictors.items()]
        known = log_softmax(sum(terms, self.log_allowed[:, None]), axis=0)
        if context and self.contexts:
            share, listed = point["context_weight"], self.contexts[context]
            expected = np.array([listed.get(w, 0.0) for w in self.specification.lexicon.words])
            known = log((1 - share) * np.exp(known) + np.outer(expected / expected.sum(), share))
        if other := self.specification.nonword_probability:
            known = np.vstack([known + np.log1p(-other), np.full(known.shape[1], np.log(other))])
        return np.asarray(known)
