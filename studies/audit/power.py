"""The judge's own record: which check catches which fault, and how small an error it can see."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.cells import cells_for
from miasuite.comparison.judge.divergence import kl_divergence
from miasuite.comparison.judge.guards import FAIL, UNSURE
from miasuite.comparison.judge.intervals import Interval, kl_interval
from miasuite.comparison.judge.verdict import LEAST_EVIDENCE, MATCH, MISMATCH, Judgement, judge
from miasuite.comparison.samplers import ExactDraws, Sampler, sampler_of
from miasuite.comparison.settling.course import target_of
from miasuite.models.draws import Draws
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.layers import layers_of
from miasuite.models.exact.word_posterior import WordPosterior
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.network.units import softmax
from miasuite.studies.audit.calibration import (
    RANKED_DRAWS,
    SimulatedCase,
    rank_tests,
    simulate_cases,
)
from miasuite.studies.audit.faults import faults
from miasuite.support.arrays import Floats, log
from miasuite.support.limits import DEFAULT_HIDE
from miasuite.support.output import Headed, jsonable
from miasuite.support.progress import progress, steps
from miasuite.support.seeds import generator

EXACT_DRAWS = "exact draws"
# Each check, with its heading in a report.
CHECKS = {
    "kl": "joint KL",
    "goodness": "goodness",
    "quantiles": "quantiles",
    "rare_state": "single states",
    "repeats": "repeats",
    "confusions": "confusions",
    "fine_cells": "fine cells",
    "full_kl": "full KL",
    "dependence": "dependence",
    "word_marginal": "word alone",
    "letter_marginals": "each letter alone",
}
DRAW_COUNTS = (100, 1_000, 10_000, 100_000, 1_000_000)
_SIMULATIONS, _MISSES_ALLOWED = 500, 5
_TILTS = np.geomspace(0.001, 5, 511).tolist()


@dataclass(frozen=True)
class Record:
    """One sampler's record: shares of the repeats, on `display` (None: on each display in turn).

    `caught_by` has each check's share; `calibration_fails` is one run of it; `screening` is the
    verdict of a first run on each display.
    """

    sampler: str
    display: str | None
    kl: float
    mismatch: float
    match: float
    caught_by: dict[str, float]
    calibration_fails: bool | None
    screening: list[str]


@dataclass(frozen=True)
class Detectable:
    """The KL over cells that so many draws call a mismatch 99 times in 100, and how often exact
    draws are a match. Both are for the display with the most cells."""

    draws: int
    cells: int
    smallest_kl: float | None
    exact_matches: float


def _record(
    references: Sequence[WordPosterior],
    name: str,
    sampler: Sampler,
    cases: Sequence[SimulatedCase],
    repeats: int,
    plan: Plan,
) -> Record:
    """Screen a sampler on every display, then repeat it afresh where its KL was largest.

    `cases` are simulated from the first reference's specification, for calibration.
    """

    def run(reference: WordPosterior, *purpose: str | int) -> tuple[Draws, Judgement]:
        rng = generator(plan.seed, name, *purpose)
        draws = sampler.draws(reference.specification, reference.stimulus, plan, rng)
        return draws, judge(reference.law, draws, plan.tolerance, rng)

    screening = [run(reference, "screening", i)[1] for i, reference in enumerate(references)]
    worst = references[int(np.argmax([_distance(judgement) for judgement in screening]))]
    chosen = references if name == EXACT_DRAWS else [worst]
    tally, kl = Counter[str](), 0.0
    with progress(name, repeats) as advance:
        for repeat in range(repeats):
            reference = chosen[repeat % len(chosen)]
            draws, judgement = run(reference, "repeat", repeat)
            tally.update(check for check, outcome in judgement.checks.items() if outcome == FAIL)
            # The most that this check can do is to withhold a match.
            tally["fine_cells"] += judgement.checks.get("fine_cells") == UNSURE
            tally["dependence"] += judgement.dependence is not None
            tally.update(
                [judgement.verdict, *_failing_marginals(reference, draws, judgement, plan)]
            )
            kl += judgement.kl.estimate / repeats
            advance(1)
    tests = (
        rank_tests(references[0].specification, cases, sampler, replace(plan, trials=RANKED_DRAWS))
        if cases and screening[0].weights is None
        else None
    )
    return Record(
        sampler=name,
        display=None if name == EXACT_DRAWS else worst.label,
        kl=kl,
        mismatch=tally[MISMATCH] / repeats,
        match=tally[MATCH] / repeats,
        caught_by={check: tally[check] / repeats for check in CHECKS},
        calibration_fails=None if tests is None else not all(test.passed for test in tests),
        screening=[judgement.verdict for judgement in screening],
    )


def _distance(judgement: Judgement) -> float:
    return max(
        judgement.surest_kl.estimate, judgement.fine_cells.estimate if judgement.fine_cells else 0.0
    )


def _failing_marginals(
    reference: WordPosterior, draws: Draws, joint: Judgement, plan: Plan
) -> list[str]:
    """What a judge that looked at one pool at a time would have found. Chains are thinned."""
    step = max(1, round(joint.draws / joint.diagnostics.ess)) if joint.diagnostics else 1
    log_weight = None if draws.log_weight is None else draws.log_weight[::step]
    rng = generator(plan.seed)

    def fails(law: JointLaw | FactorLaw, values: np.ndarray) -> bool:
        pool = Draws(values[::step], None, log_weight=log_weight)
        return judge(law, pool, plan.tolerance, rng).verdict == MISMATCH

    failing = []
    if draws.words is not None and fails(reference.law, draws.words):
        failing.append("word_marginal")
    if draws.letters is not None and any(map(fails, _letter_laws(reference), draws.letters.T)):
        failing.append("letter_marginals")
    return failing


@lru_cache(maxsize=16)
def _letter_laws(reference: WordPosterior) -> list[JointLaw]:
    """Each position's marginal, as a law whose "words" are the letters."""
    alphabet = reference.letters.shape[1]
    no_letters = np.empty((0, 1, alphabet)), np.empty((alphabet, 0), dtype=np.int32)
    return [JointLaw(log(marginal), *no_letters) for marginal in reference.letters]


