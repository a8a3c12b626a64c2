"""Trials of the 1981 model with noise, each read out as the most active unit of every pool."""

from collections.abc import Iterator

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Shown
from miasuite.network.variants import ia_kernel
from miasuite.network.variants.batches import run_batches
from miasuite.network.variants.ia1981 import feature_input, wiring_of
from miasuite.support.arrays import Ints, Singles

# Trials run side by side, and unit updates between two chances to stop.
_BATCH, _STEP = 128, 20_000_000
_NO_NOISE = np.empty(0, dtype=np.float32)


def run_noisy(
    specification: Specification,
    stages: Shown,
    trials: int,
    rng: np.random.Generator,
    threads: int | None,
    feedback: bool,
    *,
    input_noise: float = 0.0,
    net_noise: Singles = _NO_NOISE,
) -> Draws:
    """The winners of `trials` trials in `stages`, whose stacks hold a display for each trial.

    `input_noise` is the deviation of a Gaussian error that each letter's input keeps for the trial.
    On each cycle, each unit's net input also gets one of the 2^16 values in `net_noise`. Without
    `feedback`, words do not act on letters.
    """
    wiring, total = wiring_of(specification, feedback), sum(cycles for _, cycles in stages)
    words = np.empty(trials, dtype=np.int32)
    letters = np.empty((trials, specification.length), dtype=np.int16)

    def work(batch: slice, rng: np.random.Generator) -> Iterator[float]:
        count = len(words[batch])
        state = ia_kernel.trials_at_rest(wiring, count)
        noise = ia_kernel.noise_of(net_noise, count, rng)
        shape = state.letters.shape
        error = rng.normal(0.0, input_noise, shape) if input_noise else np.zeros(shape)
        step = max(1, _STEP // (state.words.size + state.letters.size))
        for seen, cycles in stages:
            shown = seen if isinstance(seen, Display) else seen[batch]
            features = feature_input(specification, shown).reshape(-1, len(error)).T
            outside = (features + error).astype(np.float32, order="C")
            for done in range(0, cycles, step):
                ia_kernel.run(wiring, state, outside, noise, min(step, cycles - done))
                yield count * min(step, cycles - done)
        pools = state.letters.reshape(specification.length, -1, count).swapaxes(0, 1)
        words[batch], letters[batch] = most_active(state.words, rng), most_active(pools, rng).T

    batches = [slice(first, first + _BATCH) for first in range(0, trials, _BATCH)]
    run_batches("The noisy 1981 model", trials * total, work, batches, rng, threads)
    return Draws(words, letters)


def most_active(pool: Singles, rng: np.random.Generator) -> Ints:
    """The winner along the first axis. Units at a bound can tie, and then chance decides."""
    units, trials = np.divmod(np.flatnonzero(pool == pool.max(axis=0)), pool[0].size)
    order = rng.permutation(len(units))
    _, firsts = np.unique(trials[order], return_index=True)
    return np.asarray(units[order[firsts]].reshape(pool.shape[1:]))
