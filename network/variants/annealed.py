"""MIA with simulated annealing: it starts hot, and cools to the model's temperature."""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.variants.changing import run_changing
from miasuite.network.weights import Network
from miasuite.support.limits import TEMPERATURES

# A trial starts at this many times the larger of T and 1.
HEAT = 2.0


def cooled(network: Network, share: float) -> Network:
    """The network when `share` of a geometric fall in temperature is behind it."""
    if share == 1:
        return network
    start = min(HEAT * max(network.temperature, 1.0), TEMPERATURES[1])
    return replace(network, temperature=start * (network.temperature / start) ** share)


def sample(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    """Cool for the first half of the cycles, and settle for the second."""
    network_at = partial(cooled, Network.from_specification(specification))
    return deque(run_changing(network_at, display, draws, cycles, rng, threads), maxlen=1).pop()
