"""What each of the papers' networks costs beside MIA, and what `reproduce` does.

python benchmarks/networks.py [networks] [reproduce]

All on one thread.
"""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
from common import print_table, seconds

from miasuite.models.display import Display
from miasuite.network.sampling import run_trials
from miasuite.network.variants.catalogue import METHODS, SAMPLERS, default_cycles
from miasuite.network.weights import Network
from miasuite.studies.design.world import World

DISPLAY, DRAWS, MIA_CYCLES = "[FH][EO]A[RT]", 20_000, 1_000

# Compiles the loops, so that this is not timed.
WARM_UP = """
import miasuite
for name in ("mia", "boltzmann", "ia-input-noise", "ia-net-noise"):
    miasuite.sample("WORK", sampler=name, trials=10, cycles=2)
miasuite.reproduce("matching")
"""
REPRODUCE = """
import json, resource, time
import pymc
imported = time.process_time()
import miasuite
claims = miasuite.reproduce(threads=1).claims
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([len(claims), imported, time.process_time(), peak]))
"""


def networks() -> None:
    specification, display = World().specification(4), Display.parse(DISPLAY)
    network, rng = Network.from_specification(specification), np.random.default_rng(0)
    mia = seconds(partial(run_trials, network, display, DRAWS, MIA_CYCLES, rng, threads=1)) / DRAWS
    print(f"{DISPLAY} on {len(specification.words):,} words, at the default cycles.\n")
    print("| network | cycles | for one | µs | beside MIA |\n| --- | ---: | --- | ---: | ---: |")
    print(f"| mia | {MIA_CYCLES:,} | draw | {mia * 1e6:,.0f} | 1.0 |")
    for name, sampler in SAMPLERS.items():
        if name in METHODS:
            unit, each = "answer", seconds(partial(METHODS[name], specification, display))
        else:
            work = partial(sampler, specification, display, DRAWS, rng, threads=1)
            unit, each = "draw", seconds(work) / DRAWS
        cycles = default_cycles(name) or 1
        print(f"| {name} | {cycles:,} | {unit} | {each * 1e6:,.0f} | {each / mia:.1f} |")


def reproduce() -> None:
    """The claims at the default size, in processor time, beside that process's `import pymc`."""

    def python(code: str) -> str:
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)

    python(WARM_UP)
    claims, imported, time, peak = json.loads(python(REPRODUCE))
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    row = [claims, f"{time:.0f}", f"{time / imported:.0f}", f"{megabytes:.0f}"]
    print_table(["claims", "processor s", "imports", "MB"], [row])


if __name__ == "__main__":
    parts = {"networks": networks, "reproduce": reproduce}
    for part in sys.argv[1:] or parts:
        parts[part]()
