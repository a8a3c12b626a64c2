"""Each item's answers, tabulated over the parameters that the sums over words depend on."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit

from miasuite.models.fitting.cells import Cells, possible_answers
from miasuite.models.fitting.grid import Grid
from miasuite.models.fitting.problem import RELIABILITIES, Problem
from miasuite.models.fitting.settings import Sampling
from miasuite.models.fitting.trials import WHOLE_WORD
from miasuite.models.fitting.views import answer_chances, draw_views
from miasuite.models.fitting.word_prior import beta
from miasuite.support.arrays import Floats, Ints
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

# These are interpolated in log odds, and the coefficients of the log prior as they are.
RATES = ("context_weight", "hide", *RELIABILITIES)
# Added to every chance, so that its log is finite.
LEAST_CHANCE = 1e-30
# An item is given the views of at least so many trials.
_LEAST_TRIALS = 10
# One word's chance differs far more from view to view than a letter's, so it takes more of them.
_FOR_WORDS = 4
# The answers that nobody gave matter only to a check, and get this share of the views.
_FOR_UNLISTED = 0.25


@dataclass(frozen=True, eq=False)
class Table:
    """The log odds of each answer against its item's first, as polynomials on a grid.

    `coefficients` has shape (outcome, term). The outcomes are the items' columns but the first.
    `planned` holds the hide rates that the views were spread for.
    """

    grid: Grid
    coefficients: Floats
    planned: Floats


def tabulate(
    problem: Problem,
    cells: Cells,
    grid: Grid,
    sampling: Sampling,
    *,
    effort: float = 1,
    draw: int = 0,
    like: Table | None = None,
) -> Table:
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

    def log_odds(index: int) -> Floats:
        item = experiment.items[index]
        length, shown = item.display.length, item.display.observed
        views, weights = shown[None], np.ones((1, 1))
        if problem.is_brief:
            rng = generator(sampling.seed, "views", draw, index)
            views, weights = draw_views(shown, hides["hide"], planned, round(counts[index]), rng)
        chances = answer_chances(
            problem.priors[length].specification,
            item,
            cells.answers[index],
            log_prior(length, item.context if problem.candidate.contexts else ""),
            reliabilities,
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
    return Table(grid, grid.coefficients(np.concatenate(values)), planned)


def unlisted_shares(
    problem: Problem, cells: Cells, point: Mapping[str, Floats], sampling: Sampling
) -> Callable[[int], Floats]:
    """From an item's index to how its last column divides among the answers that share it, shape
    (answer, exposure), for a typical participant at one value of each free parameter."""
    at = {name: np.atleast_1d(x) for name, x in {**problem.fixed, **point}.items()}
    at |= {beta(name): at["beta"][[i]] for i, name in enumerate(problem.candidate.covariates)}
    counts = view_counts(problem, sampling, _FOR_UNLISTED)

    @lru_cache(maxsize=16)
    def log_prior(length: int, context: str) -> Floats:
        return problem.priors[length].log_prior(at, context)

    def shares(index: int) -> Floats:
        item = problem.experiment.items[index]
        length, shown = item.display.length, item.display.observed
        specification = problem.priors[length].specification
        possible = possible_answers(item, specification)
        unlisted = sorted(set(possible) - set(cells.answers[index]))
        views, weights = shown[None], np.ones((1, 1))
        if problem.is_brief:
            rng = generator(sampling.seed, "views", "unlisted", index)
            views, weights = draw_views(shown, at["hide"], at["hide"], round(counts[index]), rng)
        prior = log_prior(length, item.context)
        chances = answer_chances(specification, item, unlisted, prior, at, views, weights)[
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


def _distinct(values: Mapping[str, Floats]) -> tuple[dict[str, Floats], Ints]:
    """The distinct combinations of these parameters, and which of them each node has."""
    points, which = np.unique(np.column_stack(list(values.values())), axis=0, return_inverse=True)
    return dict(zip(values, points.T, strict=True)), which.ravel()
