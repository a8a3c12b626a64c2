"""One display from start to verdict: run the sampler, and judge its draws."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from miasuite.comparison.draws.doubts import check_index_base, note_columns, note_origin
from miasuite.comparison.draws.given import Given
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.running import AnyNetwork, Target, network_of, run_network
from miasuite.comparison.draws.samplers import call_sampler
from miasuite.comparison.judge.diagnostics import Diagnostics, summarise, watched
from miasuite.comparison.judge.protocols import Drawn
from miasuite.comparison.judge.verdict import MISMATCH, TOO_MANY_STATES
from miasuite.comparison.settling.cycles import choose_cycles
from miasuite.comparison.settling.law import exact_settling
from miasuite.comparison.validation.details import worst_states
from miasuite.comparison.validation.finding import Origin, findings
from miasuite.comparison.validation.proof import Proof
from miasuite.comparison.validation.result import ColumnsRead, Findings, Result
from miasuite.models.display import Display
from miasuite.models.draws import Draws, NamedDraws, Sampler
from miasuite.models.exact.model_reference import AnyReference, reference_for
from miasuite.models.specification import Specification
from miasuite.network.weights import Network
from miasuite.support.assistant import aside
from miasuite.support.seeds import generator

_CHAINS = 4
_CHAIN_LENGTHS = (250, 25_000)
_Found = TypeVar("_Found", bound=Findings)


def validate_display(
    specification: Specification,
    display: Display,
    plan: Plan,
    sampler: Sampler | Network | None = None,
) -> Result:
    """Judge the model's own network, a network with other weights, or any sampler."""
    reference = reference_for(specification, display)
    if callable(sampler):
        rng = generator(plan.seed, "draws", display.text)
        draws = call_sampler(sampler, specification, display, plan, rng)
        return assess(reference, draws, plan, origin_of(reference, draws, plan, is_run=True))

    def assessed(draws: NamedDraws, plan: Plan, origin: Origin) -> Result:
        return assess(reference, Draws.of(draws), plan, replace(origin, is_own=sampler is None))

    return run_and_judge(network_of(reference, sampler), reference, plan, assessed)


def run_and_judge(
    network: AnyNetwork,
    target: Target,
    plan: Plan,
    assessed: Callable[[NamedDraws, Plan, Origin], _Found],
) -> _Found:
    """Choose the cycles, run the trials, and give their draws to `assessed`."""
    rng, settling = generator(plan.seed, "draws", target.label), exact_settling(target)
    choice, proof = choose_cycles(network, target, settling, plan), Proof(network, target, plan)
    origin = Origin(True, True, settling, proof, choice.estimate)

    def run(trials: int, cycles: int) -> _Found:
        draws = run_network(network, target, plan, trials, cycles, rng)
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
    specification: Specification, display: Display, given: Given, plan: Plan
) -> Result:
    """The same for draws that were read, with a word on anything odd about them."""
    reference = reference_for(specification, display)
    note_columns(given)
    note_origin(given, specification, display)
    check_index_base(given, reference.law)
    draws = Draws.of(given.draws)
    result = assess(reference, draws, plan, origin_of(reference, draws, plan))
    return replace(result, columns=ColumnsRead(given.used, given.unused))


def origin_of(target: Target, draws: Drawn, plan: Plan, is_run: bool = False) -> Origin:
    """Of anyone's draws. Independent trials of a known length get the network's exact law, which
    tells unsettled from wrong."""
    known = plan.fixed_cycles is not None and draws.chain_lengths is None
    return Origin(is_run, settling=exact_settling(target) if known else None)


def assess(reference: AnyReference, draws: Draws, plan: Plan, origin: Origin) -> Result:
    specification, untested = reference.specification, ""
    if draws.tested != "joint":
        untested = f"Only {draws.tested} were given, so the joint state went untested."
    elif left := [each.name for each in reference.law.variables if each.name not in draws.named]:
        untested = f"The draws do not hold {', '.join(left)}, which went untested."
    rng = generator(plan.seed, "judge", reference.label)
    return Result(
        **findings(reference, draws, plan, origin, rng, untested),
        tested=draws.tested,
        display=reference.display.text,
        lexicon=specification.lexicon.name,
        worst_states=worst_states(reference.law, specification, draws, rng),
        model=specification.describe(),
        _reference=reference,
        _draws=draws,
    )


def diagnose_network(
    result: Result, plan: Plan, given: Network | None
) -> Callable[[], Diagnostics]:
    """Long chains beside a result's independent trials. They inform the report, not the verdict."""
    target, warmup = result._reference, result.cycles or 0
    rng = generator(plan.seed, "chains", target.label)
    length = min(max(plan.trials // _CHAINS, _CHAIN_LENGTHS[0]), _CHAIN_LENGTHS[1])
    network = network_of(target, given)
    chains = run_network(network, target, plan, _CHAINS, warmup, rng, length=length)
    law, states, _ = target.law.completed(chains.named, rng)
    return aside(summarise, list(watched(law, states)), (length,) * _CHAINS, plan.tolerance)
