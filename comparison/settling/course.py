"""The network's exact law through a whole trial, whose display may change from stage to stage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from miasuite.comparison.settling.dense import MAX_STATES
from miasuite.comparison.settling.krylov import ERROR
from miasuite.comparison.settling.law import MAX_LOSS, Settling, cycle_of
from miasuite.models.exact.word_posterior import WordPosterior, posterior_of, stage_posteriors
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus, StimulusLike
from miasuite.support.arrays import Floats, Ints, one_thread
from miasuite.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Course:
    """A `Settling` for each stage of `stimulus`. Cycles count from 1, through all the stages."""

    stimulus: Stimulus
    stages: Sequence[Settling]

    def at(self, cycle: int) -> tuple[Settling, int]:
        """The stage that a cycle falls in, and its place there, from 1."""
        for settling, (_, length) in zip(self.stages[:-1], self.stimulus.stages, strict=False):
            assert length is not None
            if cycle <= length:
                return settling, cycle
            cycle -= length
        return self.stages[-1], cycle

    def reaches(self, cycle: int) -> bool:
        return Settling.reaches(*self.at(cycle))

    def law(self, cycle: int) -> Any:
        return Settling.law(*self.at(cycle))

    def distances(self, cycle: int) -> tuple[float, float]:
        """KL and total variation to the posterior of the display that is shown during the cycle."""
        return Settling.distances(*self.at(cycle))

    def error_bound(self, cycle: int) -> float:
        """A bound, in total variation, on the error of the law at any cycle up to this one."""
        return Settling.error_bound(*self.at(cycle)) + ERROR * (len(self.stages) - 1)


def course_of(
    specification: Specification, stimulus: Stimulus, *, in_full: bool = True
) -> Course | None:
    """The course, or None beyond the limits on work or error. `in_full` is as in `posterior_of`."""
    posteriors = stage_posteriors(specification, stimulus, in_full=in_full)
    stages: list[Settling] = []
    end = None
    for posterior, (_, length) in zip(posteriors, stimulus.stages, strict=True):
        if (cycle := cycle_of(posterior, posteriors)) is None:
            return None
        first = None
        if end is not None:
            with one_thread():
                first = cycle.first_after(stages[-1].cycle, end)
            stages[-1].cycle.release()
            if abs(1 - first.sum()) > MAX_LOSS:
                return None
        stages.append(Settling(posterior, cycle, first, len(posteriors)))
        if length is not None:
            if not stages[-1].reaches(length):
                return None
            end = stages[-1].mass(length)
    return Course(stimulus, stages)


def out_of_reach(stimulus: Stimulus) -> InputError:
    return InputError(
        f"there is no exact law for {stimulus.text!r}, as exact settling is out of reach: it "
        "covers up to 5 letters of 26, and longer displays only where they are clear enough to "
        "prune; of your own models, those whose letters are independent given the word, up to 4 "
        f"letters, and any of up to {MAX_STATES:,} states. "
        + ("`validate` samples instead" if stimulus.is_steady else "`sample` and `run` still draw")
    )


@dataclass(frozen=True, eq=False)
class EndOfStages(WordPosterior):
    """The network's exact law after a trial in stages, which has no posterior of its own.

    `last` is the posterior of the last display. The evidence is NaN.
    """

    last: WordPosterior

    is_posterior: ClassVar[bool] = False

    def goodness(self, words: Ints, letters: Ints) -> Floats:
        return self.last.goodness(words, letters)


def target_of(
    specification: Specification, given: StimulusLike, *, in_full: bool = True
) -> WordPosterior:
    """What right draws follow: a steady display's posterior, or the exact law after stages."""
    stimulus = specification.stimulus(given)
    if (found := reachable_target(specification, stimulus, in_full)) is None:
        raise out_of_reach(stimulus)
    return found


def reachable_target(
    specification: Specification, stimulus: Stimulus, in_full: bool = True
) -> WordPosterior | None:
    """What right draws follow, as `target_of` gives it, or None if that law is out of reach."""
    if stimulus.is_steady:
        return posterior_of(specification, stimulus.last, in_full=in_full)
    return _end_of(specification, stimulus, in_full or specification.model.is_standard)


@lru_cache(maxsize=8)
def _end_of(specification: Specification, stimulus: Stimulus, in_full: bool) -> EndOfStages | None:
    if (course := course_of(specification, stimulus, in_full=in_full)) is None:
        return None
    assert stimulus.cycles is not None
    settling, place = course.at(stimulus.cycles)
    # The law's own small error must not make a possible state look impossible.
    law, last = settling.law(place, course.error_bound(stimulus.cycles)), settling.posterior
    assert isinstance(last, WordPosterior)
    return EndOfStages(law, math.nan, last._tables, specification, stimulus, last)
