"""Each item's answers, tabulated over the parameters that the sums over words depend on."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from scipy.special import expit

from miasuite.models.fitting.grid import SparseGrid
from miasuite.models.fitting.hierarchical import LEAST_CHANCE, RATES, AnswerTable, Counts
from miasuite.models.fitting.word_prior import beta
from miasuite.studies.design.items import WHOLE_WORD
from miasuite.studies.fit.problem import RELIABILITIES, Problem
from miasuite.studies.fit.settings import Sampling
from miasuite.studies.fit.views import Perceivers, answer_chances, draw_views
from miasuite.support.arrays import Floats, Ints
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

# An item is given the views of at least so many trials.
_LEAST_TRIALS = 10
# One word's chance differs far more from view to view than a letter's, so it takes more of them.
_FOR_WORDS = 4
# The answers that nobody gave matter only to a check, and get this share of the views.
_FOR_UNLISTED = 0.25


def tabulate(
    problem: Problem,
    cells: Counts,
    grid: SparseGrid,
    sampling: Sampling,
    *,
    effort: float = 1,
    draw: int = 0,
    like: AnswerTable | None = None,
) -> AnswerTable:
    """Sum each item at each node, over `effort` times the usual views. Each `draw` has its own.

    With `like`, the views are spread as in that table, so the same `draw` gives the same ones.
    """
    experiment, size = problem.experiment, len(grid.powers)
    at = {name: np.full(size, value) for name, value in problem.fixed.items() if name != "hide"}
    at |= {name: expit(x) if name in RATES else x for name, x in grid.nodes.items()}
    at.setdefault("hide", np.zeros(size))
    others = {*RELIABILITIES, "hide", "lapse"}
    priors, which_prior = _distinct({n: x for n, x in at.items() if n not in others})
    reliabilities, which_reliability = _distinct({name: at[name] for name in RELIABILITIES})
    hides, which_hide = _distinct({"hide": at["hide"]})
    planned = like.planned if like else hides["hide"]
    counts, widths = view_counts(problem, sampling, effort), cells.widths

    @lru_cache(maxsize=16)
    def log_prior(length: int, context: str) -> Floats:
        return problem.priors[length].log_prior(priors, context)

    perceivers = _perceivers(problem, reliabilities)

    def log_odds(index: int) -> Floats:
        item = experiment.items[index]
        length, shown = item.display.length, item.display.observed
        views, weights = shown[None], np.ones((1, 1))
        if problem.is_brief:
            rng = generator(sampling.seed, "views", draw, index)
            views, weights = draw_views(shown, hides["hide"], planned, round(counts[index]), rng)
        chances = answer_chances(
            perceivers[length],
            item,
            cells.answers[index],
            log_prior(length, item.context if problem.candidate.contexts else ""),
            views,
            weights,
        )[: widths[index], which_prior, which_reliability, which_hide]
        logs = np.log(chances + LEAST_CHANCE)
        return np.asarray(logs[1:] - logs[0])

    values = []
    with progress("Summing over views", len(counts)) as advance:
        pool = ThreadPoolExecutor(sampling.cores)
        try:
            for found in pool.map(log_odds, range(len(counts))):
                values.append(found)
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return AnswerTable(grid, grid.coefficients(np.concatenate(values)), planned)


def unlisted_shares(
    problem: Problem, cells: Counts, point: Mapping[str, Floats], sampling: Sampling
) -> Callable[[int], Floats]:
    """From an item's index to how its last column divides among the answers that share it, shape
    (answer, exposure), for a typical participant at one value of each free parameter."""
    at = {name: np.atleast_1d(x) for name, x in {**problem.fixed, **point}.items()}
    at |= {beta(name): at["beta"][[i]] for i, name in enumerate(problem.candidate.covariates)}
    counts = view_counts(problem, sampling, _FOR_UNLISTED)

    @lru_cache(maxsize=16)
    def log_prior(length: int, context: str) -> Floats:
        return problem.priors[length].log_prior(at, context)

    perceivers = _perceivers(problem, at)

    def shares(index: int) -> Floats:
        item = problem.experiment.items[index]
        length, shown = item.display.length, item.display.observed
        specification = problem.priors[length].specification
        possible = item.answers(specification)
        unlisted = sorted(set(possible) - set(cells.answers[index]))
        views, weights = shown[None], np.ones((1, 1))
        if problem.is_brief:
            rng = generator(sampling.seed, "views", "unlisted", index)
            views, weights = draw_views(shown, at["hide"], at["hide"], round(counts[index]), rng)
        prior = log_prior(length, item.context)
        chances = answer_chances(perceivers[length], item, unlisted, prior, views, weights)[
            :-1, 0, 0
        ]
        chances = (1 - at["lapse"]) * chances + at["lapse"] / len(possible) + LEAST_CHANCE
        return np.asarray(chances / chances.sum(axis=0))

    return shares


def view_counts(problem: Problem, sampling: Sampling, effort: float = 1) -> Floats:
    """The views that are summed for each item, if the displays were brief."""
    experiment = problem.experiment
    trials = np.maximum(np.bincount(experiment.item, experiment.counts), _LEAST_TRIALS)
    is_word = [item.position == WHOLE_WORD and not item.alternatives for item in experiment.items]
    return np.asarray(effort * sampling.views * trials * np.where(is_word, _FOR_WORDS, 1))


def _perceivers(problem: Problem, reliabilities: Mapping[str, Floats]) -> dict[int, Perceivers]:
    return {
        length: Perceivers.of(prior.specification, reliabilities, problem.has_closed_form)
        for length, prior in problem.priors.items()
    }


def _distinct(values: Mapping[str, Floats]) -> tuple[dict[str, Floats], Ints]:
    """The distinct combinations of these parameters, and which of them each node has."""
    points, which = np.unique(np.column_stack(list(values.values())), axis=0, return_inverse=True)
    return dict(zip(values, points.T, strict=True)), which.ravel()
