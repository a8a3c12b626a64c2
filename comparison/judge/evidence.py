"""Draws as every check sees them: whole states, their weights, and what they are worth."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from miasuite.comparison.judge.cells import Cells
from miasuite.comparison.judge.intervals import (
    TAIL,
    Interval,
    batch_variance,
    count_cells,
    kl_interval,
)
from miasuite.support.arrays import Floats, Ints

PARETO_LIMIT = 0.7
_FEWEST_FOR_TAIL = 100


@dataclass(frozen=True, eq=False)
class Evidence:
    """Whole states, a row for each draw, with all that says what they are worth.

    `first` is a row of each distinct state, and `kind` says which of them each row holds.
    `weights` have mean 1. `batch` cuts chains into long stretches, and is None for independent
    draws. `effective` is how many independent, unweighted draws they are worth.
    """

    states: Ints
    first: Ints
    kind: Ints
    weights: Floats | None
    batch: Ints | None
    effective: float

    @property
    def worth(self) -> int:
        """`effective`, rounded so that runs which are alike share their cells."""
        is_simple = self.batch is None and self.weights is None
        return len(self.kind) if is_simple else round_down(self.effective)

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.kind)) if self.weights is None else self.weights

    def kl(self, cell: Ints, cells: Cells, tail: float = TAIL) -> Interval:
        """The KL over these cells, given the cell of each draw."""
        squares = None
        if self.weights is not None and self.batch is None:
            squares = np.bincount(cell, self.weights**2, len(cells.log_p)).astype(float)
        counts = count_cells(cell, self.batch, cells, self.weights)
        return kl_interval(counts, cells, self.effective, tail, squares)

    def mean(self, values: Floats) -> tuple[float, float, int]:
        """The mean of a quantity, the variance of that mean, and its degrees of freedom."""
        weights = self.weights_or_ones
        mean = float((weights * values).mean())
        squares = weights * (values - mean) ** 2
        variance = max(squares.mean() / self.effective, (weights * squares).mean() / len(values))
        if self.batch is None:
            return mean, float(variance), max(int(self.effective) - 1, 1)
        sums, sizes = np.bincount(self.batch, weights * values), np.bincount(self.batch, weights)
        return mean, max(float(variance), batch_variance(sums, sizes)), max(len(sizes) - 1, 1)


def round_down(value: float) -> int:
    """The value rounded down to two significant digits."""
    unit = 10 ** max(0, int(np.log10(value)) - 1)
    return int(value // unit * unit)


@dataclass(frozen=True)
class Weighing:
    """What weighted draws are worth, and whether their tail can be trusted.

    `effective_draws` is Kish's (Σw)² / Σw², and `largest` the share of the heaviest draw.
    `log_evidence` is the log of the mean weight, with a 99% interval. It estimates the model's log
    evidence if each weight is the model's full probability over the proposal's.
    """

    effective_draws: float
    largest: float
    pareto_k: float | None
    heavy_tailed: bool
    log_evidence: Interval


def normalised(log_weight: Floats | None) -> Floats | None:
    """Weights with mean 1, or None for draws that have none."""
    return None if log_weight is None else special.softmax(log_weight) * len(log_weight)


def weigh(log_weight: Floats, tolerance: float) -> Weighing:
    weights, count = normalised(log_weight), len(log_weight)
    assert weights is not None
    largest, k = float(weights.max() / count), _pareto_k(log_weight)
    estimate = float(special.logsumexp(log_weight) - np.log(count))
    width = float(special.ndtri(1 - TAIL) * weights.std() / np.sqrt(count))
    return Weighing(
        float(count / (weights**2).mean()),
        largest,
        k,
        # Weights of few distinct values can fit any k, so it counts only if one draw can matter.
        k is not None and k > PARETO_LIMIT and largest > tolerance,
        Interval(estimate, estimate - width, estimate + width),
    )


def _pareto_k(log_weight: Floats) -> float | None:
    """The shape of the weights' tail, or None where they have no tail to fit."""
    values, counts = np.unique(log_weight[log_weight > -np.inf].round(9), return_counts=True)
    if len(values) < 2 or counts.sum() < _FEWEST_FOR_TAIL:
        return None
    # Discrete states tie, which the fit cannot take, so each tie is spread down to the next value.
    spread = np.interp(np.arange(1, counts.sum() + 1), counts.cumsum(), values)

    from miasuite.comparison.draws.arviz_adapter import pareto_k

    return pareto_k(spread)
