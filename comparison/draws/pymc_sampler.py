"""PyMC's own `pm.sample` on the declarative model, as one more sampler to be judged."""

import logging
from typing import Any

import numpy as np

from miasuite.comparison.draws.given import as_draws, unknowns_of
from miasuite.models.backend import without_c_compiler
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.word_model import shown
from miasuite.models.specification import Specification
from miasuite.support.errors import InputError
from miasuite.support.progress import progress

_CHAINS, _MOST_WARMUP = 4, 1000


class _Interrupted(Exception):
    """Gets past `pm.sample`, which swallows Ctrl-C and starts the next chain."""


def pymc_sampler(
    specification: Specification, display: Display, draws: int, rng: np.random.Generator
) -> Draws:
    """Four chains with PyMC's default step method for categorical variables."""
    if specification.temperature != 1:
        raise InputError("the PyMC model has no temperature, so the pymc sampler needs T = 1")
    length = -(-draws // _CHAINS)
    warmup = min(length, _MOST_WARMUP)
    steps = np.zeros(_CHAINS, dtype=int)

    def count(trace: Any, draw: Any) -> None:
        if (steps[: draw.chain] < length + warmup).any():
            raise _Interrupted
        advance(1)
        steps[draw.chain] += 1

    with (
        without_c_compiler(),
        progress("pm.sample", _CHAINS * (length + warmup)) as advance,
        shown(specification, display) as model,
    ):
        import pymc as pm

        logger = logging.getLogger("pymc")
        level = logger.level
        logger.setLevel(logging.ERROR)
        try:
            data = pm.sample(
                length,
                tune=warmup,
                chains=_CHAINS,
                cores=1,
                model=model,
                random_seed=rng,
                progressbar=False,
                compute_convergence_checks=False,
                compile_kwargs={"mode": "NUMBA"},
                callback=count,
            )
        except _Interrupted:
            raise KeyboardInterrupt from None
        finally:
            logger.setLevel(level)
    if (steps < length + warmup).any():
        raise KeyboardInterrupt
    unknowns = unknowns_of(specification, display)
    names = (each.name for each in unknowns.variables if each.name in data.posterior)
    arrays = {name: data.posterior[name].to_numpy() for name in names}
    return as_draws(arrays, specification, unknowns, "pm.sample")
