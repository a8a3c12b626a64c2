"""What each of the papers' networks costs, beside MIA in the same run, on one thread.

python benchmarks/networks.py
"""

from functools import partial

import numpy as np
from common import seconds

from miasuite.models.world import World
from miasuite.network.sampling import run_trials
from miasuite.network.variants.catalogue import METHODS, SAMPLERS, default_cycles
from miasuite.network.weights import Network

DISPLAY, DRAWS, MIA_CYCLES = "[FH][EO]A[RT]", 20_000, 1_000


def main() -> None:
    specification, display = World().problem(DISPLAY)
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


if __name__ == "__main__":
    main()
