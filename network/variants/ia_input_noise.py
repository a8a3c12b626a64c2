"""The 1981 model with noise in its input: the stimulus varies, and the network does not."""

import numpy as np

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Shown
from miasuite.network.variants.ia_trials import run_noisy
from miasuite.support.arrays import Ints

# Our choice: one feature then decides between two letters about 19 times in 20, as it does in
# the generative model.
NOISE = 0.07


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
    """Gaussian noise of deviation `noise` × T joins each letter's input, for the whole trial.

    `display` follows any `earlier` stages. Without `feedback`, words do not act on letters.
    """
    stages, deviation = [*earlier, (display, cycles)], noise * specification.temperature
    return run_noisy(specification, stages, draws, rng, threads, feedback, input_noise=deviation)
