"""The network for any model: a pool for each unknown, written to be read.

It is the MIA network as McClelland (2013) generalises it to Gibbs sampling. One unit is on in each
pool. A unit's net input is the sum of the log factors that it would take part in, and a pool
chooses by the softmax. Every function works on a batch of trials, a row of `states` for each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from miasuite.network.units import choose, softmax
from miasuite.network.weights import Network
from miasuite.support.arrays import Floats, Ints

OFF = -1
# A unit that is this far behind, over T, is never chosen.
NEVER = 1000.0


class Weights(NamedTuple):
    """What a pool takes from one factor. `table` has an axis for each sender, then its own."""

    senders: tuple[int, ...]
    table: Floats


@dataclass(frozen=True, eq=False)
class PoolNetwork:
    """Pools of `sizes` units, with each one's weights in `inputs`. A cycle updates them in order.

    A trial starts with every pool off, and first updates the pools `start`. `constant` is the part
    of the goodness that no state changes. With `views`, each trial sees one of that many displays:
    one more pool, after those of `sizes`, is clamped to its number.
    """

    sizes: tuple[int, ...]
    inputs: tuple[tuple[Weights, ...], ...]
    start: tuple[int, ...]
    temperature: float = 1.0
    constant: float = 0.0
    views: int = 0

    @classmethod
    def of(
        cls,
        sizes: Sequence[int],
        factors: Sequence[tuple[tuple[int, ...], Floats]],
        start: Sequence[int],
        temperature: float = 1.0,
    ) -> "PoolNetwork":
        """The network of log factors, each a table with an axis for every pool in its scope.

        What a factor rules out gets a weight so low that it is chosen only where nothing else is
        possible. A trial that starts in an impossible state can then find its way out.
        """
        finite = [table[table > -np.inf] for scope, table in factors if scope]
        penalty = NEVER * temperature + sum(float(np.ptp(each)) for each in finite)
        inputs: list[list[Weights]] = [[] for _ in sizes]
        for scope, table in factors:
            floored = np.maximum(table, np.max(table) - penalty)
            for axis, pool in enumerate(scope):
                senders = scope[:axis] + scope[axis + 1 :]
                inputs[pool].append(Weights(senders, np.moveaxis(floored, axis, -1)))
        constant = sum(float(table) for scope, table in factors if not scope)
        return cls(tuple(sizes), tuple(map(tuple, inputs)), tuple(start), temperature, constant)

    @classmethod
    def of_words(cls, network: Network, bottom_up: Floats) -> "PoolNetwork":
        """The MIA network, whatever its weights: the word, then the letters.

        `bottom_up` has the shape (position, letter), or (view, position, letter).
        """
        length, alphabet, words = network.letter_word.shape
        views = len(bottom_up) if bottom_up.ndim == 3 else 0
        upward = [Weights((1 + p,), table) for p, table in enumerate(network.letter_word)]
        letters = [
            (
                Weights((1 + length,) if views else (), bottom_up[..., p, :]),
                Weights((0,), network.feedback * table.T),
            )
            for p, table in enumerate(network.letter_word)
        ]
        inputs = ((Weights((), network.word_bias), *upward), *letters)
        start = tuple(range(1, 1 + length))
        return cls((words, *[alphabet] * length), inputs, start, network.temperature, views=views)

    def goodness(self, states: Ints) -> Floats:
        """Eq. 9 for each state. A factor is counted once, at the last of its pools."""
        total = np.full(len(states), self.constant, dtype=float)
        for pool, own in enumerate(self.inputs):
            for senders, table in own:
                if max(senders, default=-1) < pool:
                    total += table[tuple(states[:, each] for each in (*senders, pool))]
        return total

    def net_input(self, pool: int, states: Ints) -> Floats:
        """Shape (trial, unit). A factor with a pool that is still off adds nothing."""
        total = np.zeros((len(states), self.sizes[pool]))
        for senders, table in self.inputs[pool]:
            if (states[0, senders] != OFF).all():
                total += table[tuple(states[:, sender] for sender in senders)]
        return total


def update(network: PoolNetwork, pool: int, states: Ints, rng: np.random.Generator) -> Floats:
    """Let one pool choose, in place. Returns the net input that it chose by."""
    net_input = network.net_input(pool, states)
    states[:, pool] = choose(softmax(net_input, network.temperature), rng)
    return net_input


def first_states(network: PoolNetwork, trials: int, rng: np.random.Generator) -> Ints:
    states = np.full((trials, len(network.sizes)), OFF, dtype=np.int32)
    for pool in network.start:
        update(network, pool, states, rng)
    return states


def settle(network: PoolNetwork, states: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """The states after each cycle, without end."""
    while True:
        states = states.copy()
        for pool in range(len(network.sizes)):
            update(network, pool, states, rng)
        yield states
