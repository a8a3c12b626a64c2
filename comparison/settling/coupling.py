"""A bound on the network's total variation from the posterior, by two runs on the same random
numbers: one from its own start, and one from an exact draw.

If every pool chooses by the posterior's own conditional, the second run stays exact. Two runs that
have met stay together, so the chance that they still differ bounds the distance of the first.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from miasuite.comparison.judge.intervals import TAIL, clopper_pearson
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.law import JointLaw
from miasuite.network.pools import PoolNetwork, first_states, settle
from miasuite.support.arrays import Ints
from miasuite.support.progress import progress

# Net inputs that are held at once.
_BATCH = 2_000_000
# In additions of a weight: all the work that the runs may take, about a minute, and what an
# update costs beside its weights, for each unit and however few the trials.
_WORK, _A_UNIT, _AN_UPDATE = 4e10, 8, 40_000
_FEWEST_CHECKED = 200
# A log probability below this is as good as impossible.
_NEVER = -500.0


@dataclass(frozen=True)
class Coupling:
    """`apart[t]` is how many of the pairs of runs differ after t cycles."""

    apart: list[int]

    @property
    def cycles(self) -> int:
        """As far as the runs went."""
        return len(self.apart) - 1

    @property
    def last_meeting(self) -> int:
        return self.apart.index(self.apart[-1])

    def share(self, cycles: int) -> float:
        return self.apart[min(cycles, self.cycles)] / self.apart[0]

    def bound(self, cycles: int) -> float:
        """On total variation after that many cycles, with 99.5% confidence."""
        return float(clopper_pearson(self.share(cycles), self.apart[0], TAIL)[1])


def couple(
    network: PoolNetwork,
    law: JointLaw | FactorLaw,
    pairs: int,
    limit: int,
    rng: np.random.Generator,
) -> Coupling:
    """Run until all the pairs have met, for up to `limit` cycles or to the limit on work."""
    step = max(1, _BATCH // max(network.sizes))
    each = sum(
        n * (len(own) + _A_UNIT) for n, own in zip(network.sizes, network.inputs, strict=True)
    )
    apart, work = [pairs], 2.0 * pairs * each
    if work > _WORK:
        return Coupling(apart)
    own = np.vstack(
        [first_states(network, min(step, pairs - i), rng) for i in range(0, pairs, step)]
    )
    runs = np.stack([own, law.draw_states(pairs, rng)])
    with progress("two runs on the same random numbers", None):
        while apart[-1] and len(apart) <= limit and work <= _WORK:
            for first in range(0, apart[-1], step):
                seed = rng.integers(2**63)
                for states in runs[:, first : first + step]:
                    states[:] = next(settle(network, states, np.random.default_rng(seed)))
            runs = runs[:, (runs[0] != runs[1]).any(axis=1)]
            apart.append(runs.shape[1])
            work += 2 * (apart[-1] * each + _AN_UPDATE * len(network.sizes))
    return Coupling(apart)


def follows_conditionals(
    network: PoolNetwork, law: JointLaw | FactorLaw, pools: Iterable[int], rng: np.random.Generator
) -> bool:
    """Whether each of these pools chooses by the law's conditional.

    They are compared on exact draws, and on states in which every unit of every pool is on in turn.
    """
    count = max(_FEWEST_CHECKED, *network.sizes)
    turns = np.column_stack([np.resize(rng.permutation(size), count) for size in network.sizes])
    exact = law.draw_states(_FEWEST_CHECKED, rng)

    def follows(pool: int, states: Ints) -> bool:
        expected = law.conditional(pool, states)
        possible = expected.max(axis=1) > -np.inf
        found = network.net_input(pool, states) / network.temperature
        one, other = (
            np.maximum(log_softmax(each[possible], axis=1), _NEVER) for each in (found, expected)
        )
        return bool(np.allclose(one, other, rtol=0, atol=1e-6))

    for pool in pools:
        heard = [network.sizes[i] for each in network.inputs[pool] for i in each.senders]
        states = np.vstack([exact, turns[: max([_FEWEST_CHECKED, *heard])]])
        parts = np.array_split(states, -(-len(states) * network.sizes[pool] // _BATCH))
        if not all(follows(pool, part) for part in parts if len(part)):
            return False
    return True
