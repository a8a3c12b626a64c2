"""Draws that are more even than chance, as stratified or de-duplicated ones are.

The blind spot takes a lack of repeats for a lack of error, and the KL over cells takes off the
noise of independent draws. Even draws have earned neither.
"""

import numpy as np
from scipy import special

from miasuite.comparison.judge.blind_spot import SURE, dependent_pairs
from miasuite.comparison.judge.dependence import TOO_EVEN, Dependence
from miasuite.comparison.judge.evidence import Evidence
from miasuite.support.arrays import Floats, Ints

# States that expect fewer draws than this are judged by their repeats, and others by their counts.
_RARE = 2.0
# Of each of the two tests.
_FALSE_ALARM = 2e-4
# An error within the tolerance moves repeats a little, so they must be under this share as well.
_MATERIAL = 0.8


def too_even(log_p: Floats, kind: Ints, evidence: Evidence) -> Dependence | None:
    """`log_p` is each draw's log probability, and `kind` numbers the distinct draws."""
    count = len(kind)
    weights = np.ones(count) if evidence.weights is None else evidence.weights
    totals, expected = np.bincount(kind, weights), np.zeros(kind.max() + 1)
    expected[kind] = count * np.exp(log_p)
    squares, pairs = dependent_pairs(kind, weights, evidence.batch)

    # A Poisson count N of mean λ has E[N(N − 1) − Nλ] = 0, with variance 2λ² + λ³.
    is_rare = (totals > 0) & (expected < _RARE)
    drawn, mean = totals[is_rare], expected[is_rare]
    lump = np.maximum(squares[is_rare] / drawn, count / evidence.effective)
    repeats = (drawn**2 - squares[is_rare]).sum() * count**2 / max(pairs, 1.0)
    due, noise = (drawn * mean).sum(), np.sqrt((drawn * mean * lump * (2 * lump + mean)).sum())
    if pairs > 0 and repeats < _MATERIAL * due + special.ndtri(_FALSE_ALARM) * noise:
        return Dependence(TOO_EVEN, float(repeats / due))

    # Pearson's χ², given that each state was drawn. A twelfth allows for counts being whole.
    drawn, mean = totals[expected >= _RARE], expected[expected >= _RARE]
    if (freedom := len(mean) - 1) < 1:
        return None
    variance = mean * (1 - mean * np.exp(-mean)) / -np.expm1(-mean)
    scatter = (((drawn - mean) ** 2 + 1 / 12) / variance).sum()
    least = _MATERIAL * weights.min() * special.chdtri(freedom, 1 - _FALSE_ALARM)
    return Dependence(TOO_EVEN, float(scatter / freedom)) if scatter < least else None


def plug_in_bound(log_p: Floats, kind: Ints, evidence: Evidence) -> float:
    """An upper bound on the full KL that takes no credit from repeats: the KL of the draws' own
    shares, and its noise. KL is convex, so under any dependence its mean is at least the truth."""
    shares = np.bincount(kind, evidence.weights) / len(kind)
    mean, variance, _ = evidence.mean(np.log(np.maximum(shares[kind], 1e-300)) - log_p)
    return float(max(mean, 0.0) + SURE * np.sqrt(variance))
