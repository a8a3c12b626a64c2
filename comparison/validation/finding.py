"""From a judgement of draws to findings: what the network's law adds to it, why, and what next."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.guards import PASS
from miasuite.comparison.judge.protocols import Drawn, Law
from miasuite.comparison.judge.verdict import (
    FULL,
    INCONCLUSIVE,
    LOCAL,
    MATCH,
    MISMATCH,
    POOR_MIXING,
    TOO_FEW_DRAWS,
    TOO_MANY_STATES,
    UNSETTLED,
    WRONG_DISTRIBUTION,
    Judgement,
    judge,
)
from miasuite.comparison.settling.curve import overview
from miasuite.comparison.settling.law import Settling
from miasuite.comparison.settling.reach import wall
from miasuite.comparison.validation.advice import Case, advise
from miasuite.comparison.validation.census import Census
from miasuite.comparison.validation.details import marginals
from miasuite.comparison.validation.diagnosis import faults_of
from miasuite.comparison.validation.explanation import Progress, explain
from miasuite.comparison.validation.gaps import gaps, overdrawn
from miasuite.comparison.validation.proof import Proof
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.word_posterior import WordPosterior

_HELD_TO = (
    "A trial in stages has no posterior of its own, so it is held to the exact law of the model's "
    "own network after its last cycle."
)


@dataclass(frozen=True)
class Origin:
    """What is known of where draws came from.

    `is_run` says that this call ran the sampler, and `is_own` that it is the target's own network.
    A network has a `proof`. `estimate` is a pilot's guess at the cycles needed, and `stopped` the
    trials at which a run was cut short.
    """

    is_run: bool = False
    is_own: bool = False
    settling: Settling | None = None
    proof: Proof | None = None
    estimate: int | None = None
    stopped: int | None = None


def findings(
    target: Posterior,
    draws: Drawn,
    plan: Plan,
    origin: Origin,
    rng: np.random.Generator,
    untested: str = "",
) -> dict[str, Any]:
    """The fields of `Findings`, but for `tested`. `untested` says what the draws leave out."""
    cycles, proof, settling = plan.fixed_cycles, origin.proof, origin.settling
    judgement = judge(target.law, draws, plan.tolerance, rng, LOCAL if proof else plan.scope)
    judgement, progress, law = _with_settling(target, draws, plan, origin, judgement, rng)
    if proof and plan.scope == FULL and judgement.verdict == MATCH and not judgement.rests_on:
        exact_kl = progress.exact_kl if origin.is_own else None
        judgement = proof.completed(judgement, draws, cycles, exact_kl)
        progress = replace(progress, coupling=proof.coupling, cycles_to_meet=proof.cycles_needed)
    coupling, log_evidence = progress.coupling, target.log_evidence if target.is_posterior else None
    explanation = explain(judgement, plan.tolerance, progress, log_evidence, untested)
    if not target.is_posterior:
        explanation = f"{_HELD_TO} {explanation.replace('he posterior', 'he exact law')}"

    return {
        "verdict": judgement.verdict,
        "cause": judgement.cause,
        "cycles": cycles,
        "kl": judgement.kl,
        "explanation": explanation,
        **_advice(target, draws, plan, origin, judgement, progress, rng),
        "scope": plan.scope,
        "rests_on": judgement.rests_on if judgement.verdict == MATCH else None,
        "tolerance": plan.tolerance,
        "draws": judgement.draws,
        "effective_draws": judgement.effective_draws,
        "draws_needed": judgement.draws_needed,
        "cycles_needed": progress.cycles_needed or progress.cycles_to_meet,
        "exact_kl": progress.exact_kl,
        "total_variation_bound": coupling.bound(cycles) if coupling and cycles else None,
        "checks": judgement.checks,
        "goodness": judgement.goodness,
        "quantiles": judgement.quantiles,
        "repeats": judgement.repeats,
        "resolution": judgement.resolution,
        "projection": judgement.projected,
        "fine_cells": judgement.fine,
        "blind_spot": judgement.blind_spot,
        "full_kl": judgement.stated.kl if judgement.stated else None,
        "weights": judgement.weighing,
        "log_evidence": log_evidence,
        "dependence": judgement.dependence,
        "marginals": marginals(target.law, draws, judgement.effective_draws, law),
        "settling": overview(settling, [cycles, progress.cycles_needed]) if settling else None,
        "diagnostics": judgement.diagnostics,
    }


def _with_settling(
    target: Posterior,
    draws: Drawn,
    plan: Plan,
    origin: Origin,
    judgement: Judgement,
    rng: np.random.Generator,
) -> tuple[Judgement, Progress, Law | None]:
    """The judgement in the light of the cycles that were run, and the exact law after them."""
    cycles, settling, is_own = plan.fixed_cycles, origin.settling, origin.is_own
    progress = Progress(cycles, is_own=is_own, estimate=origin.estimate, stopped=origin.stopped)
    if is_own and (pools := wall(target)):
        verdict = MISMATCH if judgement.verdict == MISMATCH else INCONCLUSIVE
        judgement = replace(judgement, verdict=verdict, cause=POOR_MIXING, draws_needed=None)
        return judgement, replace(progress, wall=pools), None
    if cycles is not None and settling is not None and settling.reaches(cycles):
        needed, kl = settling.first_cycle_below(plan.settled_kl), settling.kl(cycles)
        progress = replace(progress, exact_kl=kl, cycles_needed=needed, searched=settling.horizon)
        law = settling.law(cycles)
        if kl > plan.tolerance / 2:
            against_law = judge(law, draws, plan.tolerance, rng, LOCAL).verdict
            progress = replace(progress, law_confirmed=is_own or against_law == MATCH)
            known_to_miss = is_own and kl > plan.tolerance
            judgement = _with_unsettled_law(judgement, against_law != MISMATCH, known_to_miss)
        return judgement, progress, law
    if cycles is not None and judgement.diagnostics is None:
        # An impossible state is no slow start, unless it is our own network's.
        may_be_early = is_own or judgement.goodness is not None
        if may_be_early and judgement.cause == WRONG_DISTRIBUTION:
            judgement = replace(judgement, cause=UNSETTLED)
    return judgement, progress, None


def _with_unsettled_law(judgement: Judgement, follows_law: bool, known_to_miss: bool) -> Judgement:
    """The cause, given that the network's exact law at this cycle is not yet the posterior."""
    if judgement.verdict == MATCH and known_to_miss:  # the cells can hide what the law proves
        return replace(judgement, verdict=INCONCLUSIVE, cause=UNSETTLED)
    if follows_law and judgement.cause in (WRONG_DISTRIBUTION, TOO_FEW_DRAWS):
        return replace(judgement, cause=UNSETTLED)
    return judgement


def _advice(
    target: Posterior,
    draws: Drawn,
    plan: Plan,
    origin: Origin,
    judgement: Judgement,
    progress: Progress,
    rng: np.random.Generator,
) -> dict[str, Any]:
    if judgement.verdict == MATCH:
        return {}
    found, faults, rare = [], [], None
    if judgement.cause != TOO_MANY_STATES:
        census = Census.of(target.law, draws, judgement.effective_draws, rng)
        rare = overdrawn(census) if judgement.checks["rare_state"] != PASS else None
        found = gaps(census, judgement, rare)
        # The model's own network has no fault but its start, and an exact law has shown one too.
        is_known = origin.is_own or (judgement.cause == UNSETTLED and progress.exact_kl is not None)
        if target.is_posterior and not is_known:
            faults = faults_of(target, census, judgement, plan.tolerance, rng)
    standard = (
        target.specification if isinstance(target, WordPosterior) and target.is_standard else None
    )
    case = Case(progress, origin.is_run, plan.tolerance, len(target.law.columns), standard)
    advice, step = advise(judgement, found, faults, case)
    return {"advice": advice, "gaps": found, "faults": faults, "rare_state": rare, "_step": step}
