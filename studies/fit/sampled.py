"""What either way of sampling a prior hands on to be summarised."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from miasuite.studies.fit.approximation import Approximation
from miasuite.studies.fit.nuts import run_nuts
from miasuite.studies.fit.peak import Peak
from miasuite.studies.fit.predictive import Check
from miasuite.studies.fit.problem import Problem
from miasuite.studies.fit.settings import Sampling
from miasuite.support.arrays import Floats, Ints
from miasuite.support.progress import progress
from miasuite.support.seeds import generator


@dataclass(frozen=True, eq=False)
class Sampled:
    """Draws and statistics have shape (chain, draw, ...), and are empty if nothing is free.

    log_likelihood: of one trial of each kind, shape (chain, draw, kind), in single precision.
    kind: that of each row of the experiment.
    right: for each replicate, the chance of each row's right answer, shape (replicate, row).
    """

    draws: dict[str, Floats]
    statistics: dict[str, Any]
    log_likelihood: Any
    kind: Ints
    right: Floats
    checks: list[Check]
    approximation: Approximation | None = None


def sample(
    model: Any, problem: Problem, sampling: Sampling, peak: Peak | None = None
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The draws and statistics of NUTS on one of the problem's models."""
    if not problem.free:
        return {}, {}
    name, total = problem.candidate.name, sampling.chains * (sampling.tune + sampling.draws)
    with progress(f"Fitting {name}", total) as advance:
        return run_nuts(model, sampling, generator(sampling.seed, "fit", name), advance, peak)


def shape_of(problem: Problem, sampling: Sampling) -> tuple[int, int]:
    """The chains and the draws in each. With nothing free there is one point."""
    return (sampling.chains, sampling.draws) if problem.free else (1, 1)


def evenly(count: int, wanted: int) -> Ints:
    """Indices of draws spread over all `count`; they repeat if there are too few."""
    return np.arange(wanted) * count // wanted
