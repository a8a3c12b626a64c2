"""Where to put the grid: around the posterior, which a quick pooled fit finds first."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from miasuite.models.fitting.free_reports import free_report_model
from miasuite.models.fitting.grid import Axis, SparseGrid
from miasuite.models.fitting.hierarchical import RATES, Counts, hierarchical_model
from miasuite.models.fitting.word_prior import beta
from miasuite.studies.fit.cells import count_responses
from miasuite.studies.fit.peak import Peak, find_peak, natural_values
from miasuite.studies.fit.problem import RELIABILITIES, Problem
from miasuite.studies.fit.settings import Sampling
from miasuite.studies.fit.table import tabulate
from miasuite.support.arrays import Floats

_ROUNDS, _EFFORT, _SDS = 4, 0.1, 5.0
# The first ranges, on the grid's scales. A covariate's is in units of its SD.
_FIRST = {
    "exponent": (-0.7, 1.7),
    "beta": (-1.5, 1.5),
    "context_weight": (-3.0, 3.0),
    "hide": (-1.5, 3.0),
    **dict.fromkeys(RELIABILITIES, (1.0, 5.0)),
}
# How far from the typical value participants are expected to lie.
_PARTICIPANTS = {"exponent": 0.7, "hide": 0.8}
_LOG_ODDS = 12.0


def readable_model(problem: Problem, sampling: Sampling) -> Any:
    """The problem's declarative `pm.Model`: exact if it `is_direct`, and else on its first grid."""
    if problem.is_direct:
        trials = problem.experiment
        blocks = trials.one_by_one().blocks
        return free_report_model(problem.parameters, problem.priors, blocks, trials.trial_labels)
    cells = count_responses(problem.experiment, problem.world)
    grid, _ = place_grid(problem, cells, sampling)
    return hierarchical_model(problem.parameters, cells, tabulate(problem, cells, grid, sampling))


def place_grid(
    problem: Problem, cells: Counts, sampling: Sampling
) -> tuple[SparseGrid, Peak | None]:
    """A grid over the likely values, and the pooled model's peak if it has any free parameter."""
    first = {name: np.array(_FIRST[name]) for name in problem.free if name in _FIRST}
    if "beta" in first:
        spreads = [problem.spread(beta(name)) for name in problem.candidate.covariates]
        first["beta"] = first["beta"][:, None] / spreads
    grid, peak = _grid(problem, _by_axis(problem, first), {}), None
    for number in range(_ROUNDS if problem.free else 0):
        table = tabulate(problem, cells, grid, sampling, effort=_EFFORT)
        model = hierarchical_model(problem.parameters, cells, table, pooled=True)
        peak = find_peak(model, peak)
        reach = _SDS * np.sqrt(np.diag(peak.covariance))
        points = natural_values(model, [peak.shifted(side * reach) for side in (0, -1, 1)])
        values = on_axes(problem, {n: np.stack([p[n] for p in points]) for n in problem.free})
        is_settled = share_outside(grid, {name: x[:1] for name, x in values.items()}) == 0
        grid = _grid(problem, values, {})
        if is_settled and (number or "hide" in problem.free):
            break
    if peak is not None:
        grid = _grid(problem, values, {n: _PARTICIPANTS.get(n, 0.0) for n in problem.varying})
    return grid, peak


def on_axes(problem: Problem, draws: Mapping[str, Floats]) -> dict[str, Floats]:
    """From draws (draw, ...) of the model's variables to those of each axis, on its scale."""
    own = {name: draws.get(f"participant_{name}", draws[name]) for name in problem.free}
    scaled = {
        name: np.clip(logit(x), -_LOG_ODDS, _LOG_ODDS) if name in RATES else x
        for name, x in own.items()
        if name != "lapse"
    }
    return _by_axis(problem, scaled)


def grid_around(problem: Problem, values: Mapping[str, Floats], extra: int) -> SparseGrid:
    """A grid that holds all the `values` that `on_axes` gave."""
    return SparseGrid(_grid(problem, values, {}).axes, extra)


def share_outside(grid: SparseGrid, values: Mapping[str, Floats]) -> float:
    """The largest share of any axis's values that lie outside its range."""
    shares = [
        np.mean((x < grid.axes[name].lower) | (x > grid.axes[name].upper))
        for name, x in values.items()
    ]
    return float(max(shares, default=0.0))


def _by_axis(problem: Problem, values: Mapping[str, Floats]) -> dict[str, Floats]:
    found = {name: x for name, x in values.items() if name != "beta"}
    return found | {
        beta(name): values["beta"][:, i] for i, name in enumerate(problem.candidate.covariates)
    }


def _grid(
    problem: Problem, values: Mapping[str, Floats], margins: Mapping[str, float]
) -> SparseGrid:
    if "hide" in problem.fixed:
        values = {**values, "hide": logit(problem.fixed["hide"])}
    axes = {}
    for name, x in values.items():
        scale = 1.0 if name in RATES else 1 / problem.spread(name)
        scale *= 1.0 if name == "hide" else min(1.0, problem.world.parameters["temperature"])
        margin = margins.get(name, 0.0) + 0.1 * scale
        axes[name] = Axis(float(x.min()) - margin, float(x.max()) + margin, scale)
    return SparseGrid(axes)
