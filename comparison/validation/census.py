"""Draws as a diagnosis sees them: whole states, which columns were given, and their shares."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from miasuite.comparison.judge.protocols import Drawn, Law
from miasuite.comparison.judge.weights import normalised
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.partition import distinct_rows, state_label
from miasuite.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Census:
    """`states` has a row for each of the `draws`, of which the columns `given` are theirs.

    `kind` numbers the distinct draws, and `distinct`, `log_p` and `shares` have an entry for each.
    `effective` is how many independent, unweighted draws they are worth.
    """

    law: Law
    draws: NamedDraws
    states: Ints
    given: list[int]
    kind: Ints
    distinct: Ints
    log_p: Floats
    effective: float

    @classmethod
    def of(
        cls, law: Law, draws: Drawn, effective: float, rng: np.random.Generator, step: int = 1
    ) -> "Census":
        """Of every `step`th draw, less those of no weight."""
        log_weight = draws.log_weight
        rows = np.arange(len(next(iter(draws.named.values()))))[::step]
        rows = rows if log_weight is None else rows[log_weight[rows] > -np.inf]
        named = {name: values[rows] for name, values in draws.named.items()}
        kept = NamedDraws(named, None, None if log_weight is None else log_weight[rows])
        law, states, log_p = law.completed(named, rng)
        given = [i for i, column in enumerate(law.columns) if column.variable.name in named]
        first, kind, _ = distinct_rows(states[:, given])
        worth = max(min(effective, len(rows)), 1.0)
        return cls(law, kept, states, given, kind, states[first], log_p[first], worth)

    @property
    def is_whole(self) -> bool:
        return len(self.given) == len(self.law.columns)

    @cached_property
    def weights(self) -> Floats | None:
        return None if self.draws.log_weight is None else normalised(self.draws.log_weight)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(np.bincount(self.kind, self.weights) / len(self.kind))

    def table(self, scope: tuple[int, ...]) -> Floats:
        """The draws' shares of each joint value of these columns."""
        shape = [self.law.columns[column].size for column in scope]
        places = np.ravel_multi_index(tuple(self.distinct[:, scope].T), shape)
        return np.asarray(np.bincount(places, self.shares, prod(shape)).reshape(shape))

    def label(self, state: Ints) -> str:
        return state_label([self.law.columns[i] for i in self.given], state[self.given].tolist())
