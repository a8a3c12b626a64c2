"""Trials counted by item, participant and exposure, with a column for each answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from miasuite.models.fitting.settings import MAX_CELLS
from miasuite.models.fitting.trials import UNKNOWN, WHOLE_WORD, Item, Trials
from miasuite.models.specification import Specification
from miasuite.models.world import World
from miasuite.support.arrays import Floats, Ints
from miasuite.support.errors import InputError

# With more possible answers than this, those that nobody gave to an item are counted as one.
_LISTED = 32


@dataclass(frozen=True, eq=False)
class Cells:
    """A group is a participant at an exposure, and a cell is an item shown to a group.

    answers: for each item, the answers that have a column, in order. Any others share the next.
    guess: the chance of each column on a lapse, shape (item, column); 0 where there is none.
    participant, exposure: of each group. item, group: of each cell.
    counts: the responses, shape (cell, column).
    cell, given, right: of each row, its cell and the columns of its response and right answer.
    """

    answers: list[list[int]]
    guess: Floats
    participant: Ints
    exposure: Ints
    item: Ints
    group: Ints
    counts: Ints
    cell: Ints
    given: Ints
    right: Ints

    @property
    def widths(self) -> Ints:
        """The columns that each item has."""
        return np.asarray((self.guess > 0).sum(axis=1))


def possible_answers(item: Item, specification: Specification) -> Sequence[int]:
    """Indices into the word pool or the alphabet."""
    pool = specification.words if item.position == WHOLE_WORD else specification.font.letters
    return item.alternatives or range(len(pool))


def count_cells(experiment: Trials, world: World) -> Cells:
    """Gather an experiment's responses. In a forced choice, the columns are target and foil."""
    assert experiment.responses is not None
    rows = np.column_stack([experiment.item, experiment.responses, experiment.correct]).tolist()
    met: list[set[int]] = [set() for _ in experiment.items]
    for i, *answers_met in rows:
        met[i].update(answers_met)
    answers, pools = [], []
    for item, seen in zip(experiment.items, met, strict=True):
        possible = possible_answers(item, world.specification(item.display.length))
        answers.append(list(possible) if len(possible) <= _LISTED else sorted(seen - {UNKNOWN}))
        answers[-1] = [answer for answer in answers[-1] if answer in possible]
        pools.append(len(possible))

    who = np.column_stack([experiment.participant.codes, experiment.exposure.codes])
    groups, group = np.unique(who, axis=0, return_inverse=True)
    which = np.column_stack([experiment.item, group.ravel()])
    cells, cell = np.unique(which, axis=0, return_inverse=True)
    width = max(2, *(min(len(each) + 1, pool) for each, pool in zip(answers, pools, strict=True)))
    if len(cells) * width > MAX_CELLS:
        raise InputError(
            f"{experiment.name} has {len(cells):,} combinations of item, participant and exposure "
            f"with up to {width:,} answers each, and the limit of their product is {MAX_CELLS:,}; "
            "fit a part of it"
        )
    guess = np.zeros((len(answers), width + 1))
    for row, each, size in zip(guess, answers, pools, strict=True):
        row[: len(each)], row[len(each)] = 1 / size, (size - len(each)) / size
    columns = [{answer: column for column, answer in enumerate(each)} for each in answers]
    given, right = np.array([[columns[i].get(a, UNKNOWN) for a in pair] for i, *pair in rows]).T
    counts = np.zeros((len(cells), width), dtype=np.int64)
    np.add.at(counts, (cell.ravel(), given), experiment.counts)
    return Cells(
        answers,
        guess[:, :width],
        groups[:, 0],
        groups[:, 1],
        cells[:, 0],
        cells[:, 1],
        counts,
        cell.ravel(),
        given,
        right,
    )
