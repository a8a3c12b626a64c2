"""How much a fit owes to its grid and to its finite views, measured by computing it again."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from miasuite.studies.fit.loo import LEAST_DIFFERENCE
from miasuite.support.arrays import Floats

# A posterior that is off by so many of its SDs has a 95% interval that holds 94%.
MAX_SHIFT = 0.3


@dataclass(frozen=True)
class Change:
    """What another table of answers would change.

    shift: the largest move of a posterior mean, in that parameter's SDs. parameter: which one.
    log_likelihood: the change of the posterior mean of the total, in nats.
    matters: whether either is too large to ignore.
    """

    shift: float
    parameter: str | None
    log_likelihood: float
    matters: bool


@dataclass(frozen=True)
class Approximation:
    """`interpolation` is the change to a finer grid, and `views` that to fresh views, if any."""

    interpolation: Change
    views: Change | None

    @property
    def log_likelihood(self) -> float:
        return self.interpolation.log_likelihood + (self.views.log_likelihood if self.views else 0)

    def doubts(self) -> list[str]:
        causes = [
            (self.interpolation, "Interpolation matters here: a finer grid", "Fix a parameter."),
            (self.views, "The views are too few: fresh ones", "Raise --views."),
        ]
        return [
            f"{cause} would move the log likelihood by {change.log_likelihood:.1f} nats"
            + (f" and {change.parameter} by {change.shift:.2f} SDs" if change.parameter else "")
            + f". {remedy}"
            for change, cause, remedy in causes
            if change and change.matters
        ]


def change_of(difference: Floats, draws: Mapping[str, Floats], elpd_se: float) -> Change:
    """From the change in the total log likelihood at some draws, and each parameter's draws there.

    To first order, a posterior mean moves by its covariance with that change.
    """
    mean = float(difference.mean())
    shifts = {
        name: abs(float(np.mean((x - x.mean()) * (difference - mean)) / x.std()))
        for name, x in draws.items()
        if x.std() > 0
    }
    name = max(shifts, key=shifts.__getitem__, default=None)
    shift = shifts[name] if name else 0.0
    is_small = shift <= MAX_SHIFT and abs(mean) <= max(LEAST_DIFFERENCE, MAX_SHIFT * elpd_se)
    return Change(shift, name, mean, not is_small)
