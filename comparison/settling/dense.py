"""One cycle of a pool network, applied to a whole distribution.

The distribution is over the hub. In a small model that is every pool. Where the letters depend on
the word alone it leaves them out, since each cycle draws them afresh given the word.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from miasuite.comparison.draws.clamped import network_of
from miasuite.models.exact.elimination import eliminate
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.tables import Factor
from miasuite.models.exact.word_posterior import WordPosterior
from miasuite.support.arrays import Floats, Ints, one_thread

MAX_STATES, _MAX_AXES = 200_000, 30
# Letter strings × states of the other unknowns; words × half strings; multiplications in a pass.
_MAX_STRINGS, _MAX_HALVES, _MAX_WORK = 30_000_000, 12_000_000, 2e10
# A string less likely than this is dropped, and shows as probability that was lost.
_TINY = 1e-280


class DenseCycle:
    """A cycle on laws over the hub, which leaves out `letters`. `entries` is the work of a pass."""

    def __init__(self, target: Posterior, letters: Sequence[int]) -> None:
        self._law, self._network = target.law, network_of(target).pools
        sizes, temperature = self._network.sizes, self._network.temperature
        self._hub = [pool for pool in range(len(sizes)) if pool not in letters]
        self._shape = [sizes[pool] for pool in self._hub]
        self._letters = letters
        self._paths = [self._net_input(pool, [0, pool]) for pool in letters]
        self._updates = {
            axis: softmax(self._net_input(pool, self._hub), axis=axis)
            for axis, pool in enumerate(self._hub)
            if axis or not letters
        }

        factors = [Factor(scope, table / temperature) for scope, table in target.tables.factors]
        _, left = eliminate(
            [f for f in factors if f.scope],
            [p for p in letters if any(p in f.scope for f in factors)],
        )
        log_hub = np.zeros(self._shape) + sum(each.along(self._hub) for each in left)
        self.log_target = log_softmax(log_hub.ravel())
        self.entries = self.log_target.size * len(self._hub)
        if letters:
            # By each state of the other unknowns, which the word's update holds fixed.
            by_state = np.maximum(log_hub, -1e300).reshape(sizes[0], -1).T
            self._posteriors = np.where(by_state > -1e300, softmax(by_state, axis=1), 0.0)
            given = [softmax(paths, axis=1) for paths in self._paths]
            self._halves = _Halves(given[: len(given) // 2], given[len(given) // 2 :])
            totals = map(self._halves.down, self._posteriors)
            self._inverses = [np.where(t > _TINY, 1 / np.maximum(t, _TINY), 0.0) for t in totals]
            self.entries += 10 * len(self._inverses) * self._inverses[0].size

    def first(self) -> Floats:
        """The law after cycle 1."""
        on: list[int] = []
        hub, strings = np.ones([1] * len(self._hub)), {}
        for pool in self._network.start:
            if pool in self._letters:
                strings[pool] = softmax(self._net_input(pool, [pool], on))
            else:
                hub = hub * softmax(
                    self._net_input(pool, self._hub, on), axis=self._hub.index(pool)
                )
            on.append(pool)
        if not strings:
            return self._rest(hub)
        start = reduce(np.multiply.outer, [strings[pool] for pool in self._letters])
        shares = np.broadcast_to(hub, (1, *self._shape[1:])).ravel()
        return self._from_strings(
            share * start.reshape(self._inverses[0].shape) for share in shares
        )

    def after(self, vector: Floats) -> Floats:
        """The law one cycle on. It is linear, so `vector` may be any."""
        if not self._letters:
            return self._rest(vector.reshape(self._shape))
        return self._from_strings(map(self._halves.down, vector.reshape(self._shape[0], -1).T))

    def first_after(self, earlier: Any, vector: Floats) -> Floats:
        """The law after the first cycle of a stage, from that at the end of the `earlier` one."""
        if not self._letters:
            return self.after(vector)
        return self._from_strings(map(earlier._halves.down, vector.reshape(self._shape[0], -1).T))

    def release(self) -> None:
        """Give up the work space, once no more cycles are to be applied."""
        if self._letters:
            del self._halves, self._inverses

    def law(self, log_hub: Floats) -> JointLaw | FactorLaw:
        if isinstance(self._law, JointLaw) and self._letters:
            return replace(self._law, log_word=log_hub)
        given = [log_softmax(paths, axis=1) for paths in self._paths]
        factors = [
            Factor((0, pool), table) for pool, table in zip(self._letters, given, strict=True)
        ]
        hub = Factor(tuple(self._hub), log_hub.reshape(self._shape))
        return FactorLaw(self._law.variables, [hub, *factors], leading=[0])

    def _net_input(
        self, pool: int, scope: Sequence[int], on: Sequence[int] | None = None
    ) -> Floats:
        """A pool's net input over T, along `scope`, from the factors whose pools are all on."""
        total = Factor((pool,), np.zeros(self._network.sizes[pool])).along(scope)
        for senders, table in self._network.inputs[pool]:
            if on is None or set(senders) <= set(on):
                total = total + Factor((*senders, pool), table).along(scope)
        if pool in self._letters and on is None:
            total = np.broadcast_to(total, [self._network.sizes[each] for each in scope])
        return total / self._network.temperature

    def _from_strings(self, strings: Iterable[Floats]) -> Floats:
        """Update the word by Bayes' rule, given the letters' law in each state of the others."""
        parts = zip(strings, self._inverses, self._posteriors, strict=True)
        words = [p * self._halves.up(mass * inverse) for mass, inverse, p in parts]
        return self._rest(np.transpose(words).reshape(self._shape))

    def _rest(self, hub: Floats) -> Floats:
        for axis, chosen in self._updates.items():
            hub = hub.sum(axis=axis, keepdims=True) * chosen
        return np.broadcast_to(hub, self._shape).flatten()


