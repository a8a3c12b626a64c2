"""MIA with a gradual change: `annealed` cools, and in `build_up` the evidence grows.

The change takes the first half of a trial's cycles, and the network settles for the second.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.sampling import run_trials
from miasuite.network.weights import Network
from miasuite.support.limits import TEMPERATURES
from miasuite.support.progress import progress

# The engine builds tables for each network, so a change comes in this many steps at most.
STEPS = 10
# An annealed trial starts at this many times the larger of T and 1.
HEAT = 2.0


def stages(cycles: int) -> list[tuple[float, int]]:
    """The stages of a trial, each as how far the change has gone (0 to 1) and its cycles."""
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


def cooled(network: Network, share: float) -> Network:
    """The network when `share` of a geometric fall in temperature is behind it."""
    if share == 1:
        return network
    start = min(HEAT * max(network.temperature, 1.0), TEMPERATURES[1])
    return replace(network, temperature=start * (network.temperature / start) ** share)


def annealed(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    """MIA with simulated annealing: it starts hot, and cools to the model's temperature."""
    network_at = partial(cooled, Network.from_specification(specification))
    return deque(run_changing(network_at, display, draws, cycles, rng, threads), maxlen=1).pop()


def dimmed(network: Network, clarity: float) -> Network:
    """The network whose feature units send `clarity` of their full strength."""
    if clarity == 1:
        return network
    return replace(network, feature_letter=clarity * network.feature_letter)


def build_up(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    """MIA with evidence that builds up: the feature units' activations rise from 0 to 1."""
    network_at = partial(dimmed, Network.from_specification(specification))
    return deque(run_changing(network_at, display, draws, cycles, rng, threads), maxlen=1).pop()
