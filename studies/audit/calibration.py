"""Simulation-based calibration: a test over many displays, with few draws on each.

If a state and a display are simulated from the model, the state is one exact draw from that
display's posterior. So among a right sampler's draws, its rank on any quantity is uniform.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from miasuite.comparison.draws.guesses import follows_on
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.intervals import Interval
from miasuite.comparison.judge.verdict import judge
from miasuite.comparison.samplers import MIA, Sampler
from miasuite.comparison.settling.cycles import settled_cycles
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.layers import layers_of
from miasuite.models.exact.word_posterior import WordPosterior, posterior_of
from miasuite.models.simulation import simulate_paths
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.network.weights import Network
from miasuite.studies.audit.balance import Balance, detailed_balance, small_posterior
from miasuite.studies.design.combinations import refuse_exceptions, refuse_simulation
from miasuite.support.arrays import Floats, Ints
from miasuite.support.errors import InputError
from miasuite.support.output import Headed
from miasuite.support.presenting import Plotted
from miasuite.support.progress import steps
from miasuite.support.seeds import generator

_NULL_SIMULATIONS = 20_000
# The chance that an exact sampler fails on any quantity at all.
LEVEL = 0.01
RANKED_DRAWS = 99
_DISPLAYS_FOR_CYCLES, _DISPLAYS_FOR_INVARIANCE = 16, 3
# With no exact law, pilots choose the cycles. Ranks cannot see an error as small as this one.
_PILOT_TRIALS, _PILOT_TOLERANCE = 20_000, 0.005


@dataclass(frozen=True)
class RankTest:
    """The ECDF of one quantity's ranks less the uniform one, at `points`, and its band."""

    quantity: str
    passed: bool
    p_value: float
    points: list[float]
    difference: list[float]
    lower: list[float]
    upper: list[float]


def rank_with_ties(truth: float, draws: Floats, rng: np.random.Generator) -> int:
    """How many draws fall below the truth, with ties broken at random.

    Discrete states tie all the time, and counting ties either way would fail an exact sampler.
    """
    tied = np.isclose(draws, truth, rtol=0, atol=1e-9)
    return int(((draws < truth) & ~tied).sum() + rng.integers(tied.sum() + 1))


def rank_test(quantity: str, ranks: Ints, draws: int, level: float) -> RankTest:
    """The ECDF test. Uniform ranks on 0..draws leave its band with probability `level` at most."""
    count = len(ranks)
    tails, null = _null(count, draws)
    points = np.arange(1, draws + 1) / (draws + 1)
    below = np.bincount(ranks, minlength=draws + 1).cumsum()[:-1]
    smallest = tails[np.arange(draws), below].min()
    inside = tails >= null[int(level * len(null))]
    lower, upper = inside.argmax(axis=1), count - inside[:, ::-1].argmax(axis=1)
    return RankTest(
        quantity,
        bool(((lower <= below) & (below <= upper)).all()),
        float((1 + (null <= smallest).sum()) / (1 + len(null))),
        points.tolist(),
        *((counts / count - points).tolist() for counts in (below, lower, upper)),
    )


@lru_cache(maxsize=4)
def _null(count: int, draws: int) -> tuple[Floats, Floats]:
    """Each ECDF value's binomial tail probability, shape (point, count + 1); and the smallest
    along each of many simulated uniform ECDFs, sorted."""
    points, hits = np.arange(1, draws + 1)[:, None] / (draws + 1), np.arange(count + 1)
    tails = np.minimum(special.bdtr(hits, count, points), special.bdtrc(hits - 1, count, points))
    even = np.full(draws + 1, 1 / (draws + 1))
    below = np.random.default_rng(0).multinomial(count, even, _NULL_SIMULATIONS).cumsum(axis=1)
    return tails, np.sort(tails[np.arange(draws), below[:, :-1]].min(axis=1))


@dataclass(frozen=True, eq=False)
class SimulatedCase:
    """A simulated display, and the word and letters that made it."""

    display: Display
    word: int
    letters: Ints


@dataclass(frozen=True)
class Invariance:
    """The verdict on exact draws after the network has run one cycle on them."""

    display: str
    verdict: str
    kl: Interval


def simulate_cases(
    specification: Specification, count: int, hidden: float, seed: int
) -> list[SimulatedCase]:
    """Displays drawn from the specification's own model."""
    refuse_simulation(specification)
    paths = simulate_paths(specification, count, hidden, generator(seed, "calibration"))
    cases = [
        SimulatedCase(Display.from_values(values, specification.font), int(word), letters)
        for word, letters, values in zip(*paths, strict=True)
    ]
    refuse_exceptions(specification, (each.display for each in cases[:_DISPLAYS_FOR_INVARIANCE]))
    return cases


def cycles_for(
    specification: Specification, cases: Sequence[SimulatedCase], sampler: Sampler, plan: Plan
) -> int:
    """One number for all the displays: the most that any of the first sixteen needs."""
    most = 1
    for case in cases[:_DISPLAYS_FOR_CYCLES]:
        reference, pilot = posterior_of(specification, case.display), plan
        if not reference.is_standard and exact_settling(reference) is None:
            pilot = replace(
                plan, trials=_PILOT_TRIALS, tolerance=max(plan.tolerance, _PILOT_TOLERANCE)
            )
        network = sampler.network(reference)
        assert network is not None
        most = max(most, settled_cycles(network, reference, pilot))
        if most == plan.max_cycles:
            break
    return most


