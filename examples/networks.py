"""Three models with no words in them, for `miasuite.exact` and `miasuite judge`."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def asia() -> pm.Model:
    """Lauritzen and Spiegelhalter's (1988) chest clinic, for a patient who is short of breath."""
    with pm.Model() as model:
        visit = pm.Bernoulli("visit", 0.01)
        smoker = pm.Bernoulli("smoker", 0.5)
        tuberculosis = pm.Bernoulli("tuberculosis", pt.where(visit, 0.05, 0.01))
        cancer = pm.Bernoulli("cancer", pt.where(smoker, 0.1, 0.01))
        bronchitis = pm.Bernoulli("bronchitis", pt.where(smoker, 0.6, 0.3))
        either = pm.Bernoulli("either", pt.maximum(tuberculosis, cancer))
        pm.Bernoulli("xray", pt.where(either, 0.98, 0.05))
        p_breathless = pt.constant(np.array([[0.1, 0.8], [0.7, 0.9]]))
        pm.Bernoulli("breathless", p_breathless[either, bronchitis], observed=1)
    return model


def hidden_markov(steps: int = 20) -> pm.Model:
    """Three levels that tend to last, seen through noise. The readings are simulated."""
    moves = np.where(np.eye(3), 0.8, 0.1)
    readings = np.arange(steps) // 7 % 3 + np.random.default_rng(0).normal(0, 0.7, steps)
    with pm.Model() as model:
        level = pm.Categorical("level", np.full(3, 1 / 3), shape=steps)
        # In place of the even chance that each later level was given above.
        pm.Potential("moves", pt.log(3 * moves)[level[:-1], level[1:]])
        pm.Normal("readings", level, 0.7, observed=readings)
    return model


def ising(side: int = 6, coupling: float = 0.3) -> pm.Model:
    """A square grid of spins, in which neighbours tend to agree."""
    with pm.Model() as model:
        spin = 2 * pm.Bernoulli("up", np.full((side, side), 0.5)) - 1
        pm.Potential("right", coupling * spin[:, :-1] * spin[:, 1:])
        pm.Potential("down", coupling * spin[:-1] * spin[1:])
    return model
