"""Running PyMC's NUTS on a model, quietly and with no C compiler."""

import multiprocessing
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.blocking import DictToArrayBijection
from pymc.step_methods.hmc import quadpotential

from miasuite.studies.fit.peak import INTERPRETED, Peak, find_peak
from miasuite.studies.fit.settings import Sampling
from miasuite.support import processes

# Compiling with Numba takes seconds once it is cached, and saves some milliseconds a gradient.
_GRADIENTS_WORTH_COMPILING = 3_000
# With fast maths, code just compiled rounds otherwise than the same code from PyTensor's cache, and
# a seed would give other draws on a machine's first fit.
_FLAGS = {"cxx": "", "mode": "FAST_COMPILE", "numba__fastmath": False}
_STATISTICS = ("diverging", "energy", "lp", "n_steps", "step_size", "tree_depth")
# The peak's covariance counts as so many draws while the mass matrix is tuned.
_PEAK_WEIGHT = 30


class _Interrupted(Exception):
    pass


def run_nuts(
    model: Any,
    sampling: Sampling,
    rng: np.random.Generator,
    advance: Callable[[float], None],
    peak: Peak | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The draws of each unobserved variable and the sampler's statistics, each (chain, draw, ...).

    `peak` is that of the model, or of one that has only some of its variables.
    """
    steps = np.zeros(sampling.chains, dtype=int)
    length = sampling.tune + sampling.draws
    # A pool's workers may have no processes of their own.
    cores = 1 if multiprocessing.current_process().daemon else sampling.cores

    def count(trace: Any, draw: Any) -> None:
        # PyMC swallows an interrupt. On one core it then goes on to the next chain.
        if cores == 1 and (steps[: draw.chain] < length).any():
            raise _Interrupted
        steps[draw.chain] += 1
        advance(1)

    with warnings.catch_warnings(), pytensor.config.change_flags(**_FLAGS):
        for message in ("Numba will use object mode", "Loop fusion failed", ".*experimental"):
            warnings.filterwarnings("ignore", message)
        # Overflows on the way to a rejected step are routine; divergences are counted instead.
        warnings.filterwarnings("ignore", category=RuntimeWarning)
        step, starts = _sampler(model, sampling, rng, peak or find_peak(model))
        try:
            data = pm.sample(
                sampling.draws,
                tune=sampling.tune,
                chains=sampling.chains,
                cores=cores,
                mp_ctx=processes.context(),
                blas_cores=None,
                model=model,
                step=step,
                initvals=starts,
                random_seed=rng,
                compile_kwargs={"mode": INTERPRETED},
                callback=count,
                quiet=True,
                progressbar=False,
                compute_convergence_checks=False,
            )
        except (_Interrupted, ValueError) as error:
            if not isinstance(error, _Interrupted) and "Not enough samples" not in str(error):
                raise
    if (steps < length).any():
        raise KeyboardInterrupt
    variables = [*model.free_RVs, *model.deterministics]
    draws = {variable.name: data.posterior[variable.name].values for variable in variables}
    return draws, {name: data.sample_stats[name].values for name in _STATISTICS}


def _sampler(
    model: Any, sampling: Sampling, rng: np.random.Generator, peak: Peak
) -> tuple[Any, list[dict[str, Any]]]:
    """NUTS with a first mass matrix from the peak, and starts twice as spread as the posterior."""
    centre = model.initial_point(0) | peak.mode
    centre = {variable.name: centre[variable.name] for variable in model.value_vars}
    mean = DictToArrayBijection.map(centre).data
    size, known = len(mean), len(peak.covariance)
    # Participants' variables come last, and start with about their priors' spread.
    covariance = np.eye(size) / 4
    covariance[:known, :known] = peak.covariance
    if known == size:
        potential = quadpotential.QuadPotentialFullAdapt(
            size, mean, covariance, _PEAK_WEIGHT, adaptation_window=sampling.tune + 1, rng=rng
        )
    else:
        potential = quadpotential.QuadPotentialDiagAdapt(
            size, mean, np.diag(covariance).copy(), 10, rng=rng
        )
    offsets = rng.multivariate_normal(np.zeros(size), covariance, sampling.chains, method="eigh")
    starts = [Peak(centre, covariance).shifted(np.clip(2 * each, -2, 2)) for each in offsets]
    gradients = sampling.chains * (sampling.tune + sampling.draws) * (4 if known == size else 20)
    mode = "NUMBA" if gradients >= _GRADIENTS_WORTH_COMPILING else INTERPRETED
    function = model.logp_dlogp_function(ravel_inputs=True, initial_point=centre, mode=mode)
    function.set_extra_values({})
    function.trust_input = True
    function(mean)  # Numba compiles at the first call, which each chain would otherwise repeat
    step = pm.NUTS(
        logp_dlogp_func=function,
        model=model,
        potential=potential,
        initial_point=centre,
        step_scale=0.5 if known == size else 0.25,
        target_accept=0.8 if known == size else 0.9,
        early_max_treedepth=5,
        rng=rng,
    )
    return step, starts
