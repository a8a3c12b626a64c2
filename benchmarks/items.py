"""Time and peak memory of `miasuite run`: `--exact-only` on many items, and many views of a few.

    python benchmarks/items.py [LEXICON]

LEXICON is a frequency list such as SUBTLEX-US. Without one, a simulated list of the same shape is
used: 74,286 words, 4,132 of them with four letters. Each run is a whole command in a new process,
from reading the files to writing the report.
"""

import csv
import string
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import ROOT, measure_command, print_table

import miasuite

SIZES = (1, 1_000, 10_000, 100_000)


def simulated_lexicon(path: Path, rng: np.random.Generator) -> None:
    words: dict[str, None] = {}
    for length, total in ((4, 4_132), (8, 74_286)):
        while len(words) < total:
            words["".join(rng.choice(list(string.ascii_lowercase), length))] = None
    rows = (f"{word}\t{2_000_000 // rank}\n" for rank, word in enumerate(words, 1))
    path.write_text("word\tcount\n" + "".join(rows))


def write_items(path: Path, words: list[str], count: int, rng: np.random.Generator) -> None:
    """Words with one position blank, ambiguous or changed, and another position probed."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["condition", "display", "position", "target", "foil"])
        for number in range(count):
            letters = list(words[rng.integers(len(words))])
            changed, probed = rng.permutation(4)[:2]
            foil = rng.choice(sorted(set(string.ascii_uppercase) - {letters[probed]}))
            kinds = {"blank": "_", "ambiguous": f"[{letters[changed]}{foil}]", "changed": foil}
            condition, letters[changed] = list(kinds.items())[number % 3]
            writer.writerow([condition, "".join(letters), probed + 1, letters[probed], foil])


def measure(items: Path, *options: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        return measure_command("run", items, *options, "--out", Path(folder, "results.csv"))[:2]


def views(items: Path) -> None:
    """A changed model with layers beside the standard one, on 100,000 views of one item."""
    changed = ["--model", f"{ROOT}/examples/models/confusion.py:model"]
    rows = []
    for cycles in ("auto", 50):
        options = ["--hide", 0.6, "--cycles", cycles, "--threads", 1]
        ours, theirs = (measure(items, *options, *each)[0] for each in ([], changed))
        rows.append([cycles, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}×"])
    print_table(["cycles", "standard (s)", "`confusion.py` (s)", "ratio"], rows)


def main(lexicon: Path | None = None) -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        if lexicon is None:
            lexicon = Path(folder, "simulated.txt")
            simulated_lexicon(lexicon, rng)
        words = list(miasuite.lexicon(lexicon, length=4).counts)
        items, results = Path(folder, "items.csv"), {}
        for size in SIZES:
            write_items(items, words, size, rng)
            results[size] = measure(items, "--exact-only", "--lexicon", lexicon)
    start_up = results[1][0]
    print(f"{lexicon.name}, {len(words):,} words of four letters\n")
    print("| items | seconds | ms an item, less the run of one item | peak MB |")
    print("| ---: | ---: | ---: | ---: |")
    for size, (seconds, megabytes) in results.items():
        each = f"{1000 * (seconds - start_up) / (size - 1):.2f}" if size > 1 else ""
        print(f"| {size:,} | {seconds:.1f} | {each} | {megabytes:.0f} |")
    with tempfile.TemporaryDirectory() as folder:
        (items := Path(folder, "items.csv")).write_text("display\nMAVE\n")
        views(items)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
