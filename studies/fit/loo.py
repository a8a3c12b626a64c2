"""Ranking priors by ArviZ's PSIS-LOO, and saying when the data cannot separate two."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import logsumexp

from miasuite.comparison.draws.arviz_adapter import az
from miasuite.studies.fit.clusters import MIN_ITEMS, Clusters
from miasuite.support.arrays import Floats, chunks

# A difference counts when it passes both: so many standard errors, and so many nats. Between
# nearly equal models the standard error is too small, which is what the second is for.
STANDARD_ERRORS, LEAST_DIFFERENCE = 2.0, 4.0
# A trial whose log likelihood moves less than this over the draws has no tail to fit.
_CONSTANT = 1e-3
# Tied log likelihoods are moved by at most this.
_SPREAD = 4e-4


@dataclass(frozen=True, eq=False)
class Loo:
    """Each trial's log predictive density with that trial left out, its Pareto k (or NaN), and
    its part of the effective number of parameters."""

    pointwise: Floats
    pareto_k: Floats
    effective_parameters: Floats


@dataclass(frozen=True)
class Difference:
    """The better's `item_elpd` less the worse's, with its standard error over items and people."""

    better: str
    worse: str
    elpd_difference: float
    standard_error: float
    separated: bool


def as_arviz(groups: Mapping[str, Any], attrs: Mapping[str, Any] | None = None) -> Any:
    """Datasets as the groups of an InferenceData on ArviZ 0, or of a DataTree on ArviZ 1."""
    if az.__version__.startswith("0."):
        return az.InferenceData(attrs=dict(attrs or {}), **groups)
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **groups})


def untie(log_likelihood: Any) -> None:
    """Spread, in place, the values (chain, draw, trial) of each trial whose lowest ones are tied.

    A response that only a lapse explains has one likelihood at most draws. Its importance ratios
    are bounded, so it is harmless, but ArviZ 1 refuses a tail of equal ratios and ArviZ 0 gives it
    k = ∞. The spread has mean 0, so the trial's elpd moves by less than 1e-7.
    """
    chains, draws, count = log_likelihood.shape
    size = chains * draws
    within_tail = min(size // 10, math.isqrt(size))
    ramp = np.linspace(-_SPREAD, _SPREAD, size).reshape(draws, chains).T[..., None]
    for trials in chunks(count, size):
        values = np.partition(log_likelihood[..., trials].reshape(size, -1), within_tail, axis=0)
        is_tied = values[within_tail] - values.min(axis=0) < _SPREAD / 10
        log_likelihood[..., trials[is_tied]] += ramp


def psis_loo(log_likelihood: Any, relative_ess: float) -> Loo:
    """PSIS-LOO of log likelihoods (chain, draw, trial), in parts so that memory is bounded."""
    chains, draws, count = log_likelihood.shape
    pointwise = log_likelihood.mean(axis=(0, 1), dtype=np.float64)
    pareto_k, effective = np.full(count, np.nan), np.zeros(count)
    varying = np.flatnonzero(np.ptp(log_likelihood, axis=(0, 1)) > _CONSTANT)
    # ArviZ 0.23 would take the scale from the user's arvizrc, and a deviance has the other sign.
    scale = {"scale": "log"} if az.__version__.startswith("0.") else {}
    for part in chunks(len(varying), chains * draws):
        trials = varying[part]
        values = log_likelihood[..., trials].astype(np.float64)
        group = xr.Dataset({"trials": (("chain", "draw", "trial"), values)})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # high values of k are reported with the fit
            data = as_arviz({"posterior": group, "log_likelihood": group})
            loo = az.loo(data, pointwise=True, reff=relative_ess, **scale)
        pointwise[trials] = loo.loo_i if hasattr(loo, "loo_i") else loo.elpd_i
        pareto_k[trials] = loo.pareto_k
        within = logsumexp(values, axis=(0, 1)) - math.log(chains * draws)
        effective[trials] = within - pointwise[trials]
    return Loo(pointwise, pareto_k, effective)


def pareto_k_limit(draws: int) -> float:
    """ArviZ's bound on a trustworthy k, which is stricter when there are few draws."""
    return min(0.7, 1 - 1 / math.log10(draws))


def standard_error(pointwise: Floats) -> float:
    """The standard error of a sum over independent trials."""
    return float(np.sqrt(len(pointwise) * pointwise.var()))


def rank(
    pointwise: Mapping[str, Floats], clusters: Clusters, errors: Mapping[str, float] | None = None
) -> tuple[list[str], list[Difference]]:
    """The priors, best first, and the difference within every pair.

    `errors` holds how far each elpd moved in a second computation. A difference must outlast that.
    """
    errors = errors or dict.fromkeys(pointwise, 0.0)
    ranking = sorted(pointwise, key=lambda name: -pointwise[name].sum())
    differences = []
    for better, worse in combinations(ranking, 2):
        gaps = pointwise[better] - pointwise[worse]
        gap, moved = float(gaps.sum()), abs(errors[better] - errors[worse])
        variance, excess = standard_error(gaps) ** 2, clusters.excess(gaps, pointwise[better])
        needed = max(STANDARD_ERRORS * excess.reach(variance), LEAST_DIFFERENCE)
        separated = clusters.items >= MIN_ITEMS and gap - moved > needed
        error = math.sqrt(variance + excess.variance)
        differences.append(Difference(better, worse, gap, error, separated))
    return ranking, differences
