"""The full KL, from the log probability that the sampler states for each of its own draws."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from miasuite.comparison.judge.evidence import Evidence
from miasuite.comparison.judge.guards import FAIL, PASS, UNSURE
from miasuite.comparison.judge.intervals import TAIL, Interval
from miasuite.support.arrays import Floats, Ints

# Room for a sampler that works in single precision.
_ROUNDING, _PER_NAT = 1e-4, 1e-6
# Standard deviations by which a true statement is all but never off.
_SURE = 5
# Capping p/q only lowers its mean, and gives that mean a variance to trust.
_LARGEST_LOG_RATIO = 2.0
# On a clear display all the draws can be one state, whose ratio says nothing of the others'.
_UNSEEN_LOG_RATIO = 1.0


@dataclass(frozen=True)
class Stated:
    """The full `kl` by the sampler's `log_q`, or else how the draws contradict that."""

    kl: Interval | None
    outcome: str
    contradiction: str | None = None


def stated_check(
    log_q: Floats, log_p: Floats, kind: Ints, evidence: Evidence, tolerance: float
) -> Stated:
    """The mean of log q − log p. `kind` numbers the distinct draws, as they were given."""
    if contradiction := _contradiction(log_q, log_p, kind, evidence):
        return Stated(None, UNSURE, contradiction)
    ratios = log_q - log_p
    mean, variance, freedom = evidence.mean(ratios)
    t = special.stdtrit(freedom, 1 - TAIL)
    width = t * np.sqrt(variance) + 1e-12 * (1 - log_p.min())
    # A skewed mean misses more often on one side (Cornish and Fisher), so that side is widened.
    skew = ((ratios - mean) ** 3).mean() / max(ratios.var(), 1e-300)
    shift = skew * (2 * t**2 + 1) / (6 * evidence.effective)
    # States that the draws have not reached can hold about 1/n of the probability.
    unseen = -np.log(TAIL) * max(np.abs(ratios).max() / t, _UNSEEN_LOG_RATIO) / evidence.effective
    bounds = mean, mean - width + min(shift, 0) - unseen, mean + width + max(shift, 0) + unseen
    kl = Interval(*np.maximum(bounds, 0.0).tolist())
    return Stated(kl, PASS if kl.upper < tolerance else FAIL if kl.lower > tolerance else UNSURE)


def _contradiction(log_q: Floats, log_p: Floats, kind: Ints, evidence: Evidence) -> str | None:
    counts, room = np.bincount(kind), _ROUNDING + _PER_NAT * float(np.abs(log_q).max())
    each = np.bincount(kind, log_q) / np.maximum(counts, 1)
    if np.abs(log_q - each[kind]).max() > 10 * room:
        return "it differs between draws of the same state"
    covered = float(np.exp(np.minimum(each[counts > 0], 100)).sum())
    if covered > 1 + room:
        return f"the probabilities of the states that were drawn sum to {covered:.4g}"
    mean, variance, _ = evidence.mean(np.exp(np.minimum(log_p - log_q, _LARGEST_LOG_RATIO)))
    if mean > 1 + room + _SURE * (np.sqrt(variance) + 3 / evidence.effective):
        return f"the mean of p/q is at least {mean:.4g}, and cannot be over 1"
    # Good and Turing: the states that were not drawn hold about the share of those drawn once.
    once, twice = (counts == 1).sum(), (counts == 2).sum()
    noise, seen = _SURE * (np.sqrt(once + 2 * twice) + 3) / len(kind), 1 - once / len(kind)
    if evidence.batch is None and abs(covered - seen) > noise + room:
        return f"it gives {covered:.3g} to the states that were drawn, which hold about {seen:.3g}"
    return None
