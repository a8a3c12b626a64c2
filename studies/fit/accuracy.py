"""Accuracy by condition and exposure, observed against fitted."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from miasuite.studies.design.items import UNKNOWN
from miasuite.studies.fit.predictive import compare
from miasuite.studies.fit.trials import Trials
from miasuite.support.arrays import Floats, Ints

# The chance that a right model misses in any row of the table.
_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Accuracy:
    """The share of right answers, with its mean and 95% interval over replicated experiments.

    It is `missed` when it lies outside all the replicates, and too far out for so many rows. That
    is None where the trials are too few for any share to miss.
    """

    condition: str
    exposure: str
    trials: int
    observed: float
    mean: float
    lower: float
    upper: float
    missed: bool | None


def accuracy_table(experiment: Trials, right: Floats, rng: np.random.Generator) -> list[Accuracy]:
    """`right` (replicate, row) is the chance of the right answer. Rows with none are left out."""
    if experiment.responses is None:
        return []
    is_scored, counts = experiment.correct != UNKNOWN, experiment.counts
    condition, exposure = experiment.condition, experiment.exposure
    place = condition.codes * len(exposure.levels) + exposure.codes
    places, which = np.unique(place[is_scored], return_inverse=True)

    def totals(hits: Ints) -> Floats:
        return np.bincount(which, hits[is_scored]).astype(float)

    trials = totals(counts)
    observed = totals(counts * (experiment.responses == experiment.correct))
    replicated = np.array([totals(rng.binomial(counts, p.clip(0, 1))) for p in right])
    reach = norm.isf(_FALSE_ALARMS / 2 / max(len(places), 1))
    table = []
    for at, size, real, fake in zip(places, trials, observed, replicated.T, strict=True):
        margin = (reach * fake.std() + 0.5) / size
        check = compare("accuracy", real / size, fake / size, (0.0, 1.0), margin=margin)
        row, column = divmod(at, len(exposure.levels))
        numbers = (check.observed, check.mean, check.lower, check.upper, check.missed)
        table.append(Accuracy(condition.levels[row], exposure.levels[column], int(size), *numbers))
    return table
