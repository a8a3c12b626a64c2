"""MIA with evidence that builds up: the feature units' activations rise from 0 to 1."""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.variants.changing import run_changing
from miasuite.network.weights import Network


def dimmed(network: Network, clarity: float) -> Network:
    """The network whose feature units send `clarity` of their full strength."""
    if clarity == 1:
        return network
    return replace(network, feature_letter=clarity * network.feature_letter)


def sample(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    """The evidence builds up over the first half of the cycles, and is whole for the second."""
    network_at = partial(dimmed, Network.from_specification(specification))
    return deque(run_changing(network_at, display, draws, cycles, rng, threads), maxlen=1).pop()
