"""The guard on fine cells: small errors on very many states, such as a learned sampler makes.

Over cells that expect only a draw or so, no single count says anything. But an error shows as the
same excess in separate batches of the draws. So the products of two batches' residuals are summed:
that has mean zero for a right sampler, and estimates χ², about twice the KL, for a wrong one. It
holds for chains and for weights too. χ² bounds KL only from above, so the guard can withhold a
match, and never prove a mismatch.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from miasuite.comparison.judge.evidence import Evidence
from miasuite.comparison.judge.guards import PASS, UNSURE
from miasuite.comparison.judge.protocols import Law
from miasuite.models.exact.partition import Family, find_rows
from miasuite.support.arrays import Floats, Ints, one_thread

_BATCHES = 50
# The count that a cell must expect, and the most cells, in draws, that are worth having.
_EXPECTED, _MOST_DRAWS = 0.5, 200_000
# Standard deviations, for a false alarm once in 1,000 times.
_ALARM = 3.1


@dataclass(frozen=True)
class Fine:
    """Half of χ² over the fine cells, in nats, and its standard deviation for a right sampler."""

    estimate: float
    sd: float
    outcome: str


def fine_check(law: Law, evidence: Evidence, tolerance: float, rng: np.random.Generator) -> Fine:
    """The worse of two tests: on each column given its parents, and on single states."""
    states, least = evidence.states, _EXPECTED / min(evidence.effective, _MOST_DRAWS)
    # Independent draws may have been sorted.
    batch = rng.integers(_BATCHES, size=len(states)) if evidence.batch is None else evidence.batch

    def test(residuals: Iterable[Floats]) -> Fine:
        with one_thread():
            products = np.asarray(sum(each @ each.T for each in residuals))
        np.fill_diagonal(products, 0.0)
        scale = len(products) / max(len(products) - 1, 1) / 2
        estimate, sd = scale * products.sum(), scale * np.sqrt(2 * (products**2).sum())
        outcome = UNSURE if estimate > max(_ALARM * sd, tolerance) else PASS
        return Fine(float(estimate), float(sd), outcome)

    def residuals(family: Family, context: Ints, value: Ints) -> Floats:
        return _residuals(family, context, value, batch, evidence.weights, least)

    given = test(
        residuals(each, _contexts(law, each, states), states[:, each.column])
        for each in law.families(2 * least)
    )
    likely, log_p = law.likely_states(least)
    unresolved = max(0.0, 1 - float(np.exp(log_p).sum()))
    place = find_rows(likely, states[evidence.first])[evidence.kind]
    p = np.append(unresolved, np.exp(log_p))
    whole = Family(0, (), np.zeros((1, 0), dtype=np.int64), np.ones(1), p[None])
    single = test([residuals(whole, np.zeros_like(place), place + 1)])
    return max(given, single, key=lambda each: (each.outcome != PASS, each.estimate))


def _contexts(law: Law, family: Family, states: Ints) -> Ints:
    """Each draw's place among the family's contexts, or −1."""
    if not family.parents:
        return np.zeros(len(states), dtype=np.int64)
    shape = [law.columns[parent].size for parent in family.parents]
    places = np.full(shape, -1, dtype=np.int32)
    places[tuple(family.contexts.T)] = np.arange(len(family.contexts))
    return np.asarray(places[tuple(states[:, parent] for parent in family.parents)])


def _residuals(
    family: Family, context: Ints, value: Ints, batch: Ints, weights: Floats | None, least: float
) -> Floats:
    """Counts less what the context's own count leads one to expect, shape (batch, cell)."""
    own = family.p_context[:, None] * family.p_given >= least
    # A last value for each context pools those that are too rare by themselves.
    p_given = np.column_stack([family.p_given * own, (family.p_given * ~own).sum(axis=1)])
    kept = family.p_context[:, None] * p_given >= least
    cell_of = np.where(kept, kept.cumsum().reshape(kept.shape) - 1, -1)
    cell_of = np.where(own, cell_of[:, :-1], cell_of[:, -1:])
    cell = np.append(cell_of, np.full((1, own.shape[1]), -1), axis=0)[context, value]

    def counts(index: Ints, size: int) -> Floats:
        batches = int(batch.max()) + 1
        found = np.bincount(batch * (size + 1) + index + 1, weights, batches * (size + 1))
        return found.reshape(batches, -1)[:, 1:] / len(index)

    owner, p = np.nonzero(kept)[0], p_given[kept]
    expected = counts(context, len(own))[:, owner] * p
    return np.asarray((counts(cell, len(p)) - expected) / np.sqrt(family.p_context[owner] * p))
