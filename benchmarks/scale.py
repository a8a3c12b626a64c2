"""Whole commands on large inputs: seconds and peak memory, start-up included.

python benchmarks/scale.py [LEXICON]

LEXICON is a real word list to add, such as SUBTLEX-US; it is read at seven letters.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import measure_command, print_table, simulated_lexicon

import miasuite


def jobs(folder: Path, lexicon: str | None) -> Iterator[tuple[str, list[object]]]:
    yield "the default `validate`", ["validate", "--out", folder]
    yield "`HO_SE`, with exact settling at length 5", ["validate", "HO_SE"]
    for length, size in ((2, 200), (6, 100_000), (10, 100_000)):
        counts, path = simulated_lexicon(length, size), folder / f"words{length}.csv"
        path.write_text("word,count\n" + "".join(f"{w},{c:.0f}\n" for w, c in counts.items()))
        word = list(counts)[100]
        words = f"{size:,} simulated words"
        yield f"`{word[:-1]}_`, {words}", ["validate", f"{word[:-1]}_", "--lexicon", path]
        if length > 2:
            hidden = word[:2].ljust(length, "_")
            name = f"`{hidden}`, {words}, `--max-cycles 200`"
            yield name, ["validate", hidden, "--lexicon", path, "--max-cycles", 200]
    for display in ("NOTHIN_", "S_I_ING") if lexicon else ():
        yield f"`{display}`, {Path(lexicon).name}", ["validate", display, "--lexicon", lexicon]
    for count in (1_000_000, 4_000_000):
        miasuite.sample("_A_E", sampler="exact", trials=count, out=folder / "draws.csv")
        yield f"`check`, {count:,} draws in CSV", ["check", "_A_E", folder / "draws.csv"]


def row(name: str, arguments: list[object]) -> list[str]:
    elapsed, megabytes, output = measure_command(*arguments, "--json")
    found = json.loads(output)
    results = found.get("results", [found])
    verdicts = {r["verdict"] + (f" ({r['cause']})" if r["cause"] else "") for r in results}
    cycles = max(r["cycles"] or 0 for r in results)
    return [
        name,
        ", ".join(sorted(verdicts)),
        f"{cycles:,}" if cycles else "",
        f"{elapsed:.0f}",
        f"{megabytes:,.0f}",
    ]


def main(lexicon: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = (row(*job) for job in jobs(Path(folder), lexicon))
        print_table(["run", "verdict", "cycles", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
