"""The compiled engines' cost per cycle, beside the plain engine.

python benchmarks/engine.py

Costs are processor time on one thread, for whole trials with their first letters and read-out.
"""

import logging
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import ROOT, large_lexicon, print_table, seconds, simulated_lexicon

import miasuite
from miasuite import Network
from miasuite.comparison.draws.clamped import network_of
from miasuite.network.sampling import run_trials

USUAL = ("TIME", "WOR[RK]", "MAVE", "[FH][EO]A[RT]", "_A_E", "XQZJ", "____")
REPEATS = 7


class Work(NamedTuple):
    display: str
    trials: int = 10_000
    cycles: int = 200
    lexicon: str | None = None
    temperature: float = 1.0
    is_edited: bool = False
    engine: str = "compiled"


PLAIN = Work("_A_E", 500, 20, engine="plain")


@cache
def prepared(work: Work) -> Callable[..., object]:
    rng, length = np.random.default_rng(0), len(re.sub(r"\[\w+\]", "_", work.display))
    lexicon = simulated_lexicon(4, 12_000) if work.lexicon == "larger" else work.lexicon
    specification = miasuite.specification(length, lexicon=lexicon, temperature=work.temperature)
    network, shown = Network.from_specification(specification), specification.display(work.display)
    if work.is_edited:
        noise = rng.normal(0, 0.3, network.letter_word.shape)
        network = replace(network, letter_word=network.letter_word + noise)

    def run(trials: int = work.trials, cycles: int = work.cycles, threads: int = 1) -> object:
        return run_trials(network, shown, trials, cycles, rng, engine=work.engine, threads=threads)

    return run


def nanoseconds(run: Callable[..., object], work: Work) -> float:
    run(100, 2)  # compiles, and builds the tables
    start = time.process_time()
    run(work.trials, work.cycles)
    return (time.process_time() - start) / (work.trials * work.cycles) * 1e9


def cost(work: Work) -> float:
    return nanoseconds(prepared(work), work)


def usual_row(display: str) -> list[str]:
    work = Work(display)
    # Taken in turns, so that a slow spell of the machine falls on all alike.
    turns = [(cost(work), cost(PLAIN)) for _ in range(REPEATS)]
    now, plain = np.min(turns, axis=0)
    larger = min(cost(work._replace(lexicon="larger")) for _ in range(3))
    one, two = (seconds(lambda n=n: prepared(work)(40_000, threads=n)) for n in (1, 2))
    ratios = [f"{ratio:.2f}×" for ratio in (one / two, larger / now)]
    return [f"`{display}`", f"{now:.0f}", f"{plain / now:,.0f}×", *ratios]


def confusion_cost(work: Work) -> float:
    from miasuite.network.sampling import run_pools

    model = f"{ROOT / 'examples/models/confusion.py'}:model"
    network = network_of(reference_of(model, work.display)).pools

    def run(trials: int, cycles: int) -> object:
        return run_pools(network, trials, cycles - 1, 1, np.random.default_rng(0), threads=1)

    return nanoseconds(run, work)


@cache
def reference_of(model: str, display: str) -> Any:
    return miasuite.reference(miasuite.specification(), display, model)


def hard_rows(folder: Path) -> Iterator[list[str]]:
    name, lexicon = large_lexicon(folder, 7)
    cases = [(name, Work(text, 4000, 2000, lexicon), cost) for text in ("_______", "__A___E")]
    for text in ("[FH][EO]A[RT]", "WOR[RK]"):
        cases.append(("T = 0.5", Work(text, 10_000, 2000, temperature=0.5), cost))
    for text in ("_A_E", "____"):
        cases.append(("edited weights", Work(text, is_edited=True), cost))
        cases.append(("a confusion matrix", Work(text), confusion_cost))
    for label, work, measure in cases:
        turns = np.array([(measure(work), cost(PLAIN)) for _ in range(5)])
        now, plain = turns.min(axis=0)
        faster = [f"{plain / each:,.0f}×" for each in (now, turns[0, 0])]
        yield [f"`{work.display}`, {label}", f"{now:.3g}", *faster]


def main() -> None:
    print(f"Plain takes {min(cost(PLAIN) for _ in range(REPEATS)) / 1000:.0f} µs a cycle.")
    header = ["display", "ns a cycle", "faster than plain"]
    print_table([*header, "two threads over one", "cost with 10× the words"], map(usual_row, USUAL))
    with tempfile.TemporaryDirectory() as folder:
        print_table([*header, "in the first run"], hard_rows(Path(folder)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
