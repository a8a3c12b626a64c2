"""The PyMC model with the word and the letters summed out, in plain PyTensor."""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from miasuite.models.display import Display
from miasuite.models.noise import feature_noise, letter_noise
from miasuite.models.specification import Specification


class SummedOut(NamedTuple):
    """Tensors: log p(observed features), p(w | features) and p(l_p | features)."""

    log_evidence: Any
    words: Any
    letters: Any


def summed_out_model(specification: Specification, display: str | Display) -> Any:
    """A `pm.Model` with no discrete unknown, whose log probability is the display's log evidence.

    The deterministics `word_posterior` and `letter_posterior` hold the marginals. As in the
    explicit model, `values` and `observed` hold the display, and there is no temperature.
    """
    shown = specification.display(display)
    numbers = (
        specification.log_prior,
        specification.letter_reliability,
        specification.feature_reliability,
    )
    coords = {
        "word": specification.words,
        "position": np.arange(1, specification.length + 1),
        "letter": specification.font.letters,
        "feature": specification.font.features,
    }

    def log_evidence(values: Any, observed: Any) -> Any:
        return summed_out(specification, values, observed, *numbers).log_evidence

    with pm.Model(coords=coords) as model:
        dims = ("position", "feature")
        values = pm.Data("values", shown.present.astype(int), dims=dims)
        observed = pm.Data("observed", shown.observed.astype(int), dims=dims)
        pm.CustomDist(
            "features",
            observed,
            logp=log_evidence,
            signature="(p,f)->(p,f)",
            dtype="int64",
            observed=values,
            dims=dims,
        )
        marginals = summed_out(specification, values, observed, *numbers)
        pm.Deterministic("word_posterior", marginals.words, dims="word")
        pm.Deterministic("letter_posterior", marginals.letters, dims=("position", "letter"))
    return model


def summed_out(
    specification: Specification,
    values: Any,
    observed: Any,
    log_prior: Any,
    c_letter: Any,
    c_feature: Any,
    temperature: float = 1.0,
) -> SummedOut:
    """Σ_w p(w) Π_p Σ_l p(l | w) Π_d p(f_dp | l), which is Eq. 7 summed over all paths.

    `values` and `observed` are 0 or 1, of shape (..., position, feature). The prior and the
    reliabilities may be tensors.
    """
    c_letter, c_feature = (pt.as_tensor(c, dtype="float64") for c in (c_letter, c_feature))
    alphabet, rows = len(specification.font.letters), specification.spelling_rows
    positions = np.arange(specification.length)

    agrees = pt.eq(values[..., None, :], specification.font.matrix.astype(int))
    bottom_up = (observed[..., None, :] * pt.log(feature_noise(c_feature, agrees))).sum(-1)
    log_letter = pt.log(letter_noise(c_letter, alphabet))

    paths = (log_letter + bottom_up[..., None, :]) / temperature
    support = _log_sum(paths)
    log_word = log_prior / temperature + support[..., positions, rows].sum(axis=-1)
    log_evidence = _log_sum(log_word)
    words = pt.exp(log_word - log_evidence[..., None])
    own_letters = pt.tensordot(words, np.eye(alphabet + 1)[rows], axes=1)
    letters = (own_letters[..., None] * pt.exp(paths - support[..., None])).sum(axis=-2)
    return SummedOut(log_evidence, words, letters)


def _log_sum(terms: Any) -> Any:
    """log Σ exp along the last axis, stable whether or not PyTensor rewrites the graph."""
    peak = terms.max(axis=-1)
    return peak + pt.log(pt.exp(terms - peak[..., None]).sum(axis=-1))
