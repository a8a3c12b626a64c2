"""Variable elimination in logs: from factors to a conditional for each column, and their total."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import log, log10, prod
from typing import NamedTuple

import numpy as np
from opt_einsum import paths

from miasuite.models.exact.tables import Column, Factor
from miasuite.support.arrays import Floats, Ints
from miasuite.support.errors import InputError
from miasuite.support.limits import MAX_TABLE, MAX_TABLES

# A longer search for an order is slow, and would not bring such a table within the limit.
_HOPELESS = 1000 * MAX_TABLE


class TooLarge(InputError):
    """A table would pass the limit."""


class Conditional(NamedTuple):
    """log p(column | parents), with the column on the table's last axis.

    `host` is the column whose own conditional covers all the parents, if there are any to cover.
    """

    column: int
    parents: tuple[int, ...]
    table: Floats
    host: int | None

    @property
    def scope(self) -> tuple[int, ...]:
        return (*self.parents, self.column)

    def given(self, states: Ints) -> Floats:
        """The log probability of each value in each state, shape (state, value)."""
        rows = self.table[tuple(states[:, parent] for parent in self.parents)]
        return np.broadcast_to(rows, (len(states), self.table.shape[-1]))


def check_size(columns: Sequence[Column]) -> None:
    if (entries := prod(column.size for column in columns)) > MAX_TABLE or len(columns) > 30:
        names = ", ".join(column.name for column in columns[:8]) + ", ..." * (len(columns) > 8)
        size = f"{entries:,}" if entries < 1e15 else f"about 10^{int(log10(entries))}"
        raise TooLarge(
            f"{names} are tied together, so their table would have {size} entries, and the limit "
            f"is {MAX_TABLE:,}; let each term depend on fewer unknowns, or give them fewer values"
        )


def check_ties(scopes: Iterable[Sequence[int]], columns: Sequence[Column]) -> None:
    """Refuse, with no search, scopes that every order of elimination would make too large.

    Columns with few neighbours are peeled off. Whichever of the rest were summed out first would
    take all its neighbours among them into one table.
    """
    near: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for column in scope:
            near[column].update(scope)
    waiting = set(near)
    while waiting:
        column = waiting.pop()
        if sum(log(columns[each].size) for each in near[column]) <= log(MAX_TABLE + 1):
            for other in near.pop(column) - {column}:
                near[other].remove(column)
                waiting.add(other)
    if near:
        fewest = min(near.values(), key=len)
        check_size([columns[column] for column in sorted(fewest)])


def order_for(
    scopes: Iterable[Sequence[int]], columns: Sequence[Column], last: Collection[int] = ()
) -> tuple[list[int], int]:
    """An order in which to sum out the scopes' columns, and the entries of all its tables.

    The columns `last` come at the end, unless that would pass the limit.
    """
    sets = list(dict.fromkeys(frozenset(scope) for scope in scopes if scope))
    check_ties(map(tuple, sets), columns)
    sizes = {column: columns[column].size for scope in sets for column in scope}
    tries = []
    searches = ((paths.greedy, last), (paths.greedy, ()), (_many_greedy, ()))
    for search, kept in searches[0 if last else 1 :]:
        path = search(sets, frozenset(kept), sizes) if len(sets) > 1 else []
        order = _vanishing(sets, path, kept)
        cliques = _cliques(sets, order)
        entries = [prod(sizes[column] for column in clique) for clique in cliques]
        if max(entries, default=0) <= MAX_TABLE and sum(entries) <= MAX_TABLES:
            return order, sum(entries)
        tries.append((max(entries), sum(entries), sorted(cliques[entries.index(max(entries))])))
        if max(entries) > _HOPELESS and not kept:
            break
    _, total, widest = min(tries)
    check_size([columns[column] for column in widest])
    raise TooLarge(
        f"the tables would have {total:,} entries in all, and the limit is {MAX_TABLES:,}; the "
        f"largest is over {', '.join(columns[column].name for column in widest)}"
    )


def eliminate(
    factors: Iterable[Factor], order: Sequence[int]
) -> tuple[list[Conditional], list[Factor]]:
    """Sum out the columns of `order`. Returns conditionals, parents first, and what is left."""
    place = {column: i for i, column in enumerate(order)}
    buckets: list[list[Factor]] = [[] for _ in range(len(order) + 1)]

    def file(factor: Factor) -> int | None:
        bucket = min((place.get(column, len(order)) for column in factor.scope), default=len(order))
        buckets[bucket].append(factor)
        return order[bucket] if bucket < len(order) else None

    for factor in factors:
        file(factor)
    conditionals = []
    for column, bucket in zip(order, buckets, strict=False):
        parents = tuple(sorted({c for factor in bucket for c in factor.scope} - {column}))
        smallest_first = sorted(bucket, key=lambda factor: factor.table.size)
        table = np.asarray(sum(factor.along((*parents, column)) for factor in smallest_first))
        total = log_sum(table)
        table -= np.where(total > -np.inf, total, 0.0)[..., None]
        conditionals.append(Conditional(column, parents, table, file(Factor(parents, total))))
    return conditionals[::-1], buckets[-1]


def log_sum(table: Floats) -> Floats:
    """log Σ exp along the last axis, with one temporary array: these tables can be large."""
    peak = table.max(axis=-1, keepdims=True)
    peak[peak == -np.inf] = 0.0
    shifted = table - peak
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(shifted, out=shifted).sum(axis=-1)) + peak[..., 0])


def _many_greedy(
    sets: list[frozenset[int]], kept: frozenset[int], sizes: dict[int, int]
) -> list[tuple[int, ...]]:
    from opt_einsum.path_random import RandomGreedy

    search = RandomGreedy(max_repeats=16, minimize="size")  # its trials are seeded
    return list(search(sets, kept, sizes))


def _vanishing(
    sets: list[frozenset[int]], path: Iterable[Sequence[int]], kept: Collection[int]
) -> list[int]:
    """The columns in the order in which a path of contractions sums them out."""
    remaining, uses, order = list(sets), Counter(c for scope in sets for c in scope), []

    def sum_out(scope: frozenset[int]) -> frozenset[int]:
        done = sorted(column for column in scope if uses[column] == 1 and column not in kept)
        order.extend(done)
        return scope - set(done)

    remaining = [sum_out(scope) for scope in remaining]
    for step in path:
        joined = [remaining.pop(i) for i in sorted(step, reverse=True)]
        union = frozenset().union(*joined)
        uses.subtract(column for scope in joined for column in scope)
        uses.update(union)
        remaining.append(sum_out(union))
    return order + sorted(set(uses) - set(order))


def _cliques(sets: list[frozenset[int]], order: Sequence[int]) -> list[set[int]]:
    """The columns of the table that each step of the elimination makes."""
    place = {column: i for i, column in enumerate(order)}
    cliques = [{column} for column in order]
    for scope in sets:
        cliques[min(map(place.__getitem__, scope))] |= scope
    for column, clique in zip(order, cliques, strict=True):
        if parents := clique - {column}:
            cliques[min(map(place.__getitem__, parents))] |= parents
    return cliques
