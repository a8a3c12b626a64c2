"""The declarative PyMC model, which is the ground truth: word → letters → features (Eq. 7)."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from miasuite.models.display import Display
from miasuite.models.noise import feature_noise, letter_noise
from miasuite.models.specification import Specification
from miasuite.support.arrays import Floats

# An unobserved feature is a coin flip whatever the letter, so it favours no letter.
UNOBSERVED_PROBABILITY = 0.5


def pymc_model(specification: Specification, display: str | Display | None = None) -> Any:
    """The `pm.Model` of Eq. 7: p(w) Π_p p(l_p | w) Π_d p(f_dp | l_p).

    Without a display the features are free, so the model can be simulated from. With one they
    are observed, through the data arrays `values` and `observed`. The model has no temperature.
    """
    coords = {
        "position": np.arange(1, specification.length + 1),
        "feature": specification.font.features,
    }
    with pm.Model(coords=coords) as model:
        spelling = pt.constant(specification.spelling_rows)
        p_letter = pt.constant(letter_probabilities(specification))
        p_feature = pt.constant(feature_probabilities(specification))
        values, observed = None, pt.constant(True)
        if display is not None:
            shown = specification.display(display)
            values = pm.Data("values", shown.present.astype(int), dims=("position", "feature"))
            observed = pm.Data("observed", shown.observed.astype(int), dims=("position", "feature"))

        word = pm.Categorical("word", p=np.exp(specification.log_prior))
        letters = pm.Categorical("letters", p=p_letter[spelling[word]], dims="position")
        pm.Bernoulli(
            "features",
            p=pt.where(observed, p_feature[letters], UNOBSERVED_PROBABILITY),
            observed=values,
            dims=("position", "feature"),
        )
    return model


def letter_probabilities(specification: Specification) -> Floats:
    """p(letter | the word's own letter), with a last row for the non-word."""
    return np.asarray(
        letter_noise(specification.letter_reliability, len(specification.font.letters))
    )


def feature_probabilities(specification: Specification) -> Floats:
    """p(feature present | letter), shape (letter, feature)."""
    return np.asarray(feature_noise(specification.feature_reliability, specification.font.matrix))
