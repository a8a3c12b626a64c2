"""The Boltzmann-machine version: binary units, inhibition within pools, and random updates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.engine.threads import run_batches
from miasuite.network.units import choose, softmax
from miasuite.network.variants.boltzmann_bounds import (
    CERTAIN,
    Rough,
    bound_of,
    fill_bounds,
    place_at,
    rough_weights,
)
from miasuite.network.variants.boltzmann_weights import Machine, machine_of
from miasuite.support.arrays import Bools, Ints
from miasuite.support.compiled import compiled
from miasuite.support.errors import InputError

CHAINS = 32
# A chain passes over this many looks before it keeps any.
WARM_UP = 50
# A chain is given up after this many looks in a row at states that are not valid.
PATIENCE = 5_000
# Unit updates between two chances to stop.
_STEP = 4_000_000


class MachineState(NamedTuple):
    """Which units of a machine are on, with what an update needs to know.

    Each unit, words first, has `on`, its rough net input before inhibition, and a bound on the
    chance that an update flips it. Each pool has its first unit (and then the end), how many are
    on, and the sum of its bounds. A pool's stretch of `lit` begins with the places in it of the
    units that are on.
    """

    on: Bools
    rough_net: Ints
    bound: Ints
    firsts: Ints
    active: Ints
    pool_bound: Ints
    lit: Ints


def first_state(machine: Machine, rough: Rough, rng: np.random.Generator) -> MachineState:
    """MIA's start (steps 1-4). From all off, any word could come on first and keep the rest out."""
    length, alphabet, words = machine.letter_word.shape
    firsts = np.cumsum([0, words] + [alphabet] * length)
    on, bound, lit = (np.zeros(firsts[-1], dtype=dtype) for dtype in (bool, np.int32, np.uint32))
    active, pool_bound = np.zeros((2, length + 1), dtype=np.int64)
    state = MachineState(on, rough.bias.copy(), bound, firsts, active, pool_bound, lit)
    letters = choose(softmax(machine.letter_bias), rng)
    net = machine.word_bias + machine.letter_word[np.arange(length), letters].sum(axis=0)
    for pool, place in enumerate([choose(softmax(net), rng), *letters]):
        _flip(machine, rough, state, pool, int(place))
    return state


@compiled(_nrt=False)
def _log_odds_of_flip(machine: Machine, state: MachineState, pool: int, place: int) -> float:
    """The log odds that an update flips a unit: ± its net input. No unit inhibits itself."""
    weights, firsts, lit, active = machine.letter_word, state.firsts, state.lit, state.active
    if pool == 0:
        net = machine.word_bias[place]
        for p in range(len(weights)):
            for i in range(active[p + 1]):
                net += weights[p, lit[firsts[p + 1] + i], place]
    else:
        net = machine.letter_bias[pool - 1, place]
        for i in range(active[0]):
            net += weights[pool - 1, place, lit[i]]
    is_on = state.on[firsts[pool] + place]
    net -= machine.inhibition[pool] * (active[pool] - is_on)
    return float(-net if is_on else net)


@compiled(inline="always")
def _renew_bounds(machine: Machine, rough: Rough, state: MachineState, pool: int) -> None:
    first, end, active = state.firsts[pool], state.firsts[pool + 1], state.active[pool]
    bound = state.bound[first:end]
    total = fill_bounds(state.rough_net[first:end], rough.inhibition[pool] * active, bound)
    for i in range(active):
        place = int(state.lit[first + i])
        total -= bound[place]
        bound[place] = bound_of(_log_odds_of_flip(machine, state, pool, place))
        total += bound[place]
    state.pool_bound[pool] = total


@compiled(_nrt=False)
def _flip(machine: Machine, rough: Rough, state: MachineState, pool: int, place: int) -> None:
    """Turn a unit on or off, and pass the change to the other layer's rough net inputs."""
    first, active = state.firsts[pool], state.active[pool]
    was_on, lit = state.on[first + place], state.lit[first:]
    if pool == 0:
        net, weights = state.rough_net[state.firsts[1] :], rough.word_letter[place]
    else:
        net, weights = state.rough_net, rough.letter_word[pool - 1, place]
    if was_on:
        for i in range(active):
            if lit[i] == place:
                lit[i] = lit[active - 1]
        for unit in range(len(weights)):
            net[unit] -= weights[unit]
    else:
        lit[active] = place
        for unit in range(len(weights)):
            net[unit] += weights[unit]
    state.on[first + place], state.active[pool] = not was_on, active + (-1 if was_on else 1)
    for other in range(len(state.active)):
        if pool == 0 or other in (0, pool):
            _renew_bounds(machine, rough, state, other)