def rank_tests(
    specification: Specification, cases: Sequence[SimulatedCase], sampler: Sampler, plan: Plan
) -> list[RankTest]:
    """A test of each quantity's ranks. A display's `plan.trials` draws are thinned to 99."""
    ranked = min(plan.trials, RANKED_DRAWS)
    ranks: dict[str, list[int]] = {}
    is_dependent, sampler = False, replace(sampler, in_full=False)
    with steps("ranks", len(cases)) as done:
        for number, case in enumerate(cases):
            rng = generator(plan.seed, "ranks", number)
            draws = sampler.draws(specification, Stimulus.of(case.display), plan, rng)
            if draws.log_weight is not None:
                raise InputError("ranks need unweighted draws; `validate` judges weighted ones")
            if len(draws) < ranked:
                raise InputError(
                    f"the sampler gave {len(draws)} draws when asked for {plan.trials}"
                )
            kept = np.linspace(len(draws) - 1, 0, ranked).astype(int)
            if draws.chain_lengths is not None and not is_dependent:
                thinned = [each[kept].reshape(ranked, -1) for each in draws.named.values()]
                is_dependent = follows_on(thinned)
            reference = posterior_of(specification, case.display, in_full=False)
            word, letters = np.array([case.word]), case.letters[None]
            states = Draws(
                None if draws.words is None else np.append(word, draws.words[kept]),
                None if draws.letters is None else np.vstack([letters, draws.letters[kept]]),
            )
            for name, values in _quantities(reference, states).items():
                ranks.setdefault(name, []).append(rank_with_ties(values[0], values[1:], rng))
            done()
    tests = [
        rank_test(name, np.array(found), ranked, LEVEL / len(ranks))
        for name, found in ranks.items()
    ]
    if is_dependent and not all(each.passed for each in tests):
        raise InputError(
            f"ranks need independent draws, and the sampler's chains, thinned to {ranked}, still "
            "remember their states, so a right sampler would fail too; raise --trials"
        )
    return tests


def _quantities(reference: WordPosterior, states: Draws) -> dict[str, Floats]:
    """What is ranked. Most depend on the display, or else a sampler that ignored it would pass."""
    quantities = {}
    if states.tested == "joint":
        quantities["goodness"] = reference.goodness(*states.joint())
    if states.words is not None:
        *_, log_p = reference.law.completed({"word": states.words}, np.random.default_rng(0))
        quantities["the word's posterior"] = log_p
        quantities["the word's place in the lexicon"] = states.words.astype(float)
    if states.letters is not None:
        positions = np.arange(reference.display.length)
        standard = layers_of(reference.specification.standard)
        assert standard is not None
        fit = standard.bottom_up(reference.display.values)[positions, states.letters].sum(axis=1)
        quantities["the letters' fit to the features"] = fit
    return quantities


def invariance_tests(
    specification: Specification, cases: Sequence[SimulatedCase], sampler: Sampler, plan: Plan
) -> list[Invariance]:
    """Exact draws must stay exact after a cycle. This needs no settling, so it is sharp."""
    plan, tests = replace(plan, trials=Plan().trials), []
    for number, case in enumerate(cases[:_DISPLAYS_FOR_INVARIANCE]):
        rng = generator(plan.seed, "invariance", number)
        reference = posterior_of(specification, case.display)
        start, network = reference.draw(plan.trials, rng).named, sampler.network(reference)
        assert network is not None
        after = network.run(plan, plan.trials, 1, rng, start=start)
        judgement = judge(reference.law, after, plan.tolerance, rng)
        tests.append(Invariance(case.display.text, judgement.verdict, judgement.kl))
    return tests


@dataclass(frozen=True)
class Calibration(Headed, Plotted):
    """The result of `calibrate`. `invariance` and `balance` are empty but for a network."""

    passed: bool
    cycles: int | None
    ranks: list[RankTest] = field(repr=False)
    invariance: list[Invariance] = field(repr=False)
    balance: list[Balance] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)

    def to_frame(self) -> Any:
        """One row for each ranked quantity."""
        return pd.DataFrame(self.ranks)[["quantity", "passed", "p_value"]]


def calibration_of(
    specification: Specification,
    cases: Sequence[SimulatedCase],
    sampler: Sampler,
    plan: Plan,
    record: dict[str, Any],
) -> Calibration:
    """Every test that applies to the sampler."""
    invariance, balances = [], []
    if sampler.is_network:
        plan = replace(plan, cycles=cycles_for(specification, cases, sampler, plan))
        invariance = invariance_tests(specification, cases, sampler, plan)
    if sampler.name == MIA and specification.model.is_standard:
        small = small_posterior(specification)
        balances = detailed_balance(small, Network.from_specification(small.specification))
    ranks = rank_tests(specification, cases, sampler, plan)
    passed = all(test.passed for test in ranks) and all(row.passed for row in balances)
    passed &= all(test.verdict != "mismatch" for test in invariance)
    return Calibration(passed, plan.fixed_cycles, ranks, invariance, balances, record)
