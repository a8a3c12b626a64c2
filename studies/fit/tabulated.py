"""Sampling any design through a table of each item's answers, and measuring that table's error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce

import numpy as np

from miasuite.models.fitting.grid import SparseGrid
from miasuite.models.fitting.hierarchical import (
    AnswerTable,
    Counts,
    chance_function,
    hierarchical_model,
)
from miasuite.studies.design.items import WHOLE_WORD
from miasuite.studies.fit.approximation import Approximation, Change, change_of
from miasuite.studies.fit.cells import count_responses
from miasuite.studies.fit.deviance import deviance_check
from miasuite.studies.fit.estimates import shared_draws
from miasuite.studies.fit.loo import standard_error
from miasuite.studies.fit.placement import grid_around, on_axes, place_grid
from miasuite.studies.fit.predictive import REPLICATES
from miasuite.studies.fit.problem import Problem
from miasuite.studies.fit.sampled import Sampled, evenly, sample, shape_of
from miasuite.studies.fit.settings import Sampling
from miasuite.studies.fit.table import tabulate
from miasuite.support.arrays import Bools, Floats, Ints
from miasuite.support.progress import progress

# The degrees added to a grid to test it, and the most times that a fit is run.
_FINER, _ATTEMPTS = 2, 2


@dataclass(frozen=True, eq=False)
class _TabulatedDraws:
    """Draws (chain, draw, ...), at which the cells' chances can be read off any table."""

    problem: Problem
    cells: Counts
    draws: Mapping[str, Floats]
    _functions: dict[AnswerTable, Callable[[Mapping[str, Floats]], Floats]] = field(
        default_factory=dict
    )

    @cached_property
    def flat(self) -> dict[str, Floats]:
        return {name: x.reshape(-1, *x.shape[2:]) for name, x in self.draws.items()}

    @property
    def count(self) -> int:
        return max(map(len, self.flat.values()), default=1)

    @property
    def chosen(self) -> Ints:
        return evenly(self.count, REPLICATES)

    def chances(self, table: AnswerTable) -> Callable[[int], Floats]:
        """From the index of a draw to the chances (cell, column)."""
        if table not in self._functions:
            model = hierarchical_model(self.problem.parameters, self.cells, table)
            self._functions[table] = chance_function(model)
        function = self._functions[table]
        return lambda draw: function({name: x[draw] for name, x in self.flat.items()})

    def finer_grid(self, grid: SparseGrid) -> SparseGrid:
        """One that holds every draw, with more terms than `grid`."""
        return grid_around(self.problem, on_axes(self.problem, self.flat), grid.extra + _FINER)

    def change(self, before: AnswerTable, after: AnswerTable, *, is_fresh: bool = False) -> Change:
        cells, logs = self.cells, []
        for chances in map(self.chances, (before, after)):
            logs.append(np.log([chances(d)[cells.cell, cells.given] for d in self.chosen]))
        difference = logs[1] - logs[0]
        if is_fresh:
            # The log of a mean over views is too low on average, in both tables alike. Twice the
            # change from pooling their views has the noise of the difference, and that bias too.
            difference = 2 * np.logaddexp(0, difference) - 2 * np.log(2)
        experiment = self.problem.experiment
        shared = shared_draws(self.problem, self.draws)
        return change_of(
            difference @ experiment.counts,
            {name: x.ravel()[self.chosen] for name, x in shared.items()},
            standard_error(logs[0].mean(axis=0)[experiment.row_of_trial]),
        )


def sample_tabulated(problem: Problem, sampling: Sampling) -> Sampled:
    """If a finer grid around the draws would change the fit, it is run again on that grid."""
    cells = count_responses(problem.experiment, problem.world)
    grid, peak = place_grid(problem, cells, sampling)
    finer = tabulate(problem, cells, grid, sampling)
    for _ in range(_ATTEMPTS):
        table = finer
        model = hierarchical_model(problem.parameters, cells, table)
        draws, statistics = sample(model, problem, sampling, peak)
        posterior = _TabulatedDraws(problem, cells, draws)
        finer = tabulate(problem, cells, posterior.finer_grid(table.grid), sampling, like=table)
        interpolation = posterior.change(table, finer)
        if not interpolation.matters:
            break
    views = None
    if problem.is_brief:
        fresh = tabulate(problem, cells, table.grid, sampling, like=table, draw=1)
        views = posterior.change(table, fresh, is_fresh=True)

    chances, width = posterior.chances(table), cells.counts.shape[1]
    kinds, kind = np.unique(cells.cell * width + cells.given, return_inverse=True)
    log_likelihood = np.empty((posterior.count, len(kinds)), "f4" if draws else "f8")
    with progress(f"Checking {problem.candidate.name}", posterior.count) as advance:
        for draw in range(posterior.count):
            log_likelihood[draw] = np.log(chances(draw).ravel()[kinds])
            advance(1)
    deviance = deviance_check(
        problem, cells, lambda replicate: chances(posterior.chosen[replicate]), draws, sampling
    )
    return Sampled(
        draws,
        statistics,
        log_likelihood.reshape(*shape_of(problem, sampling), -1),
        kind,
        np.array([chances(draw)[cells.cell, cells.right] for draw in posterior.chosen]),
        [deviance],
        Approximation(interpolation, views),
    )


def predict(
    problem: Problem, draws: Mapping[str, Floats], sampling: Sampling
) -> tuple[Floats, Floats]:
    """The posterior mean chance of each row's response, and of its right answer."""
    cells = count_responses(problem.experiment, problem.world)
    posterior = _TabulatedDraws(problem, cells, draws)
    table = tabulate(problem, cells, posterior.finer_grid(SparseGrid({})), sampling)
    chances = posterior.chances(table)
    mean = reduce(np.add, map(chances, range(posterior.count))) / posterior.count
    return mean[cells.cell, cells.given], mean[cells.cell, cells.right]


def impossible_rows(problem: Problem) -> Bools:
    """Whether each row has probability 0, whatever the free parameters are."""
    experiment = problem.experiment
    if problem.fixed.get("lapse") != 0 or experiment.responses is None:
        return np.zeros(len(experiment.rows), dtype=bool)
    # Any letter can be perceived, so only a word that the prior rules out cannot be reported.
    typical = dict.fromkeys(["exponent", "context_weight", *problem.labels("beta")], 0.5)

    @cache
    def is_out(length: int, context: str) -> Bools:
        return np.asarray(problem.priors[length].log_prior(typical, context)[:, 0] == -np.inf)

    items = [experiment.items[i] for i in experiment.item]
    return np.array(
        [
            item.position == WHOLE_WORD and is_out(item.display.length, item.context)[response]
            for item, response in zip(items, experiment.responses, strict=True)
        ]
    )
