"""What a contingency table says in closed form: Bayes' rule, ΔP and the naive Bayes weights."""

import numpy as np

from miasuite.models.contingency import Contingency
from miasuite.support.arrays import Floats


def full_bayes(table: Contingency) -> Floats:
    """Eq. 4-4: P(H | the whole pattern), which is NaN for a pattern that was never seen."""
    with np.errstate(invalid="ignore"):
        return np.asarray(table.counts[:, 0] / table.counts.sum(axis=1))


def delta_p(table: Contingency) -> Floats:
    """ΔP = a / (a + b) − c / (c + d), for each cue whatever the others."""
    a, b, c, d = table.by_cue.T
    return np.asarray(a / (a + b) - c / (c + d))


def naive_weights(table: Contingency) -> Floats:
    """The weights with which the unit computes naive Bayes (Eq. 4-5).

    Its log odds are ln P(H)/P(~H) + Σ ln P(cue's state | H)/P(cue's state | ~H). With every cue
    off that sum is θ, and turning one on adds w = ln(ad / bc). For one cue, θ = ln(c / d).
    """
    a, b, c, d = np.log(table.by_cue.T)
    prior = -np.diff(np.log(table.counts.sum(axis=0)))[0]
    return np.append(a + d - b - c, prior + (c - d - prior).sum())
