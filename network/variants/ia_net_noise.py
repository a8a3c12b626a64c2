"""The 1981 model with noise in every unit's net input, fresh on every cycle."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from miasuite.models.arrays import Floats
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.network.variants.ia1981 import Activations
from miasuite.network.variants.ia_trials import run_noisy

# Our choice, by the same rule as for noise in the input.
NOISE = 0.14

# The noise is most of this network's cost. Picking among evenly spaced quantiles of the Gaussian
# takes 16 random bits a unit, and no arithmetic.
_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16)


def fill_with_noise(pool: Floats, quantiles: Floats, rng: np.random.Generator) -> None:
    bits = rng.integers(2**64, size=pool.size // 4 + 1, dtype=np.uint64).view(np.uint16)
    quantiles.take(bits[: pool.size].reshape(pool.shape), out=pool, mode="clip")


def sample(
    specification: Specification,
    display: Display,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
    noise: float = NOISE,
) -> Draws:
    """The noise is Gaussian, of deviation `noise` × T, in the word units and the letter units."""
    quantiles = noise * specification.temperature * _QUANTILES

    def inputs(features: Floats, net: Activations, rng: np.random.Generator) -> Iterator[None]:
        while True:
            for pool in net:
                fill_with_noise(pool, quantiles, rng)
            net.letters[:] += features
            yield

    return run_noisy(inputs, specification, display, draws, rng, cycles, threads)
