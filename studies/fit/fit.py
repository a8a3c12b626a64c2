"""Fitting one prior to an experiment: draws, summaries, diagnostics and what to distrust."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from miasuite.studies.fit import direct, tabulated
from miasuite.studies.fit.accuracy import Accuracy, accuracy_table
from miasuite.studies.fit.approximation import Approximation
from miasuite.studies.fit.clusters import MIN_ITEMS, Clusters, allow_for
from miasuite.studies.fit.estimates import (
    Estimate,
    estimate,
    fixed_values,
    participants_draws,
    rescaled,
    shared_draws,
)
from miasuite.studies.fit.loo import pareto_k_limit, psis_loo, standard_error, untie
from miasuite.studies.fit.predictive import Check
from miasuite.studies.fit.problem import Problem
from miasuite.studies.fit.sampled import Sampled
from miasuite.studies.fit.settings import Sampling
from miasuite.support.arrays import Floats
from miasuite.support.errors import InputError
from miasuite.support.seeds import generator
from miasuite.support.tables.table import listing

MAX_R_HAT, MIN_ESS = 1.01, 400
_SHOWN = 5


@dataclass(frozen=True)
class Summary:
    """What one fit found. `pareto_k` holds the largest k, the limit and the rows above it.

    `elpd` leaves out one trial at a time, as `az.loo` does, and `item_elpd` one item.
    `approximation` is None where the likelihood is exact.
    """

    elpd: float
    item_elpd: float
    elpd_se: float
    p_loo: float
    parameters: dict[str, Estimate]
    participants: dict[str, dict[str, Estimate]]
    fixed: dict[str, float]
    divergences: int
    pareto_k: dict[str, Any]
    approximation: Approximation | None
    checks: list[Check]
    accuracy: list[Accuracy]
    reliable: bool
    warnings: list[str]

    @property
    def misses_a_check(self) -> bool:
        return any(each.missed for each in self.checks) or any(a.missed for a in self.accuracy)


@dataclass(frozen=True, eq=False)
class Fitted:
    """`pointwise` is each single trial's part of `item_elpd`, and `pareto_k` each row's k."""

    summary: Summary
    problem: Problem = field(repr=False)
    sampled: Sampled = field(repr=False)
    pointwise: Floats = field(repr=False)
    pareto_k: Floats = field(repr=False)


def check_possible(problem: Problem) -> None:
    """Refuse a prior under which a trial cannot happen."""
    experiment = problem.experiment
    impossible = (direct if problem.is_direct else tabulated).impossible_rows(problem)
    if impossible.any():
        raise InputError(
            f"{experiment.name}, row {experiment.rows[impossible.argmax()]:,}: this trial has "
            f"probability 0 under the prior {problem.candidate.name} with the fixed parameters; "
            "let the lapse rate be fitted"
        )


def fit_prior(problem: Problem, sampling: Sampling, clusters: Clusters) -> Fitted:
    """Sample one prior's model, and judge the result."""
    experiment = problem.experiment
    sampled = (direct.sample_directly if problem.is_direct else tabulated.sample_tabulated)(
        problem, sampling
    )
    shared, kinds = shared_draws(problem, sampled.draws), sampled.kind[experiment.row_of_trial]
    allowance = allow_for(
        clusters,
        {name: rescaled(name, x.ravel()) for name, x in shared.items()},
        sampled.log_likelihood.reshape(-1, sampled.log_likelihood.shape[-1]),
        kinds,
    )
    estimates = {name: estimate(name, x, allowance.excess[name]) for name, x in shared.items()}
    # Other items would move each participant's value as they move the typical one.
    participants = {
        who: {name: estimate(name, x, allowance.excess[name]) for name, x in own.items()}
        for who, own in participants_draws(problem, sampled.draws).items()
    }

    size = sampling.chains * sampling.draws
    efficiency = [each.ess_bulk / size for each in estimates.values() if each.sd > 0]
    if problem.free:
        untie(sampled.log_likelihood)
    loo = psis_loo(sampled.log_likelihood, float(np.mean(efficiency or [1.0])))
    pointwise = loo.pointwise[kinds] - allowance.overfit
    k, limit = loo.pareto_k[sampled.kind], pareto_k_limit(size)
    pareto_k = {
        "max": float(np.fmax.reduce(k)),
        "limit": limit,
        "rows_above": experiment.rows[k > limit].tolist(),
    }

    divergences = int(np.sum(sampled.statistics.get("diverging", 0)))
    own = {f"{n} of {who}": e for who, each in participants.items() for n, e in each.items()}
    doubts = diagnose(estimates | own, divergences, pareto_k)
    doubts += sampled.approximation.doubts() if sampled.approximation else []
    if clusters.items < MIN_ITEMS:
        doubts.append(
            f"The items are too few to tell how much items differ: {clusters.items}, and it takes "
            f"{MIN_ITEMS}. The intervals may not hold for others. --item names what counts as one."
        )
    elif allowance.lone:
        doubts.append(
            f"One item all but decides {listing(allowance.lone, _SHOWN)}, so the interval may not "
            "hold for others. Add items, or fix the parameter."
        )
    rng = generator(sampling.seed, "accuracy", problem.candidate.name)
    accuracy = accuracy_table(experiment, sampled.right, rng)
    summary = Summary(
        float(loo.pointwise[kinds].sum()),
        float(pointwise.sum()),
        math.sqrt(standard_error(pointwise) ** 2 + clusters.excess(pointwise, pointwise).variance),
        float(loo.effective_parameters[kinds].sum()),
        estimates,
        participants,
        fixed_values(problem),
        divergences,
        pareto_k,
        sampled.approximation,
        sampled.checks,
        accuracy,
        not doubts,
        doubts + _misses(sampled.checks, accuracy),
    )
    return Fitted(summary, problem, sampled, pointwise, k)


