"""Whether an interaction is shown to lie within a bound, shown to lie beyond it, or neither.

A test of significance rewards a noisy measurement with a pass. Here noise can only withhold one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, chdtri, logit, ndtri

from miasuite.support.arrays import Bools, Floats

WITHIN, BEYOND, UNDECIDED = "within", "beyond", "undecided"
# The chance that the truth lies past one given end of an interval.
_TAIL = 0.005


@dataclass(frozen=True)
class Equivalence:
    """`lower` and `upper` hold the true interaction of the measured cells 99 times in 100.

    `outcome` is within or beyond `bound`, or undecided. `unexplained` counts the cells that were
    not measured and that the additive fit does not account for; any of those withholds `within`.
    """

    outcome: str
    bound: float
    lower: float | None = None
    upper: float | None = None
    unexplained: int = 0


def equivalence_of(size: float, noise: Floats, bound: float, unexplained: int) -> Equivalence:
    """For a measured length ‖θ + ε‖ = `size`, where ε is Gaussian with the covariance `noise`.

    Upper end: the length is at least its part along θ, which is ‖θ‖ plus one Gaussian. Lower end:
    it is at most ‖θ‖ + ‖ε‖, and ‖ε‖² is near a scaled chi-square (Satterthwaite).
    """
    lower = upper = size
    if noise.any():
        variances = np.linalg.eigvalsh(noise)
        scale = (variances**2).sum() / variances.sum()
        lower = max(0.0, size - float(np.sqrt(scale * chdtri(variances.sum() / scale, _TAIL))))
        upper = size - float(ndtri(_TAIL) * np.sqrt(variances.max()))
    within = upper <= bound and not unexplained
    outcome = BEYOND if lower > bound else WITHIN if within else UNDECIDED
    return Equivalence(outcome, bound, lower, upper, unexplained)


def plausible_log_odds(a: int, b: int) -> tuple[float, float]:
    """The range of log odds that two counts allow, however small they are (Clopper-Pearson)."""
    return (
        float(logit(betaincinv(a, b + 1, _TAIL))) if a else -np.inf,
        -float(logit(betaincinv(b, a + 1, _TAIL))) if b else np.inf,
    )


def contradicted(predicted: Floats, error: Floats, ranges: Floats, room: float) -> Bools:
    """Which predictions (cell,) lie further than `room` and their `error` outside `ranges`."""
    outside = np.maximum(ranges[:, 0] - predicted, predicted - ranges[:, 1])
    return np.asarray(outside > room - ndtri(_TAIL) * error)