@compiled(_nrt=False)
def update(
    machine: Machine, rough: Rough, state: MachineState, updates: int, rng: np.random.Generator
) -> None:
    """Each update picks any unit at random, and turns it on with probability logistic(net / T).

    Nearly all change nothing. An update can flip its unit only if its random number is under that
    unit's bound, so the wait for the next one that can is geometric, and is drawn at once. Its
    unit then goes by the bounds, and its number is even under the bound. The chain is the same.
    """
    while True:
        total = 0
        for bound in state.pool_bound:
            total += bound
        wait = rng.standard_exponential() / -np.log1p(-total / (len(state.on) * CERTAIN))
        updates -= 1 + int(wait)
        if updates < 0:
            return
        pool, point = 0, int(rng.random() * total)
        while point >= state.pool_bound[pool]:
            pool, point = pool + 1, point - state.pool_bound[pool]
        bounds = state.bound[state.firsts[pool] : state.firsts[pool + 1]]
        place = place_at(bounds, point)
        chance = 1 / (1 + np.exp(-_log_odds_of_flip(machine, state, pool, place)))
        if rng.random() * bounds[place] < chance * CERTAIN:
            _flip(machine, rough, state, pool, place)


@compiled(_nrt=False)
def _look(
    machine: Machine,
    rough: Rough,
    state: MachineState,
    updates: int,
    rng: np.random.Generator,
    seen: Ints,
) -> None:
    """Fill each row of `seen` after `updates` more, as `looks` gives them."""
    for row in seen:
        update(machine, rough, state, updates, rng)
        is_valid = True
        for count in state.active:
            is_valid &= count == 1
        for pool in range(len(row)):
            row[pool] = state.lit[state.firsts[pool]] if is_valid else -1


def looks(
    machine: Machine, rough: Rough, cycles: int, rng: np.random.Generator, most: int
) -> Iterator[Ints]:
    """A look every `cycles` cycles, in short blocks of shape (look, pool).

    A cycle is as many updates as there are units. A row is the active unit's place in each pool,
    or is negative if the state is not valid.
    """
    state = first_state(machine, rough, rng)
    whole_steps, rest = divmod(cycles * len(state.on), _STEP)
    count = max(1, min(most, _STEP // (cycles * len(state.on))))
    while True:
        for _ in range(whole_steps):
            update(machine, rough, state, _STEP, rng)
            yield np.empty((0, len(state.active)), dtype=np.int64)
        seen = np.empty((count, len(state.active)), dtype=np.int64)
        _look(machine, rough, state, rest, rng, seen)
        yield seen


def _fill(
    machine: Machine, rough: Rough, cycles: int, chain: Ints, rng: np.random.Generator
) -> Iterator[float]:
    """Keep valid looks until `chain` is full. Waiting for a valid state instead would be biased."""
    filled = taken = in_vain = 0
    for block in looks(machine, rough, cycles, rng, most=max(len(chain) // 8, 10)):
        settled = block[max(WARM_UP - taken, 0) :]
        valid = settled[settled[:, 0] >= 0][: len(chain) - filled]
        chain[filled : filled + len(valid)] = valid
        filled, taken = filled + len(valid), taken + len(block)
        in_vain = 0 if len(valid) else in_vain + len(block)
        if in_vain > PATIENCE:
            raise InputError(
                f"the Boltzmann machine met no valid state in {PATIENCE * cycles:,} cycles, so it "
                "is frozen in a state with an empty pool; raise --temperature or --cycles"
            )
        yield len(valid)
        if filled == len(chain):
            return


def sample(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    """The valid states that long chains are found in, when looked at every `cycles` cycles."""
    machine = machine_of(specification, display)
    rough = rough_weights(machine)
    states = np.empty((draws, display.length + 1), dtype=np.int32)
    chains = np.array_split(states, min(CHAINS, draws))

    def work(chain: Ints, rng: np.random.Generator) -> Iterator[float]:
        return _fill(machine, rough, cycles, chain, rng)

    run_batches("The Boltzmann machine", draws, work, chains, rng, threads)
    return Draws(states[:, 0], states[:, 1:], tuple(map(len, chains)))
