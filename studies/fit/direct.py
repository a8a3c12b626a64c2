"""Sampling free reports from known views, through the compiled likelihood."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op

from miasuite.models.fitting.inputs import Counts
from miasuite.models.fitting.parameters import variables_of
from miasuite.studies.design.items import UNKNOWN
from miasuite.studies.fit.checks import REPLICATES, deviance_check
from miasuite.studies.fit.likelihood import Likelihood
from miasuite.studies.fit.predictive import predictive_checks
from miasuite.studies.fit.problem import Problem
from miasuite.studies.fit.sampled import Sampled, evenly, sample, shape_of
from miasuite.studies.fit.settings import PARAMETERS, Sampling
from miasuite.studies.fit.table import count_responses, in_threads
from miasuite.support.arrays import Bools, Floats
from miasuite.support.seeds import generator

# With fewer trials an item than this, on average, the answers to single items are not checked.
_REPEATS = 5
_REMEMBERED = 8


def sample_directly(problem: Problem, sampling: Sampling) -> Sampled:
    experiment, name = problem.experiment, problem.candidate.name
    draws, statistics = sample(compiled_model(problem), problem, sampling)
    shape = shape_of(problem, sampling)
    columns = [
        draws[n] if n in draws else np.full(shape, problem.parameters.fixed[n]) for n in PARAMETERS
    ]
    points = np.stack(columns, axis=-1).reshape(-1, len(PARAMETERS))

    log_likelihood = _pointwise(problem, points, sampling.cores).reshape(*shape, -1)
    chosen = points[evenly(len(points), REPLICATES)]
    right = np.zeros((REPLICATES, len(experiment.rows)))
    if experiment.has_responses and (experiment.correct != UNKNOWN).any():
        answered = replace(experiment, responses=np.maximum(experiment.correct, 0))
        right = np.exp(_pointwise(replace(problem, experiment=answered), chosen, sampling.cores))
    singly = Likelihood(experiment.one_by_one(), problem.world, problem.candidate.prior)
    rng = generator(sampling.seed, "replicates", name)
    checks = predictive_checks(singly, chosen, rng)
    if experiment.has_responses and experiment.count >= _REPEATS * len(experiment.items):
        tally = count_responses(problem)
        chances = _item_chances(problem, tally, chosen)
        checks.append(deviance_check(problem, tally, chances, draws, sampling))
    rows = np.arange(len(experiment.rows))
    return Sampled(draws, statistics, log_likelihood, rows, right, checks)


def impossible_rows(problem: Problem) -> Bools:
    """Whether each row has probability 0, whatever the free parameters are."""
    values = dict(zip(PARAMETERS, (1.0, 0.9, 0.9, 0.1), strict=True), **problem.parameters.fixed)
    return np.asarray(~np.isfinite(_pointwise(problem, np.array([list(values.values())]), 1)[0]))


def _item_chances(problem: Problem, tally: Counts, points: Floats) -> Callable[[int], Floats]:
    """A function from the index of a point to the chances (item, column)."""
    sizes = np.array(list(map(len, tally.answers)))
    item = np.repeat(np.arange(len(sizes)), sizes)
    asked = replace(
        problem.experiment, rows=item, item=item, responses=np.concatenate(tally.answers)
    )
    likelihood = Likelihood(asked, problem.world, problem.candidate.prior)
    columns = np.arange(tally.counts.shape[1])

    def chances(point: int) -> Floats:
        found = np.zeros(tally.counts.shape)
        found[columns < sizes[:, None]] = np.exp(likelihood(points[point])[:, 0])
        found += (columns == sizes[:, None]) * (1 - found.sum(axis=1, keepdims=True)).clip(0)
        return np.asarray(found / found.sum(axis=1, keepdims=True))

    return chances


def _pointwise(problem: Problem, points: Floats, threads: int) -> Floats:
    """Each row's log likelihood at each point, in single precision if there are many."""
    likelihood = Likelihood(problem.experiment, problem.world, problem.candidate.prior)
    result = np.empty((len(points), likelihood.count), "f4" if len(points) > 1 else "f8")

    def fill(draw: int) -> None:
        result[draw] = likelihood(points[draw])[:, 0]

    in_threads(f"Checking {problem.candidate.name}", fill, len(points), threads)
    return result


def compiled_model(problem: Problem) -> Any:
    """A `pm.Model` with the log probability of `free_report_model`, and a far quicker gradient."""
    experiment = problem.experiment
    log_likelihood = LogLikelihood(Likelihood(experiment, problem.world, problem.candidate.prior))
    with pm.Model() as model:
        value = variables_of(problem.parameters)
        by_row = log_likelihood(pt.stack([value[name] for name in PARAMETERS]))[0]
        pm.Potential("trials", (experiment.counts * by_row).sum())
    return model


class LogLikelihood(Op):  # type: ignore[misc]
    """Each trial's log likelihood and its Jacobian, as an operation on the four parameters.

    One compiled pass gives both, so PyTensor has no large graph to differentiate or compile.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self._recent: dict[bytes, Floats] = {}

    def make_node(self, parameters: Any) -> Any:
        count = self.likelihood.count
        outputs = [pt.tensor(shape=(count,)), pt.tensor(shape=(count, len(PARAMETERS)))]
        return Apply(self, [pt.as_tensor(parameters)], outputs)

    def perform(self, node: Any, inputs: list[Any], outputs: list[list[Any]]) -> None:
        # Each step of NUTS starts by asking again for a point on its last path.
        point = inputs[0].tobytes()
        if point not in self._recent:
            if len(self._recent) == _REMEMBERED:
                del self._recent[next(iter(self._recent))]
            self._recent[point] = self.likelihood(inputs[0])
        result = self._recent[point]
        outputs[0][0], outputs[1][0] = result[:, 0].copy(), result[:, 1:].copy()

    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        if not isinstance(cotangents[1].type, DisconnectedType):
            raise NotImplementedError("the log likelihood has no second derivative here")
        return [(cotangents[0][:, None] * outputs[1]).sum(axis=0)]

    L_op = pullback  # its name before PyTensor 3
