"""Priors over words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from miasuite.models.arrays import Floats
from miasuite.models.errors import InputError
from miasuite.models.lexicon import Lexicon


@dataclass(frozen=True)
class Prior:
    """A named rule that gives each word of a lexicon an unnormalised log weight."""

    name: str
    log_weights: Callable[[Lexicon], Floats]


PriorLike = str | Prior


def as_prior(prior: PriorLike) -> Prior:
    if isinstance(prior, Prior):
        return prior
    if prior == "frequency":
        return Prior(prior, lambda lexicon: np.log(lexicon.counts))
    if prior == "uniform":
        return Prior(prior, lambda lexicon: np.zeros(len(lexicon.words)))
    raise InputError(f"unknown prior {prior!r}")
