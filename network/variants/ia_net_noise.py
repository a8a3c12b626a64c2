"""The 1981 model with noise in every unit's net input, fresh on every cycle."""

import numpy as np
from scipy.special import ndtri

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Shown
from miasuite.network.variants.ia_trials import run_noisy
from miasuite.support.arrays import Ints

# Our choice. With much less, one feature decides every trial; with more, noise swamps the words.
NOISE = 0.14

# The noise is most of this network's cost. Picking among evenly spaced quantiles of the Gaussian
# takes 16 random bits a unit, and no arithmetic.
_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


def sample(
    specification: Specification,
    display: Display | Ints,
    draws: int,
    rng: np.random.Generator,
    *,
    cycles: int,
    threads: int | None = None,
    noise: float = NOISE,
    earlier: Shown = (),
    feedback: bool = True,
) -> Draws:
    """The noise is Gaussian, of deviation `noise` × T, in the word units and the letter units.

    `display` follows any `earlier` stages. Without `feedback`, words do not act on letters.
    """
    stages = [*earlier, (display, cycles)]
    values = np.float32(noise * specification.temperature) * _QUANTILES
    return run_noisy(specification, stages, draws, rng, threads, feedback, net_noise=values)
