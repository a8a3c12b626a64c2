"""How often `advice` names the fault that was planted. All draws here are simulated.

python benchmarks/advice.py [REPEATS [FIRST ROW]]

Each repeat takes the next model or display, and a fault of a new size. A fault that is too small
to be a mismatch gets no cause, and is counted apart.
"""

import runpy
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from common import ROOT, print_table

import miasuite
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.validation.explanation import Case
from miasuite.comparison.validation.finding import findings
from miasuite.models.backend import without_c_compiler
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.tables import Factor, split_states
from miasuite.models.priors import as_prior
from miasuite.network.sampling import run_trials
from miasuite.studies.audit.faults import faults

DRAWS = 100_000
# The default displays but for TIME, on which most of these faults are within the tolerance.
DISPLAYS = ("WOR[RK]", "MAVE", "[FH][EO]A[RT]", "_A_E", "XQZJ")
EXAMPLES = runpy.run_path(str(ROOT / "examples" / "networks.py"))
SPECIFICATION = miasuite.specification(4)
rng = np.random.default_rng(0)
# From the number of the repeat: the target, the draws, and what a right answer must name.
Planted = Callable[[int], tuple[Any, Any, str]]


@cache
def display(repeat: int) -> Any:
    return miasuite.reference(SPECIFICATION, DISPLAYS[repeat])


@cache
def example(name: str, *arguments: Any) -> Any:
    with without_c_compiler():
        return miasuite.exact(EXAMPLES[name](*arguments))


def model(repeat: int) -> Any:
    return example(*[("asia",), ("hidden_markov", 10), ("ising", 4)][repeat % 3])


def either_way(least: float, most: float) -> float:
    """A factor from `least` to `most`, or its inverse."""
    return float(rng.uniform(least, most) ** rng.choice([-1, 1]))


def drawn(target: Any, factors: list[Factor]) -> NamedDraws:
    law = FactorLaw(target.law.variables, factors)
    return NamedDraws(split_states(law.variables, law.draw_states(DRAWS, rng)))


def with_option(change: Callable[[], dict[str, Any]]) -> Planted:
    def planted(repeat: int) -> tuple[Any, Any, str]:
        target = display(repeat % len(DISPLAYS))
        other = miasuite.reference(replace(SPECIFICATION, **change()), target.display)
        return target, other.draw(DRAWS, rng), ""

    return planted


def at_temperature(repeat: int) -> tuple[Any, Any, str]:
    target, by = model(repeat), either_way(1.1, 1.5)
    return target, drawn(target, [Factor(s, t / by) for s, t in target.tables.factors]), ""


def one_factor(change: Callable[[np.ndarray], np.ndarray]) -> Planted:
    def planted(repeat: int) -> tuple[Any, Any, str]:
        target = model(repeat)
        factors = list(target.tables.factors)
        varying = [i for i, (_, t) in enumerate(factors) if np.ptp(t[t > -np.inf]) > 0.1]
        scope, table = factors[place := rng.choice(varying)]
        factors[place] = Factor(scope, change(table))
        over = ", ".join(f"`{target.law.columns[column].name}`" for column in scope)
        return target, drawn(target, factors), over

    return planted


def without_word(repeat: int) -> tuple[Any, Any, str]:
    target = display(repeat % len(DISPLAYS))
    word = rng.choice(np.flatnonzero(target.words > 0.005))
    law = target.law
    kept = np.where(np.arange(len(law.words)) == word, 0.0, law.words)
    words = rng.choice(len(kept), DRAWS, p=kept / kept.sum())
    return target, miasuite.Draws(words, law.draw_letters(words, rng)), SPECIFICATION.words[word]


def one_side(repeat: int) -> tuple[Any, Any, str]:
    """A cold grid, whose sampler never turns the majority of its spins."""
    target = example("ising", 5, (0.6, 0.7, 0.8)[repeat % 3])
    up = target.draw(DRAWS, rng)["up"]
    is_turned = (up.sum(axis=(1, 2), keepdims=True) > 12) == rng.integers(2)
    return target, NamedDraws({"up": np.where(is_turned, 1 - up, up)}), ""


def impossible(repeat: int) -> tuple[Any, Any, str]:
    target = example("asia")
    draws = target.draw(DRAWS, rng)
    draws["either"][: int(10 ** rng.uniform(0, 4))] ^= 1
    order = rng.permutation(DRAWS)
    return target, NamedDraws({name: each[order] for name, each in draws.items()}), "`either`"


