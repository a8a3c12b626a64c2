"""The PyMC model of free reports from known views, with the words and letters summed out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from miasuite.models.display import PRESENT, UNOBSERVED
from miasuite.models.fitting.inputs import FitParameters, TrialBlock, WordPrior
from miasuite.models.fitting.parameters import variables_of
from miasuite.models.summed_out import summed_out
from miasuite.support.arrays import Ints


def free_report_model(
    parameters: FitParameters,
    priors: Mapping[int, WordPrior],
    blocks: Sequence[TrialBlock],
    labels: Ints,
) -> Any:
    """The `pm.Model`. `priors` go by word length, and `labels` name the single trials.

    The observed variable `trials` holds each response's index in the word pool or the alphabet, or
    the features if there are no responses. A mixed experiment has one for each kind and length,
    such as `words_4` and `letters_4`.
    """
    parts = {
        f"{kind}_{block.length}": (block, rows)
        for block in blocks
        for kind, is_word in (("words", True), ("letters", False))
        if len(rows := np.flatnonzero((block.positions < 0) == is_word))
    }
    with pm.Model() as model:
        value = variables_of(parameters)
        for name, (block, rows) in parts.items():
            axis = "trial" if len(parts) == 1 else f"trial_{name}"
            model.add_coord(axis, labels[block.trials[rows]])
            variable = "trials" if len(parts) == 1 else name
            _observe(variable, axis, priors[block.length], block, rows, value)
    return model


def _observe(
    name: str, axis: str, prior: WordPrior, block: TrialBlock, rows: Any, value: dict[str, Any]
) -> None:
    specification = prior.specification
    log_prior = pm.math.log_softmax(
        value["exponent"] * prior.predictors["exponent"] + prior.log_allowed, axis=0
    )
    if other := specification.nonword_probability:
        log_prior = pt.concatenate([log_prior + np.log1p(-other), np.log([other])])
    numbers = (log_prior, value["letter_reliability"], value["feature_reliability"])

    if block.responses is None:
        values = block.values[rows]

        def log_evidence(present: Any, observed: Any, prior: Any, *reliabilities: Any) -> Any:
            scalars = (c.sum() for c in reliabilities)  # PyMC pads them with axes of length 1
            return summed_out(
                specification, present, observed, prior.ravel(), *scalars
            ).log_evidence

        pm.CustomDist(
            name,
            1 * (values != UNOBSERVED),
            *numbers,
            logp=log_evidence,
            signature="(p,f),(w),(),()->(p,f)",
            dtype="int64",
            observed=1 * (values == PRESENT),
        )
        return
    values, which = np.unique(block.values[rows], axis=0, return_inverse=True)
    seen = (1 * (values == PRESENT), 1 * (values != UNOBSERVED))
    posterior = summed_out(specification, *seen, *numbers, specification.temperature)
    if block.positions[rows[0]] < 0:
        perceived, pool = posterior.words[which.ravel()], len(specification.words)
    else:
        perceived = posterior.letters[which.ravel(), block.positions[rows]]
        pool = len(specification.font.letters)
    chance = (1 - value["lapse"]) * perceived + value["lapse"] / pool
    pm.Categorical(name, chance, observed=block.responses[rows], dims=axis)
