"""MIA with a random update order: each update goes to a pool picked evenly at random."""

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.engine.runner import Schedule, supports
from miasuite.network.mia import first_letters
from miasuite.network.sampling import run_schedule, run_trials
from miasuite.network.weights import Network
from miasuite.support.arrays import Bools
from miasuite.support.progress import progress

# Net inputs held at once when the first letters are chosen.
_BATCH = 1_000_000


def picked_before_the_word(trials: int, length: int, rng: np.random.Generator) -> Bools:
    """Which letter pools come up before the word pool next does, shape (trial, position).

    In an endless run of even picks, the pools' first turns fall in a uniformly random order.
    """
    turns = rng.random((length + 1, trials), dtype=np.float32)
    return np.asarray(turns[1:] < turns[0]).T


def sample(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    """The last states of `draws` trials in random order.

    A cycle runs from one word update to the next, so it averages one update for each pool.
    While the word stands, only a letter pool's last update counts, and it has the law of step 6.
    So a cycle is the ordinary one, in which a pool that was not picked keeps its letter.
    """
    network = Network.from_specification(specification)
    if not supports(network):
        return cycle_by_cycle(network, display, draws, cycles, rng, threads)
    schedule = Schedule(display.values[None], draws, skip=cycles - 1, keep=1, random_order=True)
    return Draws(*run_schedule(network, schedule, rng, "compiled", threads))


def cycle_by_cycle(
    network: Network,
    display: Display,
    draws: int,
    cycles: int,
    rng: np.random.Generator,
    threads: int | None = None,
) -> Draws:
    """Random order for any weights: a whole cycle offers letters, and picked pools take them."""
    bottom_up = network.bottom_up(display.values)
    parts = np.array_split(np.empty((draws, 0, 0)), 1 + draws * bottom_up.size // _BATCH)
    inputs = (np.broadcast_to(bottom_up, (len(part), *bottom_up.shape)) for part in parts)
    letters = np.concatenate([first_letters(network, x, rng) for x in inputs], dtype=np.int16)
    with progress("Random order", cycles) as advance:
        for _ in range(cycles):
            state = run_trials(network, display, draws, 1, rng, threads=threads, start=letters)
            words, offered = state.joint()
            letters += picked_before_the_word(draws, display.length, rng) * (offered - letters)
            advance(1)
    return Draws(words, letters)
