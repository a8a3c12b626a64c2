"""Whole commands, each in a new process: time and peak memory, start-up included.

python benchmarks/scale.py [--all]

An import is the time of `python -c "import pymc"`. --all adds the largest inputs.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import in_imports, large_lexicon, measure_command, print_table, simulated_file

Jobs = Iterator[tuple[str, list[object]]]


def usual_jobs(folder: Path) -> Jobs:
    yield "the default `validate --out`", ["validate", "--out", folder]
    yield "`HO_SE`, with exact settling at length 5", ["validate", "HO_SE"]
    for display in ("_A____", "______"):
        yield f"`{display}`", ["validate", display]
    name, lexicon = large_lexicon(folder, 8)
    yield f"`_E___ING`, {name}", ["validate", "_E___ING", "--lexicon", lexicon]
    yield "`______`, T = 0.5", ["validate", "______", "--temperature", 0.5]
    yield check_job(folder, 1_000_000)


def large_jobs(folder: Path) -> Jobs:
    for length in (6, 10):
        path = simulated_file(folder, length, 100_000)
        word, words = path.read_text().splitlines()[101][:length], "100,000 simulated words"
        yield f"`{word[:-1]}_`, {words}", ["validate", f"{word[:-1]}_", "--lexicon", path]
        hidden = word[:2].ljust(length, "_")
        name = f"`{hidden}`, {words}, `--max-cycles 200`"
        yield name, ["validate", hidden, "--lexicon", path, "--max-cycles", 200]
    yield check_job(folder, 4_000_000)


def check_job(folder: Path, count: int) -> tuple[str, list[object]]:
    path = folder / f"draws{count}.csv"
    measure_command("sample", "_A_E", "--sampler", "exact", "--trials", count, "--out", path)
    return f"`check`, {count:,} draws in CSV", ["check", "_A_E", path]


def row(name: str, arguments: list[object]) -> list[str]:
    elapsed, imports, megabytes, output = in_imports(*arguments, "--json")
    found = json.loads(output)
    results = found.get("results", [found])
    verdicts = {r["verdict"] + (f" ({r['cause']})" if r["cause"] else "") for r in results}
    cycles = max(r["cycles"] or 0 for r in results)
    return [
        name,
        ", ".join(sorted(verdicts)),
        f"{cycles:,}" if cycles else "",
        f"{elapsed:.0f}",
        imports,
        f"{megabytes:,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    kinds = [usual_jobs, large_jobs] if parser.parse_args().all else [usual_jobs]
    with tempfile.TemporaryDirectory() as folder:
        # Compiles the loops and fills the file cache, which only a first run has to.
        measure_command("validate", "TIME", "--trials", 10_000, "--out", folder)
        rows = (row(*job) for jobs in kinds for job in jobs(Path(folder)))
        print_table(["run", "verdict", "cycles", "seconds", "imports", "peak MB"], rows)


if __name__ == "__main__":
    main()
