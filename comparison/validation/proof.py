"""What rules out an unseen error where draws cannot, for a network that can be opened."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, log

import numpy as np
from scipy.special import log_softmax

from miasuite.comparison.draws.clamped import Clamped
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.blind_spot import TOLERANCES, draws_to_close
from miasuite.comparison.judge.guards import exact_log_p
from miasuite.comparison.judge.intervals import TAIL, clopper_pearson
from miasuite.comparison.judge.protocols import Drawn
from miasuite.comparison.judge.verdict import (
    INCONCLUSIVE,
    LOCAL,
    MISMATCH,
    TOO_MANY_STATES,
    Judgement,
    judge,
)
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.posterior import Posterior
from miasuite.network.pools import PoolNetwork, first_states, settle
from miasuite.support.arrays import Ints
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

# Net inputs that are held at once.
_BATCH = 2_000_000
# In additions of a weight: all the work that the runs may take, about a minute, and what an
# update costs beside its weights, for each unit and however few the trials.
_WORK, _A_UNIT, _AN_UPDATE = 4e10, 8, 40_000
_FEWEST_CHECKED = 200
# A log probability below this is as good as impossible.
_NEVER = -500.0
EXACT_LAW, WORDS, COUPLING = "exact_law", "words", "coupling"
_FEWEST_PAIRS = 1000


@dataclass(frozen=True)
class Coupling:
    """Pairs of runs on the same random numbers: one from the network's start, one from an exact
    draw. `apart[t]` is how many of the pairs differ after t cycles.

    If every pool chooses by the posterior's own conditional, the second run stays exact. Runs that
    have met stay together, so the chance that they still differ bounds the distance of the first.
    """

    apart: list[int]

    @property
    def cycles(self) -> int:
        """The cycles for which the runs went on."""
        return len(self.apart) - 1

    @property
    def last_meeting(self) -> int:
        return self.apart.index(self.apart[-1])

    def share(self, cycles: int) -> float:
        return self.apart[min(cycles, self.cycles)] / self.apart[0]

    def bound(self, cycles: int) -> float:
        """The bound on total variation after that many cycles, with 99.5% confidence."""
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


class Proof:
    """The grounds for a match of one network. Its `coupling` is run once, and only if needed."""

    def __init__(self, network: Clamped, target: Posterior, plan: Plan) -> None:
        self._network, self._target, self._plan = network, target, plan
        self.coupling: Coupling | None = None

    @property
    def cycles_needed(self) -> int | None:
        """The cycles after which the coupled runs bound the distance closely enough, if any."""
        found = self.coupling
        return found.last_meeting if found and self._suffices(found, found.cycles) else None

    def completed(
        self, local: Judgement, draws: Drawn, cycles: int | None, exact_kl: float | None
    ) -> Judgement:
        """The verdict on the whole joint, given a `local` match with too large a blind spot.

        `exact_kl` is that of this very network after these cycles, if it is known.
        """
        law, plan = self._target.law, self._plan
        rng = generator(plan.seed, "proof", self._target.label)
        is_invariant = follows_conditionals(self._network.pools, law, range(len(law.columns)), rng)
        if is_invariant and exact_kl is not None and exact_kl <= plan.tolerance:
            return replace(local, rests_on=EXACT_LAW)
        # Letters that are drawn last, and exactly given the word, add nothing to the word's KL.
        if isinstance(law, JointLaw) and (
            is_invariant
            or follows_conditionals(self._network.pools, law, range(1, len(law.columns)), rng)
        ):
            drawn = NamedDraws({"word": draws.named["word"]})
            words = judge(law, drawn, plan.tolerance, rng, LOCAL)
            if words.verdict == MISMATCH:
                return words
            if words.blind_spot and words.blind_spot.kl <= TOLERANCES * plan.tolerance:
                return replace(local, rests_on=WORDS, blind_spot=words.blind_spot)
        if is_invariant and cycles is not None:
            # So many that, if all meet, the bound is the tolerance.
            pairs = min(plan.trials, max(ceil(-log(TAIL) / plan.tolerance), _FEWEST_PAIRS))
            limit = max(cycles, plan.max_cycles)
            self.coupling = self.coupling or couple(self._network.pools, law, pairs, limit, rng)
            if self._suffices(self.coupling, cycles):
                return replace(local, rests_on=COUPLING)
        needed = draws_to_close(exact_log_p(law, local.draws), plan.tolerance, local.draws)
        return replace(
            local,
            verdict=INCONCLUSIVE,
            cause=TOO_MANY_STATES,
            draws_needed=needed,
            is_beyond_draws=needed is None,
        )

    def _suffices(self, coupling: Coupling, cycles: int) -> bool:
        return coupling.bound(cycles) <= most_total_variation(self._plan.tolerance)


def most_total_variation(tolerance: float) -> float:
    """The total variation that a match may have: ten tolerances, and no more than a KL at the
    tolerance allows by Pinsker's inequality."""
    return float(min(10 * tolerance, (tolerance / 2) ** 0.5))
