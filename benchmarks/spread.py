"""Wrong samplers whose error hides in a spread-out posterior. All draws here are simulated.

python benchmarks/spread.py [REPEATS [PART...]]

The parts are models (coins and Ising grids) and rare (errors among rare states, on displays).
"""

import runpy
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from common import ROOT, print_table

import miasuite
from miasuite.comparison.judge.protocols import Law
from miasuite.comparison.judge.verdict import judge
from miasuite.models.backend import without_c_compiler
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.tables import Factor, Variable, split_states
from miasuite.studies.audit.faults import with_rare_replayed

DRAWS, TOLERANCE = 100_000, 0.001
EXAMPLES = runpy.run_path(str(ROOT / "examples" / "networks.py"))
rng = np.random.default_rng(0)
# A name, the law, what gives its sampler's draws, and their full KL.
Case = tuple[str, Law, Callable[[], NamedDraws], float]


def example(name: str, *arguments: Any) -> FactorLaw:
    with without_c_compiler():
        return miasuite.exact(EXAMPLES[name](*arguments)).law


def named(law: Any, states: np.ndarray, **more: Any) -> NamedDraws:
    return NamedDraws(split_states(law.variables, states), **more)


def even_parity(law: FactorLaw, below: float) -> tuple[Callable[[], NamedDraws], float]:
    """States of log probability under `below` are drawn with an even number of ones only."""
    states = law.draw_states(10 * DRAWS, rng)
    is_rare = law.log_probability_of(states) < below
    even = (states.sum(axis=1) % 2 == 0)[is_rare].mean()

    def draws() -> NamedDraws:
        states = law.draw_states(3 * DRAWS, rng)
        is_rare = law.log_probability_of(states) < below
        spare = states[is_rare & (states.sum(axis=1) % 2 == 0)]
        states, is_rare = states[-DRAWS:], is_rare[-DRAWS:]
        states[is_rare] = spare[: is_rare.sum()]
        return named(law, states)

    return draws, float(-is_rare.mean() * np.log(even))


def models() -> Iterator[Case]:
    coins = FactorLaw([Variable("coin", (60,), 0, ["0", "1"])], [])

    def with_xor() -> NamedDraws:
        free = rng.integers(2, size=(DRAWS, 40), dtype=np.int32)
        return named(coins, np.hstack([free, free[:, :20] ^ free[:, 20:]]))

    yield "60 coins, 20 of them the XOR of two others", coins, with_xor, 20 * np.log(2)

    grid = example("ising", 8)
    yield "8 × 8 Ising grid, even parity only", grid, *even_parity(grid, np.inf)

    small = example("ising", 5)
    rarest = np.quantile(small.log_probability_of(small.draw_states(DRAWS, rng)), 0.123)
    yield "5 × 5, with that error in the rare states only", small, *even_parity(small, rarest)

    large, *parts = (example("ising", 10, coupling) for coupling in (0.3, 0.27, 0.33))

    def pooled() -> NamedDraws:
        cold = rng.binomial(DRAWS, 0.5)
        both = [parts[0].draw_states(DRAWS - cold, rng), parts[1].draw_states(cold, rng)]
        return named(large, np.asfortranarray(rng.permutation(np.vstack(both))))

    states = pooled().named["up"].reshape(DRAWS, -1)
    log_q = np.logaddexp(*(each.log_probability_of(states) for each in parts)) - np.log(2)
    kl = float((log_q - large.log_probability_of(states)).mean())
    yield "10 × 10 at 0.3, pooled from 0.27 and 0.33", large, pooled, kl

    table = grid.draw_states(10**6, rng).astype(np.int8)
    kl = float(-np.log(len(table)) - grid.log_probability_of(table).mean())

    def replayed() -> NamedDraws:
        return named(grid, np.asfortranarray(table[rng.integers(len(table), size=DRAWS)], np.int32))

    yield "8 × 8, replayed from a table of 10⁶ states", grid, replayed, kl


def rare() -> Iterator[Case]:
    def law_of(display: str) -> Any:
        return miasuite.reference(miasuite.specification(4), display).law

    def replayed(name: str, law: Any, draws: int = DRAWS) -> Case:
        kl = np.mean([with_rare_replayed(law, draws, rng)[1] for _ in range(5)])
        name = f"rare states from a table, {name}"
        return name, law, lambda: named(law, with_rare_replayed(law, draws, rng)[0]), float(kl)

    for display in ("MAVE", "[FH][EO]A[RT]", "XQZJ", "_A_E", "____"):
        yield replayed(f"`{display}`", law_of(display))
    yield replayed("`____` at 500,000 draws", law_of("____"), 500_000)
    yield replayed("the hidden Markov example", example("hidden_markov"))

    law = law_of("_A_E")
    _, _, wrong, kl = replayed("", law)
    level = np.quantile(law.log_probability_of(law.draw_states(DRAWS, rng)), 0.003)

    def in_chains() -> NamedDraws:
        return NamedDraws(wrong().named, (DRAWS // 4,) * 4)

    def in_lumps() -> NamedDraws:
        """The rarest states are drawn a fifth as often, with five times the weight."""
        states = with_rare_replayed(law, DRAWS, rng)[0]
        is_rare = law.log_probability_of(states) < level
        kept = ~is_rare | (rng.random(DRAWS) < 0.2)
        return named(law, states[kept], log_weight=np.log(5) * is_rare[kept])

    yield "the same on `_A_E`, as chains", law, in_chains, kl
    yield "the same on `_A_E`, the rarest seldom and with weights", law, in_lumps, kl

    # One state holds nearly everything, and the rest is spread over 2^39 of them.
    held = np.array([[0.0, -np.inf], [np.log(0.5)] * 2])
    factors = [Factor((0,), np.log([0.997, 0.003])), *(Factor((0, i), held) for i in range(1, 40))]
    tail = FactorLaw([Variable("x", (40,), 0, ["0", "1"])], factors)

    def tail_with_xor() -> NamedDraws:
        states = tail.draw_states(DRAWS, rng)
        states[:, 27:] = states[:, 1:14] ^ states[:, 14:27]
        return named(tail, states)

    name = "0.3% of the posterior on 39 coins, 13 of them an XOR"
    yield name, tail, tail_with_xor, 0.003 * 13 * np.log(2)

    for size, kl in ((20_000, 0.02), (150_000, 0.02)):
        even = FactorLaw([Variable("x", (), 0, list(map(str, range(size))))], [])

        def thinned(size: int = size, kl: float = kl) -> NamedDraws:
            kept = rng.permutation(size)[: int(size * np.exp(-kl))]
            return NamedDraws({"x": rng.choice(kept, DRAWS)})

        yield f"{size:,} even states, 2% of them never drawn", even, thinned, kl


def main(repeats: int, parts: list[str]) -> None:
    def row(name: str, law: Law, draws: Callable[[], NamedDraws], kl: float) -> list[object]:
        found = [judge(law, draws(), TOLERANCE, rng) for _ in range(repeats)]
        tally = Counter(each.verdict for each in found)
        least = min(each.blind_spot.kl for each in found if each.blind_spot)
        verdicts = (tally[each] for each in ("match", "inconclusive", "mismatch"))
        return [name, f"{kl:.3g}", *verdicts, f"{least:.2g}"]

    header = ["sampler", "full KL", "match", "inconclusive", "mismatch", "least blind spot"]
    cases = (case for part in parts for case in {"models": models, "rare": rare}[part]())
    print_table(header, (row(*case) for case in cases))


if __name__ == "__main__":
    repeats, *parts = sys.argv[1:] or ["100"]
    main(int(repeats), parts or ["models", "rare"])
