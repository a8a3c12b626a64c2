"""Each item's answers: how often they were given, and their chances tabulated over a grid."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import expit

from miasuite.models.fitting.grid import SparseGrid
from miasuite.models.fitting.hierarchical import LEAST_CHANCE, AnswerTable
from miasuite.models.fitting.inputs import RATES, RELIABILITIES, Counts
from miasuite.studies.design.items import UNKNOWN, WHOLE_WORD
from miasuite.studies.fit.problem import Problem
from miasuite.studies.fit.settings import MAX_COUNTS, Sampling
from miasuite.studies.fit.views import Perceivers, answer_chances, draw_views
from miasuite.support.arrays import Floats, Ints
from miasuite.support.errors import InputError
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

# With more possible answers than this, those that nobody gave to an item are counted as one.
_LISTED = 32
# An item is given the views of at least so many trials.
_LEAST_TRIALS = 10
# One word's chance differs far more from view to view than a letter's, so it takes more of them.
_FOR_WORDS = 4
# The answers that nobody gave matter only to a check, and get this share of the views.
_FOR_UNLISTED = 0.25


def count_responses(problem: Problem) -> Counts:
    """The tally of the responses. In a forced choice, the columns are target and foil."""
    experiment, world = problem.experiment, problem.world
    assert experiment.responses is not None
    rows = np.column_stack([experiment.item, experiment.responses, experiment.correct]).tolist()
    met: list[set[int]] = [set() for _ in experiment.items]
    for i, *answers_met in rows:
        met[i].update(answers_met)
    answers, pools = [], []
    for item, seen in zip(experiment.items, met, strict=True):
        possible = item.answers(world.specification(item.display.length))
        answers.append(list(possible) if len(possible) <= _LISTED else sorted(seen - {UNKNOWN}))
        answers[-1] = [answer for answer in answers[-1] if answer in possible]
        pools.append(len(possible))

    who = np.column_stack([experiment.participant.codes, experiment.exposure.codes])
    groups, group = np.unique(who, axis=0, return_inverse=True)
    which = np.column_stack([experiment.item, group.ravel()])
    pairs, pair = np.unique(which, axis=0, return_inverse=True)
    width = max(2, *(min(len(each) + 1, pool) for each, pool in zip(answers, pools, strict=True)))
    if len(pairs) * width > MAX_COUNTS:
        raise InputError(
            f"{experiment.name} has {len(pairs):,} combinations of item, participant and exposure "
            f"with up to {width:,} answers each, and the limit of their product is {MAX_COUNTS:,}; "
            "fit a part of it"
        )
    guess = np.zeros((len(answers), width + 1))
    for row, each, size in zip(guess, answers, pools, strict=True):
        row[: len(each)], row[len(each)] = 1 / size, (size - len(each)) / size
    columns = [{answer: column for column, answer in enumerate(each)} for each in answers]
    given, right = np.array([[columns[i].get(a, UNKNOWN) for a in both] for i, *both in rows]).T
    counts = np.zeros((len(pairs), width), dtype=np.int64)
    np.add.at(counts, (pair.ravel(), given), experiment.counts)
    (who, exposure), (item_of, group_of) = groups.T, pairs.T
    guess, pair = guess[:, :width], pair.ravel()
    return Counts(answers, guess, who, exposure, item_of, group_of, counts, pair, given, right)


def tabulate(
    problem: Problem,
    tally: Counts,
    grid: SparseGrid,
    sampling: Sampling,
    *,
    effort: float = 1,
    draw: int = 0,
    like: AnswerTable | None = None,
) -> AnswerTable:
    """Each item's answers at each node, over `effort` times the usual views, new in each `draw`.

    With `like`, the views are spread as in that table, so the same `draw` gives the same ones.
    """
    size = len(grid.powers)
    at = {
        name: np.full(size, value)
        for name, value in problem.parameters.fixed.items()
        if name != "hide"
    }
    at |= {name: expit(x) if name in RATES else x for name, x in grid.nodes.items()}
    at.setdefault("hide", np.zeros(size))
    of_model = (*RELIABILITIES, *problem.keywords)
    others = {*of_model, "hide", "lapse"}
    priors, which_prior = _distinct({n: x for n, x in at.items() if n not in others})
    numbers, which_numbers = _distinct({name: at[name] for name in of_model})
    hides, which_hide = _distinct({"hide": at["hide"]})
    planned = like.planned if like else hides["hide"]
    chances_of = _chances_over_views(
        problem, priors | numbers | hides, planned, sampling, effort, draw
    )
    widths = tally.widths

    def log_odds(index: int) -> Floats:
        chances = chances_of(index, tally.answers[index])[: widths[index]]
        logs = np.log(chances[:, which_prior, which_numbers, which_hide] + LEAST_CHANCE)
        return np.asarray(logs[1:] - logs[0])

    values = in_threads("Summing over views", log_odds, len(widths), sampling.cores)
    return AnswerTable(grid, grid.coefficients(np.concatenate(values)), planned)


def unlisted_shares(
    problem: Problem, tally: Counts, point: Mapping[str, Floats], sampling: Sampling
) -> Callable[[int], Floats]:
    """A function from an item's index to how its last column divides among the answers that share
    it, shape (answer, exposure), for a typical participant at one value of each free parameter."""
    at = {name: np.atleast_1d(x) for name, x in {**problem.parameters.fixed, **point}.items()}
    at |= {label: at["beta"][[i]] for i, label in enumerate(problem.parameters.labels("beta"))}
    at.setdefault("hide", np.zeros(1))
    chances_of = _chances_over_views(problem, at, at["hide"], sampling, _FOR_UNLISTED, "unlisted")

    def shares(index: int) -> Floats:
        item = problem.experiment.items[index]
        possible = item.answers(problem.priors[item.display.length].specification)
        chances = chances_of(index, sorted(set(possible) - set(tally.answers[index])))[:-1, 0, 0]
        chances = (1 - at["lapse"]) * chances + at["lapse"] / len(possible) + LEAST_CHANCE
        return np.asarray(chances / chances.sum(axis=0))

    return shares


def _chances_over_views(
    problem: Problem,
    at: Mapping[str, Floats],
    planned: Floats,
    sampling: Sampling,
    effort: float,
    stream: int | str,
) -> Callable[[int, list[int]], Floats]:
    """A function from an item's index and some answers to their `answer_chances`, at each prior,
    set of the model's numbers and hide rate in `at`. `stream` keys the views of a brief display."""
    experiment = problem.experiment
    trials = np.maximum(np.bincount(experiment.item, experiment.counts), _LEAST_TRIALS)
    numbers = {name: at[name] for name in RELIABILITIES}
    numbers |= {name: np.clip(at[name], *each.readable) for name, each in problem.keywords.items()}
    perceivers = {
        length: Perceivers.of(prior.specification, numbers, problem.has_closed_form)
        for length, prior in problem.priors.items()
    }

    @lru_cache(maxsize=16)
    def log_prior(length: int, context: str) -> Floats:
        return problem.priors[length].log_prior(at, context)

    def chances(index: int, answers: list[int]) -> Floats:
        item = experiment.items[index]
        length, shown = item.display.length, item.display.observed
        views, weights = shown[None], np.ones((1, 1))
        if problem.is_brief:
            is_word = item.position == WHOLE_WORD and not item.alternatives
            count = round(effort * sampling.views * trials[index] * (_FOR_WORDS if is_word else 1))
            rng = generator(sampling.seed, "views", stream, index)
            views, weights = draw_views(shown, at["hide"], planned, count, rng)
        prior = log_prior(length, item.context if problem.candidate.contexts else "")
        return answer_chances(perceivers[length], item, answers, prior, views, weights)

    return chances


def in_threads(label: str, work: Callable[[int], Any], count: int, threads: int) -> list[Any]:
    """The result of `work` at each index below `count`, found under a progress bar."""
    results = []
    with progress(label, count) as advance, ThreadPoolExecutor(threads) as pool:
        for result in pool.map(work, range(count)):
            results.append(result)
            advance(1)
    return results


def _distinct(values: Mapping[str, Floats]) -> tuple[dict[str, Floats], Ints]:
    """The distinct combinations of these parameters, and which of them each node has."""
    points, which = np.unique(np.column_stack(list(values.values())), axis=0, return_inverse=True)
    return dict(zip(values, points.T, strict=True)), which.ravel()
