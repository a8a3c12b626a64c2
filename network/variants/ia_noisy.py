"""The 1981 model `with_input_noise` or `with_net_noise`, read out by its most active units."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import ndtri

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Shown
from miasuite.network.engine.threads import run_batches
from miasuite.network.variants import ia_kernel
from miasuite.network.variants.ia1981 import feature_input, wiring_of
from miasuite.support.arrays import Ints, Singles

# Trials run side by side, and unit updates between two chances to stop.
_BATCH, _STEP = 128, 20_000_000
# Net noise is most of that network's cost. Picking among evenly spaced quantiles of the Gaussian
# takes 16 random bits a unit, and no arithmetic.
_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


def sample(
    specification: Specification,
    display: Display | Ints,
    trials: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
    input_noise: float = 0.0,
    net_noise: float = 0.0,
    earlier: Shown = (),
    feedback: bool = True,
) -> Draws:
    """The winners of `trials` trials on `display`, which follows any `earlier` stages.

    The two noises are Gaussian, and are given as deviations over T. Each letter's input keeps its
    `input_noise` for the whole trial; every unit's net input gets fresh `net_noise` on each cycle.
    A stack holds a display for each trial. Without `feedback`, words do not act on letters.
    """
    stages, wiring = [*earlier, (display, cycles)], wiring_of(specification, feedback)
    deviation = input_noise * specification.temperature
    values = np.float32(net_noise * specification.temperature) * _QUANTILES
    words = np.empty(trials, dtype=np.int32)
    letters = np.empty((trials, specification.length), dtype=np.int16)

    def work(batch: slice, rng: np.random.Generator) -> Iterator[float]:
        count = len(words[batch])
        state = ia_kernel.trials_at_rest(wiring, count)
        noise = ia_kernel.noise_of(values if net_noise else values[:0], count, rng)
        shape = state.letters.shape
        error = rng.normal(0.0, deviation, shape) if input_noise else np.zeros(shape)
        step = max(1, _STEP // (state.words.size + state.letters.size))
        for seen, length in stages:
            shown = seen if isinstance(seen, Display) else seen[batch]
            features = feature_input(specification, shown).reshape(-1, len(error)).T
            outside = (features + error).astype(np.float32, order="C")
            for done in range(0, length, step):
                ia_kernel.run(wiring, state, outside, noise, min(step, length - done))
                yield count * min(step, length - done)
        pools = state.letters.reshape(specification.length, -1, count).swapaxes(0, 1)
        words[batch], letters[batch] = most_active(state.words, rng), most_active(pools, rng).T

    batches = [slice(first, first + _BATCH) for first in range(0, trials, _BATCH)]
    total = trials * sum(length for _, length in stages)
    run_batches("The noisy 1981 model", total, work, batches, rng, threads)
    return Draws(words, letters)


# The sizes are our choice. With this input noise, one feature decides between two letters about 19
# times in 20, as it does in the generative model.
with_input_noise = partial(sample, input_noise=0.07)
# With much less net noise, one feature decides every trial; with more, noise swamps the words.
with_net_noise = partial(sample, net_noise=0.14)


def most_active(pool: Singles, rng: np.random.Generator) -> Ints:
    """The winner along the first axis. Units at a bound can tie, and then chance decides."""
    units, trials = np.divmod(np.flatnonzero(pool == pool.max(axis=0)), pool[0].size)
    order = rng.permutation(len(units))
    _, firsts = np.unique(trials[order], return_index=True)
    return np.asarray(units[order[firsts]].reshape(pool.shape[1:]))
