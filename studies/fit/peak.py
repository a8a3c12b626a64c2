"""The mode of a model's posterior, and the normal law that has the same curvature there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor
from pymc.blocking import DictToArrayBijection, RaveledVars
from pytensor.compile.mode import Mode
from scipy.optimize import minimize

from miasuite.support.arrays import Floats
from miasuite.support.errors import InputError

# For a graph that is run some hundreds of times, compiling would take longer than it saves.
INTERPRETED = Mode(linker="py", optimizer="fast_compile")
_STEP = 1e-4
# No direction is taken to be wider than this, in SDs, even where the curvature is nil.
_WIDEST = 3.0


@dataclass(frozen=True, eq=False)
class Peak:
    """In NUTS's unbounded coordinates. `mode` is by value variable, in the covariance's order."""

    mode: dict[str, Floats]
    covariance: Floats

    def shifted(self, offset: Floats) -> dict[str, Floats]:
        """The point at this offset (dimension,) from the mode."""
        centre = DictToArrayBijection.map(self.mode)
        return dict(
            DictToArrayBijection.rmap(RaveledVars(centre.data + offset, centre.point_map_info))
        )


def find_peak(model: Any, start: Peak | None = None) -> Peak:
    """Climb from the centre of the priors, or from an earlier peak of a model like this one."""
    first = start.mode if start else model.initial_point(0)
    first = {variable.name: first[variable.name] for variable in model.value_vars}
    function = model.logp_dlogp_function(ravel_inputs=True, initial_point=first, mode=INTERPRETED)
    function.set_extra_values({})

    def downhill(x: Floats) -> tuple[float, Floats]:
        value, slope = function(x)
        is_finite = np.isfinite(value) and np.isfinite(slope).all()
        return (-float(value), -np.array(slope)) if is_finite else (np.inf, np.zeros_like(x))

    origin = DictToArrayBijection.map(first).data
    with np.errstate(all="ignore"):
        if downhill(origin)[0] == np.inf:
            raise InputError(
                "the fit cannot start: the trials have probability 0 at the centre of the "
                "parameters' priors; keep the priors of reliabilities and lapse inside 0 to 1"
            )
        top = minimize(downhill, origin, jac=True, method="BFGS", options={"gtol": 1e-2}).x
        steps = _STEP * np.eye(len(top))
        bend = np.array([downhill(top + h)[1] - downhill(top - h)[1] for h in steps]) / (2 * _STEP)
    curvatures, directions = np.linalg.eigh((bend + bend.T) / 2)
    covariance = directions / np.maximum(np.abs(curvatures), _WIDEST**-2) @ directions.T
    return Peak(Peak(first, covariance).shifted(top - origin), covariance)


def natural_values(model: Any, points: list[dict[str, Floats]]) -> list[dict[str, Floats]]:
    """From points in NUTS's coordinates to the values of the model's free variables."""
    outputs = model.replace_rvs_by_values(model.free_RVs)
    function = pytensor.function(model.value_vars, outputs, mode=INTERPRETED)
    names = [variable.name for variable in model.free_RVs]
    return [
        dict(zip(names, function(*(point[v.name] for v in model.value_vars)), strict=True))
        for point in points
    ]
