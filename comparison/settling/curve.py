"""The exact distance to the posterior, cycle by cycle, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.settling.course import Course, course_of, out_of_reach
from miasuite.comparison.settling.frames import Frames, frames_of
from miasuite.comparison.settling.law import Settling
from miasuite.models.specification import Specification, labelled
from miasuite.models.stimulus import Stimulus, is_staged
from miasuite.support.output import Headed
from miasuite.support.presenting import Plotted
from miasuite.support.progress import progress

# A customary length for a trial, at which the network can still be far from the posterior.
CUSTOMARY_CYCLES = 20
_POINTS = 60


@dataclass(frozen=True)
class Curve:
    """`error_bound` bounds, in total variation, the error in the law at any of these cycles."""

    cycles: list[int]
    kl: list[float]
    total_variation: list[float]
    error_bound: float


def curve_at(settling: Settling | Course, cycles: Iterable[int]) -> Curve:
    points, distances = list(cycles), []
    with progress("listing cycles", len(points)) as advance:
        for cycle in points:
            distances.append(settling.distances(cycle))
            advance(1)
    kl, total_variation = zip(*distances, strict=True)
    return Curve(points, list(kl), list(total_variation), settling.error_bound(max(points)))


def overview(settling: Settling, marks: Iterable[int | None]) -> Curve | None:
    """Points spread evenly in log cycles, through cycle 20 and each of `marks` that is in reach."""
    reached = [t for t in (1, CUSTOMARY_CYCLES, *marks) if t is not None and settling.reaches(t)]
    if not reached:
        return None
    spread = np.geomspace(1, max(reached), _POINTS).round().astype(int).tolist()
    return curve_at(settling, sorted({*spread, *reached}))


@dataclass(frozen=True)
class Settlement(Headed, Plotted):
    """`kl` and `total_variation` start at cycle 1. Each is to the posterior of what is shown then.

    `cycles_needed` is the first cycle with KL at a tenth of the tolerance, or None if none was
    found or there are stages. `error_bound` bounds the error of the law at any listed cycle, in
    total variation. `words`, likeliest first, and `letters` are the law after the last cycle.
    """

    display: str
    cycles_needed: int | None
    error_bound: float
    kl: list[float] = field(repr=False)
    total_variation: list[float] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    shown: list[str] = field(repr=False)
    words: dict[str, float] = field(repr=False)
    letters: list[dict[str, float]] = field(repr=False)
    _frames: Frames | None = field(repr=False, default=None, compare=False)

    def to_frame(self) -> Any:
        """One row a cycle."""
        columns = {"kl": self.kl, "total_variation": self.total_variation}
        shown = {"shown": self.shown} if is_staged(self.display) else {}
        return pd.DataFrame({"cycle": range(1, len(self.kl) + 1), **columns, **shown})


def settlement_of(
    specification: Specification,
    stimulus: Stimulus,
    plan: Plan,
    record: dict[str, Any],
    with_frames: bool,
) -> Settlement:
    """`with_frames` adds what a page needs to play the cycles."""
    course, needed = course_of(specification, stimulus), None
    if course and stimulus.is_steady:
        needed = course.stages[0].first_cycle_below(plan.settled_kl)
    last = stimulus.cycles or plan.fixed_cycles or min(needed or plan.max_cycles, plan.max_cycles)
    if course is None or not course.reaches(last):
        raise out_of_reach(stimulus)
    curve, (words, *letters) = curve_at(course, range(1, last + 1)), course.law(last).marginals
    return Settlement(
        stimulus.text,
        needed,
        curve.error_bound,
        curve.kl,
        curve.total_variation,
        record,
        [course.at(cycle)[0].posterior.label for cycle in curve.cycles],
        *labelled(specification, words, letters[: stimulus.length]),
        frames_of(specification, course, last, plan.seed) if with_frames else None,
    )
