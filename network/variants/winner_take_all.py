"""Winner-take-all: add noise to each net input, and choose the largest."""

import numpy as np

from miasuite.support.arrays import Floats, Ints

# The standard deviation of the extreme-value (Gumbel) distribution of scale 1.
EXTREME_VALUE_SD = np.pi / np.sqrt(6)


def with_extreme_value_noise(
    net: Floats, trials: int, rng: np.random.Generator, temperature: float = 1.0
) -> Ints:
    """The winner of each trial. Its law is exactly the softmax at this temperature."""
    return np.asarray((net + rng.gumbel(0, temperature, (trials, len(net)))).argmax(axis=1))


def with_gaussian_noise(
    net: Floats, trials: int, rng: np.random.Generator, temperature: float = 1.0
) -> Ints:
    """The winner of each trial under Gaussian noise of Gumbel's variance: nearly the softmax."""
    noise = rng.normal(0, temperature * EXTREME_VALUE_SD, (trials, len(net)))
    return np.asarray((net + noise).argmax(axis=1))
