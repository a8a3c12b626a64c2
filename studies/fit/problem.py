"""The problems that a fit solves, one for each prior: their parameters, and all that is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from miasuite.models.candidates import ByWord, Candidate, extended
from miasuite.models.exact.layers import has_closed_form, layers_of
from miasuite.models.fitting.word_prior import WordPrior, beta
from miasuite.models.specification import Specification
from miasuite.studies.design.combinations import refuse_fit
from miasuite.studies.design.predictors import check_contexts, read_contexts, read_covariates
from miasuite.studies.design.world import World
from miasuite.studies.fit import settings
from miasuite.studies.fit.trial_file import read_experiment
from miasuite.studies.fit.trials import Labels, Trials
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within
from miasuite.support.limits import DEFAULT_RELIABILITY
from miasuite.support.progress import notice
from miasuite.support.tables.table import listing

if TYPE_CHECKING:
    from miasuite.models.fitting.parameters import FitParameters


RELIABILITIES = ("letter_reliability", "feature_reliability")


@dataclass(frozen=True, eq=False)
class Problem:
    """`given` maps a parameter to what `settings.check_given` allows."""

    experiment: Trials
    world: World
    candidate: Candidate
    given: Mapping[str, Any]

    @property
    def is_brief(self) -> bool:
        """Whether features are hidden at random, so that the display is not what was seen."""
        return self.experiment.exposure.is_given or self.given.get("hide") is not None

    @cached_property
    def is_free_report(self) -> bool:
        """Whether these are free reports of known views, under one set of four parameters."""
        return not (
            self.is_brief
            or self.experiment.participant.is_given
            or self.candidate.covariates
            or self.candidate.contexts
            or any(item.alternatives for item in self.experiment.items)
        )

    @cached_property
    def has_closed_form(self) -> bool:
        """Whether the model follows the formulas in `noise.py`, and need not be read again."""
        return all(has_closed_form(prior.specification) for prior in self.priors.values())

    @property
    def is_direct(self) -> bool:
        """Whether NUTS can work on the compiled likelihood itself, and needs no table of it."""
        return self.is_free_report and self.has_closed_form

    @cached_property
    def parameters(self) -> "FitParameters":
        """What the PyMC models need to know of the parameters."""
        from miasuite.models.fitting.parameters import FitParameters

        dims = {name: self.dims(name) for name in self.free}
        spreads = [self.spread(beta(name)) for name in self.candidate.covariates]
        return FitParameters(
            self.names, self.fixed, dims, self.given, self.varying, self.coords, spreads
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The parameters that the model has, fixed or not."""
        has = {
            "exponent": self.candidate.free_exponent,
            "beta": self.candidate.covariates,
            "context_weight": self.candidate.contexts,
            "hide": self.is_brief,
            **dict.fromkeys(RELIABILITIES, True),
            "lapse": self.experiment.has_responses,
        }
        return tuple(name for name in has if has[name])

    @cached_property
    def fixed(self) -> dict[str, Any]:
        """The values that are not fitted, also of an exponent or a lapse that the model lacks.

        `hide` is a list with a rate for each exposure.
        """
        # Fewer features and less reliable ones look alike, so only one of the two is fitted.
        fixed: dict[str, Any] = {
            name: DEFAULT_RELIABILITY
            for name in RELIABILITIES
            if self.is_brief and self.given.get(name) is None
        }
        fixed |= {n: float(value) for n, value in self.given.items() if isinstance(value, Real)}
        levels, hide = self.experiment.exposure.levels, self.given.get("hide")
        if isinstance(hide, Mapping):
            fixed["hide"] = _by_exposure({str(k): v for k, v in hide.items()}, self.experiment)
        elif "hide" in fixed:
            fixed["hide"] = [fixed["hide"]] * len(levels)
        absent = {"exponent": 1.0, "lapse": 0.0}
        return fixed | {name: value for name, value in absent.items() if name not in self.names}

    @property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.fixed)

    @property
    def varying(self) -> tuple[str, ...]:
        """The parameters that differ between participants: one of bias and one of accuracy."""
        wanted = ("exponent", "hide" if "hide" in self.free else "lapse")
        is_pooled = self.experiment.participant.is_given
        return tuple(name for name in wanted if is_pooled and name in self.free)

    @cached_property
    def priors(self) -> dict[int, WordPrior]:
        """By word length."""
        lengths = sorted({item.display.length for item in self.experiment.items})
        return {n: WordPrior(self.world.specification(n), self.candidate) for n in lengths}

    @property
    def coords(self) -> dict[str, tuple[str, ...]]:
        """The labels along each dimension that a parameter can have."""
        return {
            "exposure": self.experiment.exposure.levels,
            "participant": self.experiment.participant.levels,
            "covariate": tuple(self.candidate.covariates),
        }

    def dims(self, variable: str) -> tuple[str, ...]:
        """The dimensions of one of the model's variables."""
        name = variable.removeprefix("participant_")
        has = {
            "participant": name != variable or name.endswith("_z"),
            "exposure": name == "hide" and self.experiment.exposure.is_given,
            "covariate": name == "beta",
        }
        return tuple(dimension for dimension in has if has[dimension])

    def labels(self, name: str) -> list[str]:
        """What each element of a parameter is called, as in `hide[short]`."""
        levels = [self.coords[dimension] for dimension in self.dims(name)]
        return [f"{name}[{level}]" for level in levels[0]] if levels else [name]

    def spread(self, coefficient: str) -> float:
        """The SD over words of what a coefficient of the log prior multiplies, or 1 if it is 0."""
        return max(float(p.predictors[coefficient].std()) for p in self.priors.values()) or 1.0


