"""Sampling free reports from known views, through the compiled likelihood."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from miasuite.comparison.fits.deviance import deviance_check
from miasuite.comparison.fits.predictive import REPLICATES, predictive_checks
from miasuite.comparison.fits.sampled import Sampled, evenly, sample, shape_of
from miasuite.models.fitting.cells import Cells, count_cells
from miasuite.models.fitting.likelihood import Likelihood
from miasuite.models.fitting.plain import compiled_model
from miasuite.models.fitting.problem import Problem
from miasuite.models.fitting.settings import PARAMETERS, Sampling
from miasuite.models.fitting.trials import UNKNOWN
from miasuite.support.arrays import Bools, Floats
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

# With fewer trials an item than this, on average, the answers to single items are not checked.
_REPEATS = 5


def sample_plain(problem: Problem, sampling: Sampling) -> Sampled:
    experiment, name = problem.experiment, problem.candidate.name
    draws, statistics = sample(compiled_model(problem), problem, sampling)
    shape = shape_of(problem, sampling)
    columns = [draws[n] if n in draws else np.full(shape, problem.fixed[n]) for n in PARAMETERS]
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
        cells = count_cells(experiment, problem.world)
        chances = _cell_chances(problem, cells, chosen)
        checks.append(deviance_check(problem, cells, chances, draws, sampling))
    rows = np.arange(len(experiment.rows))
    return Sampled(draws, statistics, log_likelihood, rows, right, checks)


def impossible_rows(problem: Problem) -> Bools:
    """Whether each row has probability 0, whatever the free parameters are."""
    values = dict(zip(PARAMETERS, (1.0, 0.9, 0.9, 0.1), strict=True)) | problem.fixed
    return np.asarray(~np.isfinite(_pointwise(problem, np.array([list(values.values())]), 1)[0]))


def _cell_chances(problem: Problem, cells: Cells, points: Floats) -> Callable[[int], Floats]:
    """From the index of a point to the chances (cell, column). Here a cell is an item."""
    sizes = np.array(list(map(len, cells.answers)))
    item = np.repeat(np.arange(len(sizes)), sizes)
    asked = replace(
        problem.experiment, rows=item, item=item, responses=np.concatenate(cells.answers)
    )
    likelihood = Likelihood(asked, problem.world, problem.candidate.prior)
    columns = np.arange(cells.counts.shape[1])

    def chances(point: int) -> Floats:
        found = np.zeros(cells.counts.shape)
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

    label = f"Checking {problem.candidate.name}"
    with progress(label, len(points)) as advance, ThreadPoolExecutor(threads) as pool:
        for _ in pool.map(fill, range(len(points))):
            advance(1)
    return result
