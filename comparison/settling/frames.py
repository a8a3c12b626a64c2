"""The pools at chosen cycles: the exact law, the posterior, and where one trial stood."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from miasuite.comparison.draws.clamped import stage_networks
from miasuite.comparison.settling.course import Course
from miasuite.models.display import Display
from miasuite.models.exact.tables import columns_of
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.network.tracing import Update, trace_trial
from miasuite.support.arrays import Floats
from miasuite.support.seeds import generator

MOST_FRAMES = 200
_WORD_ROWS, _OTHER_ROWS = 8, 4
_STEPS = {"word": "3-4", "letters": "5-6"}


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
    """Each frame has a cycle and a stage, and each stage a display. The word's pool comes first."""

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


def frames_of(specification: Specification, course: Course, cycles: int, seed: int) -> Frames:
    """For a trial of so many cycles. The seed picks the one trial that is shown."""
    stimulus, targets = course.stimulus, [each.posterior.law for each in course.stages]
    frames, trial = (
        _spread(stimulus.lengths(cycles)),
        traced_trial(specification, stimulus, cycles, seed),
    )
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
