"""What the benchmarks share: timing, tables and simulated lexicons."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

import miasuite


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
