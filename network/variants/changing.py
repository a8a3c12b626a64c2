"""Running the MIA network while something about it changes from stage to stage."""

from collections.abc import Callable, Iterator

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.network.sampling import run_trials
from miasuite.network.weights import Network
from miasuite.support.progress import progress

# The engine builds tables for each network, so a change comes in this many steps at most.
STEPS = 10


def stages(cycles: int) -> list[tuple[float, int]]:
    """(How far the change has gone, cycles) for each stage: half to change, and half to settle."""
    changing = cycles // 2
    steps = min(STEPS, changing)
    lengths = np.diff(np.linspace(0, changing, steps + 1).round()).astype(int).tolist()
    return [*((step / steps, n) for step, n in enumerate(lengths)), (1.0, cycles - changing)]


def run_changing(
    network_at: Callable[[float], Network],
    display: Display,
    trials: int,
    cycles: int,
    rng: np.random.Generator,
    threads: int | None = None,
) -> Iterator[Draws]:
    """The state of every trial after each stage. A stage starts from the last one's letters."""
    letters = None
    with progress("Stages", cycles) as advance:
        for share, length in stages(cycles):
            network = network_at(share)
            state = run_trials(
                network, display, trials, length, rng, threads=threads, start=letters
            )
            letters = state.letters
            advance(length)
            yield state
