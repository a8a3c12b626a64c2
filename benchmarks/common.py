"""What the benchmarks share: timing, tables and lexicons.

MIASUITE_SUBTLEX names the SUBTLEX-US file; without it, simulated words stand in.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np

import miasuite

ROOT = Path(__file__).resolve().parents[1]
SUBTLEX = os.environ.get("MIASUITE_SUBTLEX")
_SUBTLEX_WORDS = 11_500  # about as many as it has of seven letters, or of eight
# A whole command is run this often, or until its runs have taken this many seconds.
_RUNS, _ENOUGH = 5, 45.0


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of a few runs, since noise only ever adds time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure_command(*arguments: object) -> tuple[float, float, str]:
    """Seconds, peak megabytes and standard output of `miasuite ARGUMENTS` in a new process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "miasuite", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    return time.perf_counter() - start, usage.ru_maxrss / per_megabyte, output


class Timed(NamedTuple):
    """A command's median seconds, its cell for imports, its peak megabytes and its last output."""

    seconds: float
    imports: str
    megabytes: float
    output: str


def in_imports(*arguments: object) -> Timed:
    """Runs of the command, each against the imports just before and after it.

    The machine's speed can halve within a minute, so a unit taken at another time would not do.
    """

    def unit() -> float:
        command = [sys.executable, "-c", "import pymc"]
        return median(seconds(partial(subprocess.run, command, check=True), 1) for _ in range(3))

    runs, units = [], [unit()]
    while len(runs) < _RUNS and sum(run[0] for run in runs) < _ENOUGH:
        runs.append(measure_command(*arguments))
        units.append(unit())
    times, megabytes, outputs = zip(*runs, strict=True)
    ratios = [run / mean(around) for run, around in zip(times, pairwise(units), strict=True)]
    spread = f" ({min(ratios):.1f} to {max(ratios):.1f})" * (len(runs) > 1)
    return Timed(median(times), f"{median(ratios):.1f}{spread}", max(megabytes), outputs[-1])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n|", " | ".join(header), "|\n|" + " --- |" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def simulated_lexicon(length: int, size: int) -> dict[str, float]:
    """The built-in words of that length, if any, then simulated ones with a Zipf tail.

    Letters are drawn with their English frequencies, so the words have near neighbours.
    """
    rng = np.random.default_rng(0)
    english = miasuite.specification(min(max(length, 3), 7)).lexicon
    letters = list("".join(english.words))
    counts = (
        dict(zip(english.words, english.counts, strict=True)) if english.length == length else {}
    )
    scale = english.counts[-1] * len(english.counts)
    while len(counts) < size:
        for row in rng.choice(letters, (size - len(counts), length)):
            counts.setdefault("".join(row), scale / (len(counts) + 1))
    return counts


def simulated_file(folder: Path, length: int, size: int) -> Path:
    counts, path = simulated_lexicon(length, size), folder / f"words{length}.csv"
    path.write_text("word,count\n" + "".join(f"{w},{c:.0f}\n" for w, c in counts.items()))
    return path


def large_lexicon(folder: Path, length: int) -> tuple[str, str]:
    """The name and path of SUBTLEX-US, or of as many simulated words of that length."""
    if SUBTLEX:
        return "SUBTLEX-US", SUBTLEX
    path = simulated_file(folder, length, _SUBTLEX_WORDS)
    return f"{_SUBTLEX_WORDS:,} simulated words", str(path)
