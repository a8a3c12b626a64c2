"""Posterior summaries of a fit's parameters, under the names that users see."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from miasuite.comparison.draws.arviz_adapter import az, without_jit
from miasuite.studies.fit.clusters import Excess
from miasuite.studies.fit.problem import Problem
from miasuite.support.arrays import Floats

# A rate that a draw has rounded to 0 or 1 is taken to be this far from it.
_ROUNDING = 1e-16


@dataclass(frozen=True)
class Estimate:
    """A parameter's posterior mean, with an SD and a 95% interval that allow for items, the
    bias from their quirks, and participants. The interval is the posterior's central one, stretched
    by `widening`."""

    mean: float
    sd: float
    lower: float
    upper: float
    r_hat: float
    ess_bulk: float
    ess_tail: float
    widening: float = 1.0


def estimate(name: str, draws: Floats, excess: Excess) -> Estimate:
    """From draws (chain, draw). The interval is stretched about the median, on the scale of
    `rescaled`, which is also that of `excess`."""
    values = rescaled(name, draws)
    variance = float(values.var()) or 1.0  # stuck chains have no width to stretch
    widening = excess.reach(variance) / math.sqrt(variance)
    median = np.median(values)
    ends = median + widening * (np.quantile(values, [0.025, 0.975]) - median)
    lower, upper = _scale(name)[1](ends).tolist()
    sd = float(draws.std(ddof=1)) * math.sqrt(1 + excess.variance / variance)
    with warnings.catch_warnings(), without_jit():
        warnings.simplefilter("ignore")  # a stuck chain gives NaN, which `diagnose` reports
        r_hat = float(az.rhat(draws))
        bulk = float(az.ess(draws, method="bulk"))
        tail = float(az.ess(draws, method="tail", prob=(0.05, 0.95)))
    return Estimate(float(draws.mean()), sd, lower, upper, r_hat, bulk, tail, widening)


def rescaled(name: str, draws: Floats) -> Floats:
    """The log of an SD, and the log odds of a rate. A coefficient stays as it is, and so does the
    lapse rate, in which every chance is linear."""
    return _scale(name)[0](draws)


def _scale(name: str) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """To the scale of a parameter's interval, and back."""
    if name.endswith("_sd"):
        return np.log, np.exp
    if name.partition("[")[0] in ("exponent", "beta"):
        return np.asarray, np.asarray
    if name == "lapse":
        return np.asarray, lambda rate: np.clip(rate, 0, 1)
    return lambda rate: logit(np.clip(rate, _ROUNDING, 1 - _ROUNDING)), expit


def shared_draws(problem: Problem, draws: Mapping[str, Floats]) -> dict[str, Floats]:
    """The draws (chain, draw) of each parameter that all participants share."""
    names = [*problem.free, *(f"{name}_sd" for name in problem.varying)]
    return _scalars(problem, {name: draws[name] for name in names})


def participants_draws(
    problem: Problem, draws: Mapping[str, Floats]
) -> dict[str, dict[str, Floats]]:
    """The draws (chain, draw) of each participant's own parameters."""
    return {
        who: _scalars(problem, {n: draws[f"participant_{n}"][:, :, i] for n in problem.varying})
        for i, who in enumerate(problem.experiment.participant.levels if problem.varying else ())
    }


def fixed_values(problem: Problem) -> dict[str, float]:
    found: dict[str, float] = {}
    for name in problem.names:
        if name in problem.fixed:
            values = np.atleast_1d(problem.fixed[name]).tolist()
            found |= zip(problem.labels(name), values, strict=True)
    return found


def _scalars(problem: Problem, draws: Mapping[str, Floats]) -> dict[str, Floats]:
    return {
        label: np.atleast_3d(values)[..., i]
        for name, values in draws.items()
        for i, label in enumerate(problem.labels(name))
    }
