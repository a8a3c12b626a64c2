"""The exact distance to the posterior, cycle by cycle, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from miasuite.comparison.settling.law import Settling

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
    points = list(cycles)
    kl, total_variation = zip(*map(settling.distances, points), strict=True)
    return Curve(points, list(kl), list(total_variation), settling.error_bound(max(points)))


def overview(settling: Settling, marks: Iterable[int | None]) -> Curve | None:
    """Points spread evenly in log cycles, through cycle 20 and each of `marks` that is in reach."""
    reached = [t for t in (1, CUSTOMARY_CYCLES, *marks) if t is not None and settling.reaches(t)]
    if not reached:
        return None
    spread = np.geomspace(1, max(reached), _POINTS).round().astype(int).tolist()
    return curve_at(settling, sorted({*spread, *reached}))
