"""Trials counted by item, participant and exposure, with a column for each answer."""

import numpy as np

from miasuite.models.fitting.hierarchical import Counts
from miasuite.studies.design.items import UNKNOWN
from miasuite.studies.design.world import World
from miasuite.studies.fit.settings import MAX_CELLS
from miasuite.studies.fit.trials import Trials
from miasuite.support.errors import InputError

# With more possible answers than this, those that nobody gave to an item are counted as one.
_LISTED = 32


def count_responses(experiment: Trials, world: World) -> Counts:
    """Gather an experiment's responses. In a forced choice, the columns are target and foil."""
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
    return Counts(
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