def _by_exposure(rates: Mapping[str, float], experiment: Trials) -> list[float]:
    levels = experiment.exposure.levels
    if not experiment.exposure.is_given:
        raise InputError("a hide rate for each exposure needs their column; give --exposure")
    for exposure in rates:
        if exposure not in levels:
            raise InputError(
                f"{experiment.name}: the exposure {exposure!r} has no trials; the exposures are "
                + ", ".join(levels)
            )
    for exposure in levels:
        if exposure not in rates:
            raise InputError(f"the exposure {exposure!r} has no hide rate; fix all of them or none")
    return [float(rates[exposure]) for exposure in levels]


# The displays of an experiment on which a user's model is held to its tables.
_CHECKED_DISPLAYS = 12


def read_problems(
    trials: Any,
    world: World,
    layout: settings.TrialColumns,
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
    if problems[0].has_closed_form:
        return problems
    idle = _idle_reliabilities(problems[0])
    return [replace(each, given={**given, **idle}) for each in problems]


def _idle_reliabilities(problem: Problem) -> dict[str, float]:
    """Refuse a model that cannot be fitted. Of one that can, fix any reliability that it ignores."""
    experiment, name = problem.experiment, problem.world.model.name
    if not experiment.has_responses:
        raise InputError(f"displays alone are fitted only by the standard model, not by {name}")
    for length, prior in problem.priors.items():
        displays = list(
            dict.fromkeys(i.display for i in experiment.items if i.display.length == length)
        )
        refuse_fit(prior.specification, displays[:: 1 + len(displays) // _CHECKED_DISPLAYS])

    def is_idle(specification: Specification, reliability: str) -> bool:
        changed: dict[str, Any] = {reliability: 0.8}
        one, other = map(layers_of, (specification, replace(specification, **changed)))
        return bool(one and other and one.is_close(other))

    specifications = [prior.specification for prior in problem.priors.values()]
    idle = [each for each in RELIABILITIES if all(is_idle(s, each) for s in specifications)]
    for each in (each for each in idle if each in problem.free or problem.given[each] is not None):
        notice(f"The {each.replace('_', ' ')} makes no difference to {name}, and is not fitted.")
    return dict.fromkeys(idle, limits.DEFAULT_RELIABILITY)


def default_steps(problem: Problem) -> dict[str, int]:
    """Where the draws and tuning steps that this design needs are not `Sampling`'s own."""
    if problem.experiment.participant.is_given:
        return {"draws": settings.DEFAULT_POOLED_DRAWS}
    if problem.is_direct and problem.experiment.count >= settings.MANY_DIRECT_TRIALS:
        return {"draws": settings.DEFAULT_DIRECT_DRAWS, "tune": settings.DEFAULT_DIRECT_TUNE}
    return {}


def read_further(trials: Any, problem: Problem, layout: settings.TrialColumns) -> Problem:
    """The problem with other trials in place of its own, for the same parameters."""
    old, contexts = problem.experiment, problem.candidate.contexts
    if not old.has_responses:
        raise InputError("only responses can be predicted, from a fit to responses")
    layout = replace(layout, item=None)
    new = read_experiment(trials, problem.world, layout, contexts, to_predict=True)
    if problem.candidate.covariates and {b.length for b in new.blocks} - set(problem.priors):
        raise InputError(f"{new.name} has a word length at which the covariates were not fitted")
    _check_contexts(new, contexts, problem.world)

    def aligned(role: str, factor: Labels, known: Labels) -> Labels:
        if strangers := [level for level in factor.levels if level not in known.levels]:
            raise InputError(f"{new.name}: the fit has no {role} {listing(strangers, 5)}")
        places = np.array([known.levels.index(level) for level in factor.levels])
        return Labels(known.levels, places[factor.codes])

    exposure = aligned("exposure", new.exposure, old.exposure)
    participant = aligned("participant", new.participant, old.participant)
    return replace(problem, experiment=replace(new, exposure=exposure, participant=participant))


def _check_contexts(experiment: Trials, contexts: ByWord, world: World) -> None:
    used = [(item.context, item.display.length) for item in experiment.items if item.context]
    check_contexts(contexts, used, world)


def _check_design(problem: Problem) -> None:
    experiment = problem.experiment
    if not experiment.has_responses and not (
        problem.is_free_report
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
    is_clear = all(item.display.observed.all() for item in experiment.items)
    if is_clear and experiment.has_responses and not problem.is_brief:
        notice(
            f"{experiment.name}: every display is taken to have been seen whole. If they were "
            "shown briefly, give --exposure COLUMN, or --hide fit for a single exposure."
        )
