"""The course of settling as data: the distance cycle by cycle, and the pools at chosen cycles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from miasuite.comparison.draws.clamped import stage_networks
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.settling.course import Course, course_of, out_of_reach
from miasuite.comparison.settling.law import Settling
from miasuite.models.display import Display
from miasuite.models.exact.tables import columns_of
from miasuite.models.specification import Specification, labelled
from miasuite.models.stimulus import Stimulus, is_staged
from miasuite.network.tracing import Update, trace_trial
from miasuite.support.arrays import Floats
from miasuite.support.output import Headed
from miasuite.support.presenting import Plotted
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

MOST_FRAMES = 200
_WORD_ROWS, _OTHER_ROWS = 8, 4
_STEPS = {"word": "3-4", "letters": "5-6"}
# A customary length for a trial, at which the network can still be far from the posterior.
CUSTOMARY_CYCLES = 20
_POINTS = 60


@dataclass(frozen=True, eq=False)
class Pool:
    """A row for each of the units `labels`, then one that sums the others, if it `has_others`.

    `law` has shape (frame, row) and `posterior` (stage, row). At each frame the trial had the unit
    `chosen` on, which falls in the row `chosen_rows`.
    """

    name: str
    labels: list[str]
    has_others: bool
    law: Floats
    posterior: Floats
    chosen: list[str]
    chosen_rows: list[int]


@dataclass(frozen=True, eq=False)
class Frames:
    """The pools at chosen cycles: the exact law, the posterior, and where one trial stood.

    Each frame has a cycle and a stage, and each stage a display. The word's pool comes first.
    """

    specification: Specification
    cycles: list[int]
    stages: list[int]
    displays: list[Display]
    pools: list[Pool]


def traced_trial(
    specification: Specification, stimulus: Stimulus, cycles: int, seed: int
) -> list[Update]:
    """Every update of one trial of the model's own network."""
    networks = stage_networks(specification, stimulus)
    pools = [
        (_STEPS.get(each.variable.name, ""), each.name, each.variable.labels)
        for each in columns_of(networks[0].variables)
    ]
    stages = list(zip((each.pools for each in networks), stimulus.lengths(cycles), strict=True))
    return list(trace_trial(stages, pools, generator(seed, "trace", stimulus.text)))


def _frames_of(specification: Specification, course: Course, cycles: int, seed: int) -> Frames:
    """The frames of a trial of so many cycles. The seed picks the one trial that is shown."""
    stimulus, targets = course.stimulus, [each.posterior.law for each in course.stages]
    frames = _spread(stimulus.lengths(cycles))
    trial = traced_trial(specification, stimulus, cycles, seed)
    laws = zip(*(course.law(cycle).marginals for cycle in frames), strict=True)
    posteriors = zip(*(each.marginals for each in targets), strict=True)
    chosen = {(update.pool, update.cycle): update.chosen for update in trial}
    pools = [
        _pool(
            column.name,
            column.variable.labels,
            np.array(law),
            np.array(posterior),
            [chosen[column.name, cycle] for cycle in frames],
        )
        for column, law, posterior in zip(targets[0].columns, laws, posteriors, strict=True)
    ]
    return Frames(specification, list(frames), list(frames.values()), stimulus.displays, pools)


def _spread(lengths: Sequence[int]) -> dict[int, int]:
    """Cycles, each with its stage. Where they are too many, they thin out as a stage goes on."""
    share = MOST_FRAMES if sum(lengths) <= MOST_FRAMES else max(2, MOST_FRAMES // len(lengths))
    frames = {}
    for stage, (length, end) in enumerate(zip(lengths, accumulate(lengths), strict=True)):
        count, place = min(share, length), 0
        for left in reversed(range(count)):
            # Equal ratios to the stage's end, once they make a step of a cycle or more.
            place = max(place + 1, int(place * (length / max(place, 1)) ** (1 / (left + 1))))
            frames[end - length + place if left else end] = stage
    return frames


def _pool(
    name: str, labels: Sequence[str], law: Floats, posterior: Floats, chosen: list[str]
) -> Pool:
    """The units that are likeliest at any time get rows, in the order of the posterior."""
    most = _WORD_ROWS if name == "word" else _OTHER_ROWS
    peak = np.maximum(law.max(axis=0), posterior.max(axis=0))
    units = np.argsort(-peak, kind="stable")[: most + (len(labels) == most + 1)]
    units = units[np.argsort(-posterior.max(axis=0)[units], kind="stable")]
    named, others = [labels[unit] for unit in units], len(labels) > len(units)

    def rows(table: Floats) -> Floats:
        rest = np.delete(table, units, axis=1).sum(axis=1)
        return np.column_stack([table[:, units], rest]) if others else table[:, units]

    places = [named.index(label) if label in named else len(named) for label in chosen]
    return Pool(name, named, others, rows(law), rows(posterior), chosen, places)


@dataclass(frozen=True)
class Curve:
    """Distances to the posterior. `error_bound` is on the law at any cycle, in total variation."""

    cycles: list[int]
    kl: list[float]
    total_variation: list[float]
    error_bound: float


def _curve_at(settling: Settling | Course, cycles: Iterable[int]) -> Curve:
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
    return _curve_at(settling, sorted({*spread, *reached}))


@dataclass(frozen=True)
class Settlement(Headed, Plotted):
    """The exact `kl` and `total_variation` from cycle 1 on, to the posterior of what is shown then.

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
    """The result of `settle`. `with_frames` adds what a page needs to play the cycles."""
    course, needed = course_of(specification, stimulus), None
    if course and stimulus.is_steady:
        needed = course.stages[0].first_cycle_below(plan.settled_kl)
    last = stimulus.cycles or plan.fixed_cycles or min(needed or plan.max_cycles, plan.max_cycles)
    if course is None or not course.reaches(last):
        raise out_of_reach(stimulus)
    curve, (words, *letters) = _curve_at(course, range(1, last + 1)), course.law(last).marginals
    return Settlement(
        stimulus.text,
        needed,
        curve.error_bound,
        curve.kl,
        curve.total_variation,
        record,
        [course.at(cycle)[0].posterior.label for cycle in curve.cycles],
        *labelled(specification, words, letters[: stimulus.length]),
        _frames_of(specification, course, last, plan.seed) if with_frames else None,
    )
