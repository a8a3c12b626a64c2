"""PyMC models of one hypothesis and its evidence, solved exactly from their own graphs."""

from typing import Any

import numpy as np
from scipy.special import softmax

from miasuite.models.backend import without_c_compiler
from miasuite.models.contingency import Contingency
from miasuite.support.arrays import Floats


def features_model(prior: Floats, present: Floats) -> Any:
    """hypothesis → conditionally independent features; `present` is (hypothesis, feature)."""
    import pymc as pm
    import pytensor.tensor as pt

    with pm.Model() as model:
        hypothesis = pm.Categorical("hypothesis", p=prior)
        pm.Bernoulli("evidence", p=pt.constant(present)[hypothesis])
    return model


def contingency_model(table: Contingency) -> Any:
    """hypothesis (0 is H, and 1 is ~H) → the cue pattern's row, at the table's frequencies."""
    import pymc as pm
    import pytensor.tensor as pt

    totals = table.counts.sum(axis=0)
    with pm.Model() as model:
        hypothesis = pm.Categorical("hypothesis", p=totals / totals.sum())
        pm.Categorical("evidence", p=pt.constant((table.counts / totals).T)[hypothesis])
    return model


def features_posterior(prior: Floats, present: Floats, seen: list[bool | None]) -> Floats:
    """p(hypothesis | the features seen). One that is None is summed over, as missing data is."""
    states = np.indices((2,) * len(seen)).reshape(len(seen), -1).T
    fits = [s for s in states if all(v in (None, x) for v, x in zip(seen, s, strict=True))]
    with without_c_compiler():
        joint = _log_joint(features_model(prior, present), len(prior), fits)
    return np.asarray(softmax(joint).sum(axis=0))


def contingency_posterior(table: Contingency) -> Floats:
    """P(H | pattern) for each pattern, or NaN for one that was never seen."""
    posterior = np.full(len(table.counts), np.nan)
    with without_c_compiler():
        joint = _log_joint(contingency_model(table), 2, list(np.flatnonzero(table.seen)))
    posterior[table.seen] = softmax(joint, axis=1)[:, 0]
    return posterior


def _log_joint(model: Any, hypotheses: int, evidence: list[Any]) -> Floats:
    """The model's log probability, shape (evidence, hypothesis)."""
    from pytensor.compile.mode import Mode

    log_p = model.compile_logp(mode=Mode(linker="py", optimizer="fast_compile"))
    with np.errstate(divide="ignore"):
        return np.array(
            [
                [log_p({"hypothesis": h, "evidence": value}) for h in range(hypotheses)]
                for value in evidence
            ],
            dtype=np.float64,
        )