def _misses(checks: list[Check], accuracy: list[Accuracy]) -> list[str]:
    named: list[tuple[str, Check | Accuracy]] = [(c.statistic, c) for c in checks if c.missed]
    for row in [row for row in accuracy if row.missed][:_SHOWN]:
        where = ", ".join(filter(None, [row.condition, row.exposure]))
        named.append((f"accuracy ({where})" if where else "accuracy", row))
    return [
        f"The model does not reproduce the {name}: {each.observed:.3g} observed, "
        f"{each.lower:.3g} to {each.upper:.3g} predicted."
        for name, each in named
    ]


def diagnose(
    estimates: Mapping[str, Estimate], divergences: int, pareto_k: Mapping[str, Any]
) -> list[str]:
    """Each reason to distrust a fit. The tests are written so that NaN fails them."""
    doubts = []
    unmixed = [f"{n} {e.r_hat:.3f}" for n, e in estimates.items() if not e.r_hat <= MAX_R_HAT]
    if unmixed:
        doubts.append(
            f"The chains disagree: R-hat is above {MAX_R_HAT} ({listing(unmixed, _SHOWN)}). "
            "Raise --draws and --tune."
        )
    few = [n for n, e in estimates.items() if not (e.ess_bulk >= MIN_ESS and e.ess_tail >= MIN_ESS)]
    if few:
        doubts.append(f"The ESS is under {MIN_ESS} for {listing(few, _SHOWN)}. Raise --draws.")
    if divergences:
        doubts.append(
            f"Divergent steps: {divergences:,}. Part of the posterior may be missing. "
            "Raise --tune, or fix a parameter that the trials say little about."
        )
    if rows := pareto_k["rows_above"]:
        shown = listing(list(map(str, rows)), _SHOWN)
        doubts.append(
            f"Trials with a Pareto k above {pareto_k['limit']:.2f}: {len(rows):,} (row {shown}). "
            "They sway the fit, so its elpd may be too high."
        )
    return doubts
