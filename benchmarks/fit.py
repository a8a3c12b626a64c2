"""What a fit costs, as the whole command on simulated trials and the 1,200 four-letter words.

Times are also given in imports, the time of `python -c "import pymc"` in the same run.
"""

import argparse
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from common import in_imports, measure_command, print_table

import miasuite

CHOICES = {"response": "choice", "items": 120, "exposure": {"short": 0.85, "long": 0.65}}
POOLED = ["--exposure", "exposure", "--participant", "participant"]
SHORT = ["--chains", 2, "--tune", 150, "--draws", 150, "--views", 50, "--threads", 1]
# For each table: the design, the options of `fit`, and the sizes.
TABLES = {
    "reports": ({}, [], [{"trials": 500}]),
    "choices": (CHOICES, POOLED, [{"participants": 24}]),
    "reports-scaling": ({}, SHORT, [{"trials": 500}, {"trials": 5_000}]),
    "choices-scaling": (CHOICES, POOLED + SHORT, [{"participants": 24}, {"participants": 240}]),
}


@contextmanager
def simulated(design, size):
    """The number of trials, and the command that fits them."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trials.csv"
        count = len(miasuite.simulate(prior="power:0.5", out=path, **design, **size).to_frame())
        yield count, ["fit", path, "--prior", "power", "--json"]


def rows(design, options, sizes):
    first = None
    for size in sizes:
        with simulated(design, size) as (count, command):
            wall, imports, memory, output = in_imports(*command, *options)
        first = first or wall
        fit = json.loads(output)["fits"]["power"]
        groups = [fit["parameters"], *fit["participants"].values()]
        exponent = fit["parameters"]["exponent"]
        yield [
            f"{count:,}",
            f"{wall:.0f}",
            imports,
            f"{wall / first:.1f}",
            f"{memory:.0f}",
            f"{max(each['r_hat'] for group in groups for each in group.values()):.3f}",
            fit["reliable"],
            f"{exponent['mean']:.3f} ± {exponent['sd']:.3f}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+")
    options = parser.parse_args()
    names = options.only or TABLES
    for name in {name.removesuffix("-scaling") for name in names}:
        design, flags, sizes = TABLES[name]
        # Only a first run compiles the loops and, with draws enough, PyTensor's operations.
        with simulated(design, sizes[0]) as (_, command):
            measure_command(*command, *flags, *SHORT, "--draws", 250)
    for name in names:
        header = [name, "seconds", "imports", "over the first row"]
        header += ["largest process (MB)", "largest R-hat", "reliable", "exponent (true 0.5)"]
        print_table(header, rows(*TABLES[name]))


if __name__ == "__main__":
    main()
