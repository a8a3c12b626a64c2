"""The analog perceptron: one logistic unit whose activity estimates the probability of reward.

Weights are one array: a weight for each cue, and last the bias θ. `descend` trains them on a whole
table, and `train` one trial at a time.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit

from miasuite.models.contingency import Contingency
from miasuite.support.arrays import Bools, Floats, Ints
from miasuite.support.compiled import compiled
from miasuite.support.errors import InputError
from miasuite.support.progress import progress

MAX_EPOCHS = 200_000
# Training ends when no weight is further than this from the bottom of the error surface.
PRECISION = 1e-9
_CHECK_EVERY = 50
# Trial by trial, weights start within `_START` of zero, and are noted `_RECORDS` times.
_START, _RECORDS = 0.1, 100


def with_bias(patterns: Bools) -> Floats:
    """The inputs (pattern, cue + 1): the bias is the weight from a unit that is always on."""
    return np.column_stack([patterns, np.ones(len(patterns))])


def activity(weights: Floats, patterns: Bools) -> Floats:
    """a = 1 / (1 + exp(−(net + θ))), for each row of `patterns` (pattern, cue)."""
    return np.asarray(expit(with_bias(patterns) @ weights))


class Descent(NamedTuple):
    """The course of batch training: `path` (check, weight) holds the weights at `epochs`."""

    epochs: list[int]
    path: Floats
    converged: bool


def descend(table: Contingency, max_epochs: int = MAX_EPOCHS) -> Descent:
    """Train to convergence, by gradient descent on the cross-entropy of the whole table.

    This is the delta rule, Δw ∝ Σ (reward − activity) × input, with Nesterov's momentum, from zero.
    """
    check_learnable(table)
    inputs, rewards, trials = _seen(table)
    # The logistic's slope is at most 1/4, so these rates cannot overshoot.
    rates = 4 / (inputs.T @ (trials * inputs.sum(axis=1)))
    weights, velocity, run = np.zeros(len(rates)), np.zeros(len(rates)), 0
    epochs, path = [0], [weights]
    for epoch in range(1, max_epochs + 1):
        carried = run / (run + 3) * velocity
        downhill = inputs.T @ (rewards - trials * expit(inputs @ (weights + carried)))
        velocity = carried + rates * downhill
        weights = weights + velocity
        # Momentum that has begun to carry the weights uphill is dropped.
        run = run + 1 if velocity @ downhill > 0 else 0
        if epoch < _CHECK_EVERY or epoch % _CHECK_EVERY == 0 or epoch == max_epochs:
            epochs.append(epoch)
            path.append(weights)
            if _distance_left(inputs, rewards, trials, weights) < PRECISION:
                return Descent(epochs, np.array(path), True)
    return Descent(epochs, np.array(path), False)


def check_learnable(table: Contingency) -> None:
    """Refuse a table whose best weights are infinite, or not unique."""
    table.refuse_zero_counts()
    inputs, rewards, trials = _seen(table)
    for cue, name in enumerate(table.cues):
        if np.linalg.matrix_rank(inputs[:, [*range(cue + 1), -1]]) < cue + 2:
            raise InputError(
                f"{table.name}: the cue {name!r} follows from those before it in every pattern "
                "seen, so it has no weight of its own; leave it out with --cue, or add --smoothing"
            )
    # Look for a direction in which no trial's error grows, and some trial's falls.
    signed = np.vstack([inputs[rewards > 0], -inputs[rewards < trials]])
    best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1))
    if best.fun < -1e-6:
        pattern = np.abs(signed[(signed @ best.x).argmax(), :-1]) > 0
        raise InputError(
            f"{table.name}: zero cells let the cues predict the outcome without error (as for "
            f"{table.label(pattern)}), so the trained weights would be infinite; --smoothing 0.5 "
            "adds half a trial to every cell"
        )


def _seen(table: Contingency) -> tuple[Floats, Floats, Floats]:
    counts = table.counts[table.seen]
    return with_bias(table.patterns[table.seen]), counts[:, 0], counts.sum(axis=1)


def _distance_left(inputs: Floats, rewards: Floats, trials: Floats, weights: Floats) -> float:
    """The gradient over the curvature. A small gradient alone says little where a cue is rare."""
    activity = expit(inputs @ weights)
    curvature = inputs.T @ (inputs * (trials * activity * (1 - activity))[:, None])
    gradient = inputs.T @ (rewards - trials * activity)
    return float(np.abs(np.linalg.lstsq(curvature, gradient, rcond=None)[0]).max())


@compiled()
def learn(
    weights: Floats, inputs: Floats, shown: Ints, rewarded: Bools, urges: Floats, rate: float
) -> None:
    """The delta rule on each trial in which the unit responds: its activity is above the urge."""
    for trial in range(len(shown)):
        pattern, net = inputs[shown[trial]], 0.0
        for cue in range(len(weights)):
            net += weights[cue] * pattern[cue]
        activity = 1 / (1 + np.exp(-net))
        if activity >= urges[trial]:
            for cue in range(len(weights)):
                weights[cue] += rate * (rewarded[trial] - activity) * pattern[cue]


def train(
    table: Contingency, trials: int, rate: float, rng: np.random.Generator, *, operant: bool = False
) -> tuple[list[int], Floats]:
    """Present trials drawn at random from the table. Returns trial counts and the weights at each.

    In standard training the unit learns from every trial. In operant training it responds with
    the probability that its activity gives, and learns only when it responds.
    """
    inputs, shares = with_bias(table.patterns), table.counts.ravel() / table.counts.sum()
    weights = _START * (2 * rng.random(inputs.shape[1:]) - 1)
    marks, path = np.unique(np.linspace(0, trials, _RECORDS + 1).astype(int)), [weights.copy()]
    with progress("Training", trials) as advance:
        for count in np.diff(marks):
            shown, column = np.divmod(rng.choice(len(shares), count, p=shares), 2)
            urges = rng.random(count) if operant else np.zeros(count)
            learn(weights, inputs, shown, column == 0, urges, rate)
            path.append(weights.copy())
            advance(count)
    return marks.tolist(), np.array(path)
