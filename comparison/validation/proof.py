"""What rules out an unseen error where draws cannot, for a network that can be opened."""

from dataclasses import replace
from math import ceil, log

from miasuite.comparison.draws.clamped import Clamped
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.blind_spot import TOLERANCES, draws_to_close
from miasuite.comparison.judge.intervals import TAIL
from miasuite.comparison.judge.protocols import Drawn
from miasuite.comparison.judge.quantiles import exact_log_p
from miasuite.comparison.judge.verdict import (
    INCONCLUSIVE,
    LOCAL,
    MISMATCH,
    TOO_MANY_STATES,
    Judgement,
    judge,
)
from miasuite.comparison.settling.coupling import Coupling, couple, follows_conditionals
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.posterior import Posterior
from miasuite.support.seeds import generator

EXACT_LAW, WORDS, COUPLING = "exact_law", "words", "coupling"
_FEWEST_PAIRS = 1000


class Proof:
    """For one network and target. The runs of `coupling` are made once, and only if needed."""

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
            words = judge(
                law, NamedDraws({"word": draws.named["word"]}), plan.tolerance, rng, LOCAL
            )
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
    """That a match may have: ten tolerances, and no more than a KL at the tolerance allows by
    Pinsker's inequality."""
    return float(min(10 * tolerance, (tolerance / 2) ** 0.5))