def sensitivity(references: Sequence[WordPosterior], draws: int, plan: Plan) -> Detectable:
    """What so many draws detect, from simulated counts with cells raised and lowered in turn."""
    every = (cells_for(reference.law, draws, plan.tolerance) for reference in references)
    cells = max(every, key=lambda each: len(each.log_p))
    signs = np.resize([1.0, -1.0], len(cells.log_p))

    def tilted(size: float) -> Floats:
        return softmax(cells.log_p + size * signs)

    def intervals(size: float) -> Iterator[Interval]:
        rng = generator(plan.seed, "sensitivity", draws)
        for counts in rng.multinomial(draws, tilted(size), _SIMULATIONS):
            yield kl_interval(counts[None], cells, draws)

    def caught(size: float) -> bool:
        misses = (1 for interval in intervals(size) if interval.lower <= plan.tolerance)
        return sum(islice(misses, _MISSES_ALLOWED + 1)) <= _MISSES_ALLOWED

    place = bisect_left(_TILTS, True, key=caught)
    smallest = kl_divergence(tilted(_TILTS[place]), cells.log_p) if place < len(_TILTS) else None
    matches = 0
    if draws >= LEAST_EVIDENCE / plan.tolerance:
        matches = sum(interval.upper < plan.tolerance for interval in intervals(0.0))
    return Detectable(draws, len(cells.log_p), smallest, matches / _SIMULATIONS)


@dataclass(frozen=True)
class Power(Headed):
    """A record for exact draws and for each fault; and the smallest error by number of draws."""

    displays: list[dict[str, str]]
    records: list[Record] = field(repr=False)
    sensitivity: list[Detectable] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)

    def to_frame(self) -> Any:
        """One row a sampler."""
        return pd.json_normalize(jsonable(self.records), sep="_").drop(columns="screening")


def power_of(
    stimuli: Sequence[tuple[Specification, Stimulus]],
    extra: Sampler | None,
    repeats: int,
    simulations: int,
    plan: Plan,
    record: dict[str, Any],
) -> Power:
    """The record of exact draws, of each planted fault, and of any `extra` sampler."""
    references = [target_of(*each) for each in stimuli]
    first = references[0].specification
    cases = simulate_cases(first, simulations, DEFAULT_HIDE, plan.seed) if simulations else []
    is_layered = all(isinstance(each.law, JointLaw) for each in references)
    is_layered &= not cases or layers_of(first) is not None
    samplers: dict[str, Sampler] = {EXACT_DRAWS: ExactDraws(EXACT_DRAWS, in_full=False)}
    samplers |= {name: sampler_of(each) for name, each in faults(plan.threads, is_layered).items()}
    samplers |= {extra.name: extra} if extra else {}
    records = []
    with steps("samplers", len(samplers)) as done:
        for name, sampler in samplers.items():
            records.append(_record(references, name, sampler, cases, repeats, plan))
            done()
    displays = [{"display": e.label, "lexicon": e.specification.lexicon.name} for e in references]
    detectable = [sensitivity(references, draws, plan) for draws in DRAW_COUNTS]
    return Power(displays, records, detectable, record)
