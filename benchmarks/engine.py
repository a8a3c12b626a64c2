"""The compiled engine's cost per cycle, beside a dense NumPy sampler.

python benchmarks/engine.py [BASELINE.py]

BASELINE.py is another baseline to measure against: a script that takes a `word,count` file and
prints nanoseconds per cycle.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import print_table, seconds, simulated_lexicon

import miasuite
from miasuite import Network, Specification
from miasuite.network.sampling import run_trials

DISPLAYS = ("_A_E", "[FH][EO]A[RT]", "MAVE", "XQZJ", "____")
TRIALS, CYCLES = 100_000, 200


def dense_cost(specification: Specification) -> float:
    """Nanoseconds a cycle for a softmax over every word, in float32 batches that fit the cache."""
    network, rng = Network.from_specification(specification), np.random.default_rng(0)
    bias, upward = network.word_bias.astype("f"), network.letter_word.astype("f")
    downward = np.ascontiguousarray(upward.transpose(2, 0, 1))
    bottom_up = network.bottom_up(specification.display("_A_E").values).astype("f")
    batch, cycles = 64, 500

    def pick(net: np.ndarray) -> np.ndarray:
        ladder = np.cumsum(np.exp(net - net.max(axis=-1, keepdims=True)), axis=-1)
        return (ladder < ladder[..., -1:] * rng.random((*net.shape[:-1], 1), "f")).sum(axis=-1)

    def run() -> None:
        letters = pick(np.tile(bottom_up, (batch, 1, 1)))
        for _ in range(cycles):
            net = bias + upward[0][letters[:, 0]]
            for position in range(1, len(upward)):
                net += upward[position][letters[:, position]]
            letters = pick(bottom_up + downward[pick(net)])

    return seconds(run) / (batch * cycles) * 1e9


def script_cost(script: str, specification: Specification) -> float:
    lexicon = specification.lexicon
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "words.csv")
        rows = (
            f"{word},{count:.0f}\n"
            for word, count in zip(lexicon.words, lexicon.counts, strict=True)
        )
        path.write_text("word,count\n" + "".join(rows))
        command, environment = (
            [sys.executable, script, str(path)],
            os.environ | {"OMP_NUM_THREADS": "1"},
        )
        return min(float(subprocess.check_output(command, env=environment)) for _ in range(3))


def engine_cost(specification: Specification, display: str, threads: int = 1) -> float:
    """Nanoseconds a cycle, for whole trials, with the first letters and the read-out included."""
    network, shown = Network.from_specification(specification), specification.display(display)
    rng = np.random.default_rng(0)
    run_trials(network, shown, 1000, 10, rng, threads=threads)
    elapsed = seconds(lambda: run_trials(network, shown, TRIALS, CYCLES, rng, threads=threads), 1)
    return elapsed / (TRIALS * CYCLES) * 1e9


def main(script: str | None = None) -> None:
    usual = miasuite.specification(4)
    larger = miasuite.specification(4, lexicon=simulated_lexicon(4, 12_000))
    baselines = {"dense NumPy": dense_cost(usual)}
    if script:
        baselines[Path(script).name] = script_cost(script, usual)
    for name, cost in baselines.items():
        print(f"{name}: {cost:,.0f} ns a cycle")

    def row(display: str) -> list[str]:
        # Taken in turns, so that a slow spell of the machine falls on all three alike.
        cases = [(usual, display, 1), (usual, display, 2), (larger, display, 1)]
        one, two, many = np.min([[engine_cost(*case) for case in cases] for _ in range(7)], axis=0)
        faster = [f"{cost / one:,.0f}×" for cost in baselines.values()]
        growth = many / one
        return [f"`{display}`", f"{one:.0f}", *faster, f"{one / two:.2f}×", f"{growth:.2f}×"]

    against = [f"faster than {name}" for name in baselines]
    print_table(
        ["display", "ns a cycle", *against, "two threads", "cost with 10× the words"],
        map(row, DISPLAYS),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
