"""From a user's trials and options to the problems that are fitted, with all that is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from miasuite.models.fitting import settings
from miasuite.models.fitting.candidates import ByWord, Candidate, extended
from miasuite.models.fitting.problem import Problem
from miasuite.models.fitting.trial_file import read_experiment
from miasuite.models.fitting.trials import Factor, Item, Trials
from miasuite.models.fitting.word_prior import check_contexts
from miasuite.models.font import Font
from miasuite.models.reading.predictors import read_contexts, read_covariates
from miasuite.models.world import World
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within
from miasuite.support.progress import notice
from miasuite.support.tables.table import listing


def read_problems(
    trials: Any,
    world: World,
    layout: settings.Layout,
    candidates: Sequence[Candidate],
    given: Mapping[str, Any],
    covariates: Sequence[str],
    contexts: Any,
) -> list[Problem]:
    """Each candidate as it is and then, if there are covariates or contexts, each with them."""
    if given["exponent"] is not None and not any(each.free_exponent for each in candidates):
        raise InputError("only a bare power or zipf prior has the parameter exponent; add one")
    if given["context_weight"] is not None and contexts is None:
        raise InputError("a context weight needs the contexts; give --contexts")
    if len(covariates) > settings.MAX_COVARIATES or len(set(covariates)) < len(covariates):
        raise InputError(f"give up to {settings.MAX_COVARIATES} covariates, each of them once")
    coldest, hottest = settings.MIN_FIT_TEMPERATURE, limits.TEMPERATURES[1]
    number_within("in a fit, the temperature", world.parameters["temperature"], coldest, hottest)

    expected = read_contexts(contexts)
    experiment = read_experiment(trials, world, layout, expected)
    columns = read_covariates(world, covariates, [block.length for block in experiment.blocks])
    if expected and not any(item.context for item in experiment.items):
        raise InputError(f"{experiment.name} has no trial with a context; leave out --contexts")
    _check_contexts(experiment, expected, world)
    if columns or expected:
        candidates = [*candidates, *(extended(each, columns, expected) for each in candidates)]
    problems = [Problem(experiment, world, each, given) for each in candidates]
    _check_design(problems[-1])
    for problem in problems:
        problem.priors, problem.fixed  # noqa: B018 - what does not fit is refused here
    return problems


def default_steps(problem: Problem) -> dict[str, int]:
    """Where the draws and tuning steps that this design needs are not `Sampling`'s own."""
    if problem.experiment.participant.is_given:
        return {"draws": settings.DEFAULT_POOLED_DRAWS}
    if problem.is_plain and problem.experiment.count >= settings.MANY_PLAIN_TRIALS:
        return {"draws": settings.DEFAULT_PLAIN_DRAWS, "tune": settings.DEFAULT_PLAIN_TUNE}
    return {}


def read_further(trials: Any, problem: Problem, layout: settings.Layout) -> Problem:
    """The problem with other trials in place of its own, for the same parameters."""
    old, contexts = problem.experiment, problem.candidate.contexts
    if not old.has_responses:
        raise InputError("only responses can be predicted, from a fit to responses")
    layout = replace(layout, item=None)
    new = read_experiment(trials, problem.world, layout, contexts, to_predict=True)
    if problem.candidate.covariates and {b.length for b in new.blocks} - set(problem.priors):
        raise InputError(f"{new.name} has a word length at which the covariates were not fitted")
    _check_contexts(new, contexts, problem.world)

    def aligned(role: str, factor: Factor, known: Factor) -> Factor:
        if strangers := [level for level in factor.levels if level not in known.levels]:
            raise InputError(f"{new.name}: the fit has no {role} {listing(strangers, 5)}")
        places = np.array([known.levels.index(level) for level in factor.levels])
        return Factor(known.levels, places[factor.codes])

    exposure = aligned("exposure", new.exposure, old.exposure)
    participant = aligned("participant", new.participant, old.participant)
    return replace(problem, experiment=replace(new, exposure=exposure, participant=participant))


def _check_contexts(experiment: Trials, contexts: ByWord, world: World) -> None:
    used = [(item.context, item.display.length) for item in experiment.items if item.context]
    check_contexts(contexts, used, world)


def _check_design(problem: Problem) -> None:
    experiment = problem.experiment
    if not experiment.has_responses and not (
        problem.is_plain
        and problem.world.parameters["temperature"] == 1
        and problem.given["lapse"] is None
    ):
        raise InputError(
            f"{experiment.name} has no 'response' column, and a temperature, a lapse rate, "
            "exposures, participants, alternatives, covariates and contexts belong to the "
            "perceiver; leave them out to fit the displays alone"
        )
    if experiment.participant.is_given and len(experiment.participant.levels) < 2:
        raise InputError(
            f"{experiment.name} has one participant, {experiment.participant.levels[0]!r}, and "
            "pooling needs two or more; leave out --participant"
        )
    if experiment.participant.is_given and not problem.varying:
        notice("No parameter that differs between participants is fitted, so they are all alike.")
    _note_misplaced(experiment, problem.world.loaded_font)
    is_clear = all(item.display.observed.all() for item in experiment.items)
    if is_clear and experiment.has_responses and not problem.is_brief:
        notice(
            f"{experiment.name}: every display is taken to have been seen whole. If they were "
            "shown briefly, give --exposure COLUMN, or --hide fit for a single exposure."
        )


def _note_misplaced(experiment: Trials, font: Font) -> None:
    """Positions counted from 0, or swapped columns, would turn right answers into wrong ones."""

    def is_misplaced(item: Item) -> bool:
        shown = item.display.values[item.position]
        is_letter = (shown == font.matrix).all(axis=1)
        return item.is_forced and bool(is_letter.any() and not is_letter[item.alternatives[0]])

    rows = experiment.rows[np.array(list(map(is_misplaced, experiment.items)))[experiment.item]]
    if len(rows):
        first = listing(list(map(str, rows)), 5)
        notice(
            f"{experiment.name}: in {len(rows):,} of the rows ({first}), "
            "the display shows another letter than the target at the position; positions count "
            "from 1, and the target is the right answer."
        )
