"""Whether a network that changes one pool at a time is walled off from part of the posterior."""

import numpy as np

from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.tables import Factor
from miasuite.support.arrays import Bools


def wall(target: Posterior) -> str | None:
    """Pools whose possible states fall into parts that no change of a single pool joins.

    That proves that a trial stays in the part where it began. A wall that only several factors
    make together is not found here, and shows in the draws if it matters.
    """
    if target.is_standard:  # it rules out no state but by the prior, and its tables can be large
        return None
    tables = target.tables
    hard = [scope for scope, table in tables.factors if len(scope) > 1 and np.isneginf(table).any()]
    if not hard:
        return None
    # Probabilities can underflow, so what is possible is worked out with all else made even.
    even = [Factor(scope, np.where(table > -np.inf, 0.0, table)) for scope, table in tables.factors]
    law = FactorLaw(tables.variables, even)
    for scope in hard:
        if not _is_connected(law.marginal(scope) > 0):
            return ", ".join(f"`{tables.columns[column].name}`" for column in scope)
    return None


def _is_connected(possible: Bools) -> bool:
    reached = np.zeros_like(possible)
    reached.flat[possible.argmax()] = True
    count = 0
    while count < (count := int(reached.sum())):
        for axis in range(possible.ndim):
            reached = possible & reached.any(axis=axis, keepdims=True)
    return count == int(possible.sum())
