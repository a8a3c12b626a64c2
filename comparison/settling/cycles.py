"""How many cycles to run: what `--cycles auto` means."""

from dataclasses import dataclass

from miasuite.comparison.draws.clamped import Clamped
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.verdict import MATCH, MISMATCH
from miasuite.comparison.settling.law import Settling, exact_settling
from miasuite.comparison.settling.pilot import Pilot
from miasuite.comparison.settling.reach import wall
from miasuite.models.exact.posterior import Posterior
from miasuite.support.progress import foresee, notice, progress

_FIRST_CYCLES = 8
# No number of cycles settles a network that cannot reach every state.
_WALLED_CYCLES = 100
_PILOT_TRIALS, _PILOT_GROWTH = 1000, 10


@dataclass(frozen=True)
class ChosenCycles:
    """`refuted_by` is how many pilot trials showed a mismatch at the limit, if any did.

    `estimate` is a pilot's guess at the cycles needed, where it ran to the limit.
    """

    cycles: int
    refuted_by: int | None = None
    estimate: int | None = None


def choose_cycles(
    network: Clamped, posterior: Posterior, settling: Settling | None, plan: Plan
) -> ChosenCycles:
    """The first cycle whose exact KL is a tenth of the tolerance, up to the plan's limit."""
    if plan.fixed_cycles is not None:
        return ChosenCycles(plan.fixed_cycles)
    if wall(posterior):
        return ChosenCycles(min(_WALLED_CYCLES, plan.max_cycles))
    if settling is not None:
        first = settling.first_cycle_below(plan.settled_kl, plan.max_cycles)
        if first is None and settling.reaches(plan.max_cycles):
            # Reaching the limit may have gone further than the search did.
            return ChosenCycles(
                settling.first_cycle_below(plan.settled_kl, plan.max_cycles) or plan.max_cycles
            )
        if first is not None:
            return ChosenCycles(first)
    return _by_doubling(network, posterior, plan)


def settled_cycles(network: Clamped, posterior: Posterior, plan: Plan) -> int:
    """The cycles of `choose_cycles`, for work that gives no verdict: reaching the limit gets a notice."""
    if pools := wall(posterior):
        notice(f"The network cannot move between all the states of {pools}, so it never settles.")
    if plan.fixed_cycles is not None:
        return plan.fixed_cycles
    cycles = choose_cycles(network, posterior, exact_settling(posterior), plan).cycles
    if cycles == plan.max_cycles:
        notice(
            f"{posterior.label} ran to the limit of {cycles:,} cycles, so the network may "
            f"not have settled; `miasuite validate` says how far off it is."
        )
    return cycles


def _by_doubling(network: Clamped, posterior: Posterior, plan: Plan) -> ChosenCycles:
    """With no exact law, double the cycles until pilot draws match. The verdict uses fresh ones.

    A pilot starts small, since a few trials are enough to show a network that is far off.
    """
    pilot, limit = Pilot(network, posterior, plan), plan.max_cycles
    cycles, trials = min(_FIRST_CYCLES, limit), min(_PILOT_TRIALS, plan.trials)
    with progress("pilot trials", None):
        # Past half the limit, a pilot of every trial would lead to the limit whatever it showed.
        while trials < plan.trials or 2 * cycles < limit:
            verdict = pilot.look(trials, cycles)
            if verdict == MATCH:
                # The first match is likely to be a narrow one.
                return ChosenCycles(min(2 * cycles, limit))
            if verdict == MISMATCH and cycles == limit:
                return ChosenCycles(limit, trials, pilot.cycles_needed())
            if verdict == MISMATCH or trials == plan.trials:
                cycles = min(2 * cycles, limit)
            else:
                trials = min(trials * _PILOT_GROWTH, plan.trials)
                # One run of all the trials to find the cycles, and one twice as long to judge.
                needed = max(pilot.cycles_needed() or 0, cycles)
                work = plan.trials * (min(needed, limit // 2) + min(2 * needed, limit))
                foresee(f"{posterior.label}, with no exact law", pilot.seconds_for(work))
    return ChosenCycles(limit, estimate=pilot.cycles_needed())
