"""A finite discrete model as plain data: its unknowns, and its log probability as a sum of tables.

A state is a row of indices, with one column for each element of each unknown.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from miasuite.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Variable:
    """An unknown whose elements fill the columns from `first`. Index i is the value `lowest` + i.

    `is_category` says that the values are only names for the `labels`, and no quantities.
    `element` is what one element is called, where they are counted from 1. `axes` has the names of
    its dimensions, if the model gives them, with any coordinates.
    """

    name: str
    shape: tuple[int, ...]
    first: int
    labels: Sequence[str]
    lowest: int = 0
    is_category: bool = True
    element: str | None = None
    axes: Mapping[str, Sequence[object] | None] = field(default_factory=dict)

    @property
    def columns(self) -> range:
        return range(self.first, self.first + prod(self.shape))

    @property
    def names(self) -> list[str]:
        """The name of each of its columns."""
        if self.element:
            return [f"{self.element} {i + 1}" for i in range(len(self.columns))]
        return [self.name + (str(list(i)) if i else "") for i in np.ndindex(self.shape)]


class Column(NamedTuple):
    name: str
    variable: Variable

    @property
    def size(self) -> int:
        return len(self.variable.labels)


class Factor(NamedTuple):
    """A log factor, whose `table` has an axis for each column of `scope`."""

    scope: tuple[int, ...]
    table: Floats

    def at(self, states: Ints) -> Floats:
        return np.asarray(self.table[tuple(states[:, column] for column in self.scope)])

    def along(self, scope: Sequence[int]) -> Floats:
        """The table, ready to broadcast against one with this wider scope."""
        shape = dict(zip(self.scope, self.table.shape, strict=True))
        order = [self.scope.index(column) for column in scope if column in shape]
        return self.table.transpose(order).reshape([shape.get(column, 1) for column in scope])


class Node(NamedTuple):
    """One variable of the model's picture. `kind` is unknown, observed or potential."""

    name: str
    kind: str
    distribution: str
    parents: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Tables:
    """A model's log factors. `terms` holds those that each variable and potential adds.

    `names` are all that the model defines, derived quantities and data included.
    """

    variables: tuple[Variable, ...]
    terms: Mapping[str, Sequence[Factor]]
    nodes: tuple[Node, ...] = ()
    names: tuple[str, ...] = ()

    @cached_property
    def factors(self) -> list[Factor]:
        return merged(factor for term in self.terms.values() for factor in term)

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.variables)


def columns_of(variables: Iterable[Variable]) -> list[Column]:
    return [Column(name, each) for each in variables for name in each.names]


def merged(factors: Iterable[Factor]) -> list[Factor]:
    """One factor for each scope, with its columns in order."""
    tables: dict[tuple[int, ...], Floats] = {}
    for factor in factors:
        scope = tuple(sorted(factor.scope))
        tables[scope] = np.asarray(tables.get(scope, 0.0) + factor.along(scope))
    return [Factor(*each) for each in tables.items()]


def total_at(factors: Iterable[Factor], states: Ints) -> Floats:
    return sum((factor.at(states) for factor in factors), np.zeros(len(states)))


def split_states(variables: Iterable[Variable], states: Ints) -> dict[str, Ints]:
    """Each variable's indices, shape (state, *its own shape)."""
    return {
        each.name: states[:, each.columns].reshape(len(states), *each.shape) for each in variables
    }


def word_variables(
    words: Sequence[str], letters: Sequence[str], length: int
) -> tuple[Variable, ...]:
    """The word is a state's first column, and the letters follow it."""
    word = Variable("word", (), 0, words)
    return (word, Variable("letters", (length,), 1, letters, element="letter"))[: 1 + bool(length)]


def is_layered(tables: Tables) -> bool:
    """Whether a word model's only unknowns are the word and letters that depend on it alone."""
    scopes = (set(each.scope) for each in tables.factors)
    return len(tables.variables) == 2 and all(len(scope - {0}) <= 1 for scope in scopes)
