"""`exact`: the posterior of any finite discrete model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from miasuite.models.user_model import UserModel
from miasuite.support.files import handles_files

if TYPE_CHECKING:
    from miasuite.models.exact.posterior import Exact


@handles_files
def exact(model: Any) -> Exact:
    """The exact posterior of a PyMC model whose unknowns are all finite and discrete.

    Args:
        model: A `pm.Model`, a function that returns one, or "FILE.py:FUNCTION".

    Returns:
        `marginals[name]` over `values[name]`, `log_evidence`, `draw(count, rng)` and
        `log_probability(draws)`.

    Examples:
        >>> import miasuite
        >>> import pymc as pm
        >>> with pm.Model() as model:
        ...     rain = pm.Bernoulli("rain", 0.2)
        ...     wet = pm.Bernoulli("wet", 0.1 + 0.8 * rain, observed=1)
        >>> miasuite.exact(model).marginals["rain"].round(3).tolist()
        [0.308, 0.692]
    """
    with UserModel.of(model).built() as built:
        from miasuite.models.exact.posterior import exact_posterior

        return exact_posterior(built)
