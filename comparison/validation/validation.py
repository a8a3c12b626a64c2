"""One display from start to verdict: run the sampler, and judge its draws."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from miasuite.comparison.draws.clamped import Clamped
from miasuite.comparison.draws.given import Given
from miasuite.comparison.draws.mixups import check_index_base, note_columns, note_origin
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.diagnostics import Diagnostics, summarise, watched
from miasuite.comparison.judge.protocols import Drawn
from miasuite.comparison.judge.verdict import MISMATCH, TOO_MANY_STATES
from miasuite.comparison.samplers import MIA, Sampler
from miasuite.comparison.settling.course import target_of
from miasuite.comparison.settling.cycles import choose_cycles
from miasuite.comparison.settling.law import exact_settling
from miasuite.comparison.validation.details import worst_states
from miasuite.comparison.validation.finding import Origin, findings
from miasuite.comparison.validation.proof import Proof
from miasuite.comparison.validation.result import ColumnsRead, Findings, Result
from miasuite.models.draws import Draws, NamedDraws
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.word_posterior import WordPosterior
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.support.processes import hand_over
from miasuite.support.seeds import generator

_CHAINS = 4
_CHAIN_LENGTHS = (250, 25_000)
_Found = TypeVar("_Found", bound=Findings)


def validate_stimulus(
    specification: Specification, stimulus: Stimulus, plan: Plan, sampler: Sampler
) -> Result:
    """Run the sampler, and judge its draws."""
    target = target_of(specification, stimulus)
    network = sampler.network(target)
    if network is None or not stimulus.is_steady:
        rng = generator(plan.seed, "draws", stimulus.text)
        draws = sampler.draws(specification, stimulus, plan, rng)
        origin = origin_of(target, draws, plan, is_run=True)
        proof = Proof(network, target, plan) if network else None
        return assess(target, draws, plan, replace(origin, proof=proof))

    def assessed(draws: NamedDraws, plan: Plan, origin: Origin) -> Result:
        return assess(target, Draws.of(draws), plan, replace(origin, is_own=sampler.name == MIA))

    return run_and_judge(network, target, plan, assessed)


def run_and_judge(
    network: Clamped,
    target: Posterior,
    plan: Plan,
    assessed: Callable[[NamedDraws, Plan, Origin], _Found],
) -> _Found:
    """Choose the cycles, run the trials, and give their draws to `assessed`."""
    rng, settling = generator(plan.seed, "draws", target.label), exact_settling(target)
    choice, proof = choose_cycles(network, target, settling, plan), Proof(network, target, plan)
    origin = Origin(True, True, settling, proof, choice.estimate)

    def run(trials: int, cycles: int) -> _Found:
        draws = network.run(plan, trials, cycles, rng)
        stopped = trials if trials < plan.trials else None
        return assessed(draws, replace(plan, cycles=cycles), replace(origin, stopped=stopped))

    # Long trials that a small pilot has refuted are not worth running by the hundred thousand.
    result = run(min(2 * (choice.refuted_by or plan.trials), plan.trials), choice.cycles)
    if result.draws < plan.trials and result.verdict != MISMATCH:
        result = run(plan.trials, choice.cycles)
    # Coupled runs take longer to meet than a pilot's draws take to look right.
    if result.cause == TOO_MANY_STATES and plan.cycles == "auto" and proof.cycles_needed:
        result = run(plan.trials, proof.cycles_needed)
    return result


def assess_given(
    specification: Specification, stimulus: Stimulus, given: Given, plan: Plan
) -> Result:
    """Judge draws that were read, with a word on anything odd about them."""
    target = target_of(specification, stimulus)
    note_columns(given)
    note_origin(given, specification, stimulus)
    check_index_base(given, target.law)
    draws = Draws.of(given.draws)
    result = assess(target, draws, plan, origin_of(target, draws, plan))
    return replace(result, columns=ColumnsRead(given.used, given.unused))


def origin_of(target: Posterior, draws: Drawn, plan: Plan, is_run: bool = False) -> Origin:
    """The origin of anyone's draws. Independent trials of a known length get the network's exact law, which
    tells unsettled from wrong."""
    known = plan.fixed_cycles is not None and draws.chain_lengths is None
    return Origin(is_run, settling=exact_settling(target) if known else None)


def assess(reference: WordPosterior, draws: Draws, plan: Plan, origin: Origin) -> Result:
    specification, untested = reference.specification, ""
    if draws.tested != "joint":
        untested = f"Only {draws.tested} were given, so the joint state went untested."
    elif left := [each.name for each in reference.law.variables if each.name not in draws.named]:
        untested = f"The draws do not hold {', '.join(left)}, which went untested."
    rng = generator(plan.seed, "judge", reference.label)
    found = findings(reference, draws, plan, origin, rng, untested)
    found["cycles"] = reference.stimulus.cycles or found["cycles"]
    return Result(
        **found,
        tested=draws.tested,
        display=reference.label,
        lexicon=specification.lexicon.name,
        worst_states=worst_states(reference.law, specification, draws, rng),
        model=specification.describe(),
        _reference=reference,
        _draws=draws,
    )


def diagnose_network(
    result: Result, plan: Plan, sampler: Sampler
) -> Callable[[], Diagnostics | None]:
    """Long chains beside a result's independent trials. They inform the report, not the verdict."""
    target, warmup = result._reference, result.cycles or 0
    if not target.is_posterior or (network := sampler.network(target)) is None:
        return lambda: None
    rng = generator(plan.seed, "chains", target.label)
    length = min(max(plan.trials // _CHAINS, _CHAIN_LENGTHS[0]), _CHAIN_LENGTHS[1])
    chains = network.run(plan, _CHAINS, warmup, rng, length=length)
    law, states, _ = target.law.completed(chains.named, rng)
    return hand_over(summarise, list(watched(law, states)), (length,) * _CHAINS, plan.tolerance)