def periodic(repeat: int) -> tuple[Any, Any, str]:
    """Every step turns all the spins, or one at random: Metropolis with nothing refused."""
    target, chains = example("ising", 2 + repeat % 2, 0.0), (1, 4)[repeat // 2 % 2]
    size, length = len(target.law.columns), DRAWS // chains
    turns = np.eye(size, dtype=int)[rng.integers(size, size=(chains, length))]
    turns |= repeat // 4 % 2
    states = (rng.integers(2, size=(chains, 1, size)) + turns.cumsum(axis=1)) % 2
    named = split_states(target.law.variables, states.reshape(DRAWS, size))
    return target, NamedDraws(named, (length,) * chains if chains > 1 else None), ""


def stopped(repeat: int) -> tuple[Any, Any, str]:
    target = display(2 + repeat % 2)
    network = miasuite.Network.from_specification(SPECIFICATION)
    cycles = int(rng.integers(2, 60))
    return target, run_trials(network, target.display, DRAWS, cycles, rng, threads=1), ""


def other(repeat: int) -> tuple[Any, Any, str]:
    names = (
        "right marginals, drawn independently",
        "1% of draws replaced by junk",
        "right words, junk letters",
        "noise on the wrong letters' logits",
        "two temperatures pooled",
        "rare states replayed from a table",
    )
    target, sampler = display(repeat % len(DISPLAYS)), faults()[names[repeat % len(names)]]
    return target, sampler(SPECIFICATION, target.display, DRAWS, rng), ""


def reliability() -> float:
    return 1 - 0.05 * either_way(1.5, 3)


def exponent() -> dict[str, Any]:
    return {"prior": as_prior(f"power:{rng.choice([0, *rng.uniform([0.2, 1.2], [0.8, 1.5])])}")}


CASES: list[tuple[str, str | None, Planted]] = [
    (
        "temperature, words",
        "temperature",
        with_option(lambda: {"temperature": either_way(1.1, 1.5)}),
    ),
    ("temperature, other models", "temperature", at_temperature),
    ("the prior's exponent", "prior", with_option(exponent)),
    ("letter noise", "letter_noise", with_option(lambda: {"letter_reliability": reliability()})),
    ("feature noise", "feature_noise", with_option(lambda: {"feature_reliability": reliability()})),
    ("one factor, scaled", "factor", one_factor(lambda table: table * either_way(1.5, 3))),
    ("one factor, any table", "factor", one_factor(lambda t: t + rng.normal(0, 0.5, t.shape))),
    ("a lost word", "lost_mode", without_word),
    ("a lost half of a cold grid", "lost_mode", one_side),
    ("an impossible state", "impossible_state", impossible),
    ("a periodic chain", "periodic_chain", periodic),
    ("trials stopped early", "stopped_early", stopped),
    ("none of these", None, other),
]


def is_at(named: str, planted: str) -> bool:
    """A factor must be named with just its own unknowns."""
    return named.rpartition(" over ")[2] == planted if " over " in named else planted in named


def row(name: str, kind: str | None, planted: Planted, repeats: int) -> list[object]:
    tally = Counter[str]()
    for repeat in range(repeats):
        target, draws, where = planted(repeat)
        found = findings(Case(target, Plan(scope="local")), draws, rng)
        named = found.get("faults", [])
        right = [each for each in named if each.kind == kind and is_at(each.where or "", where)]
        if found["verdict"] != "mismatch" and not named:
            outcome = "small"
        elif right:
            outcome = "right" if len(named) == 1 else "among"
        else:
            outcome = "wrong" if named else "none"
        tally[outcome] += 1
        if outcome == "wrong" or (kind and outcome in ("among", "none")):
            print(outcome, target.label, where, found["verdict"], named, file=sys.stderr)
    return [name, *(tally[each] for each in ("right", "among", "none", "wrong", "small"))]


if __name__ == "__main__":
    repeats, first = [*map(int, sys.argv[1:]), *(100, 1)[len(sys.argv) - 1 :]]
    header = ["planted", "named alone", "named with another", "none named", "wrong", "no mismatch"]
    print_table(header, (row(*case, repeats) for case in CASES[first - 1 :]))