class _Halves:
    """p(letter string | word) as a product of two halves, so that its sums are matrix products."""

    def __init__(self, left: Sequence[Floats], right: Sequence[Floats]) -> None:
        def strings(tables: Sequence[Floats], rows: Ints) -> Floats:
            whole = np.ones((len(rows), 1))
            for table in tables:
                whole = (whole[:, :, None] * table[rows, None, :]).reshape(len(rows), -1)
            return whole

        words = np.arange(len(right[0]))
        # Words that start alike share their left half.
        starts = np.column_stack([np.zeros(len(words)), *left])
        _, first, kind = np.unique(starts, axis=0, return_index=True, return_inverse=True)
        self._kind = kind.ravel()
        self._left, self._right = strings(left, first), strings(right, words)

    def down(self, words: Floats) -> Floats:
        """The law of the strings given that of the words, of shape (left half, right half)."""
        by_kind = sparse.csr_array((words, (self._kind, np.arange(len(words)))))
        return np.asarray(self._left.T @ (by_kind @ self._right))

    def up(self, strings: Floats) -> Floats:
        """Each word's expectation of a table over strings."""
        return np.asarray(np.einsum("wb,wb->w", (self._left @ strings)[self._kind], self._right))


def dense_cycle(target: Posterior, stages: Sequence[Posterior] = ()) -> DenseCycle | None:
    """The cycle of a model that is small, or whose letters depend on the word alone; else None.

    A law passes between the `stages` of a trial, so letters are left out only if all allow it.
    """
    if letters := min(map(_summable_letters, (target, *stages)), key=len):
        with one_thread():
            return DenseCycle(target, letters)
    return DenseCycle(target, ()) if _is_small(target) else None


def _is_small(target: Posterior) -> bool:
    sizes = [column.size for column in target.tables.columns]
    return prod(sizes) <= MAX_STATES and len(sizes) <= _MAX_AXES


def _summable_letters(target: Posterior) -> Sequence[int]:
    """The letters' pools, if they depend on the word alone and their strings are few enough."""
    if not isinstance(target, WordPosterior):
        return ()
    sizes = [column.size for column in target.tables.columns]
    letters = range(1, 1 + target.display.length)
    own = [each for each in target.tables.factors if set(each.scope) & set(letters)]
    others, strings = prod(sizes[letters.stop :]), prod(sizes[1 : letters.stop])
    half = sizes[1] ** (len(letters) - len(letters) // 2)
    work = others * strings * min(sizes[0], strings // half)
    fits = others * sizes[0] <= MAX_STATES and len(sizes) <= _MAX_AXES and work <= _MAX_WORK
    fits &= others * strings <= _MAX_STRINGS and half * sizes[0] <= _MAX_HALVES
    # Only the whole state can follow a trial that starts with impossible letters.
    if _is_small(target) and any(np.isneginf(f.table).any() for f in target.tables.factors):
        return ()
    return letters if fits and all(len(set(each.scope) - {0}) == 1 for each in own) else ()
