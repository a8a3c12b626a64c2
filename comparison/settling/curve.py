"""The exact distance to the posterior, cycle by cycle, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.settling.dense import MAX_STATES
from miasuite.comparison.settling.law import Settling, exact_settling
from miasuite.models.exact.model_reference import AnyReference
from miasuite.support.errors import InputError
from miasuite.support.output import Headed
from miasuite.support.presenting import Plotted
from miasuite.support.progress import progress

# A customary length for a trial, at which the network can still be far from the posterior.
CUSTOMARY_CYCLES = 20
_POINTS = 60


@dataclass(frozen=True)
class Curve:
    """`error_bound` bounds, in total variation, the error in the law at any of these cycles."""

    cycles: list[int]
    kl: list[float]
    total_variation: list[float]
    error_bound: float


def curve_at(settling: Settling, cycles: Iterable[int]) -> Curve:
    points, distances = list(cycles), []
    with progress("listing cycles", len(points)) as advance:
        for cycle in points:
            distances.append(settling.distances(cycle))
            advance(1)
    kl, total_variation = zip(*distances, strict=True)
    return Curve(points, list(kl), list(total_variation), settling.error_bound(max(points)))


def overview(settling: Settling, marks: Iterable[int | None]) -> Curve | None:
    """Points spread evenly in log cycles, through cycle 20 and each of `marks` that is in reach."""
    reached = [t for t in (1, CUSTOMARY_CYCLES, *marks) if t is not None and settling.reaches(t)]
    if not reached:
        return None
    spread = np.geomspace(1, max(reached), _POINTS).round().astype(int).tolist()
    return curve_at(settling, sorted({*spread, *reached}))


@dataclass(frozen=True)
class Settlement(Headed, Plotted):
    """`kl` and `total_variation` start at cycle 1.

    `cycles_needed` is the first cycle with KL at a tenth of the tolerance, or None if none was
    found. `error_bound` bounds the error of the law at any listed cycle, in total variation.
    """

    display: str
    cycles_needed: int | None
    error_bound: float
    kl: list[float] = field(repr=False)
    total_variation: list[float] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)

    def to_frame(self) -> Any:
        """One row a cycle."""
        cycles = range(1, len(self.kl) + 1)
        return pd.DataFrame(
            {"cycle": cycles, "kl": self.kl, "total_variation": self.total_variation}
        )


def settlement_of(
    reference: AnyReference, plan: Plan, record: dict[str, Any]
) -> tuple[Settlement, Settling]:
    """The result, and the law that it was read from."""
    shown, settling = reference.display, exact_settling(reference)
    needed = settling.first_cycle_below(plan.settled_kl) if settling else None
    last = plan.fixed_cycles or min(needed or plan.max_cycles, plan.max_cycles)
    if settling is None or not settling.reaches(last):
        covers = (
            "up to 5 letters of 26, and longer displays only where they are clear enough to prune"
            if reference.specification.model is None
            else "models whose letters are independent given the word, up to 4 letters of 26, and "
            f"any model of up to {MAX_STATES:,} states"
        )
        raise InputError(
            f"there is no exact law for {shown.text}, as exact settling is out of reach: it covers "
            f"{covers}; `validate` samples instead"
        )
    curve = curve_at(settling, range(1, last + 1))
    result = Settlement(
        shown.text, needed, curve.error_bound, curve.kl, curve.total_variation, record
    )
    return result, settling
