"""Are these ranks uniform? The ECDF test with simultaneous bands."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from miasuite.support.arrays import Floats, Ints

_NULL_SIMULATIONS = 20_000


@dataclass(frozen=True)
class RankTest:
    """The ECDF of one quantity's ranks less the uniform one, at `points`, and its band."""

    quantity: str
    passed: bool
    p_value: float
    points: list[float]
    difference: list[float]
    lower: list[float]
    upper: list[float]


def rank_with_ties(truth: float, draws: Floats, rng: np.random.Generator) -> int:
    """How many draws fall below the truth, with ties broken at random.

    Discrete states tie all the time, and counting ties either way would fail an exact sampler.
    """
    tied = np.isclose(draws, truth, rtol=0, atol=1e-9)
    return int(((draws < truth) & ~tied).sum() + rng.integers(tied.sum() + 1))


def rank_test(quantity: str, ranks: Ints, draws: int, level: float) -> RankTest:
    """Uniform ranks on 0..draws leave the band anywhere with probability `level` at most."""
    count = len(ranks)
    tails, null = _null(count, draws)
    points = np.arange(1, draws + 1) / (draws + 1)
    below = np.bincount(ranks, minlength=draws + 1).cumsum()[:-1]
    smallest = tails[np.arange(draws), below].min()
    inside = tails >= null[int(level * len(null))]
    lower, upper = inside.argmax(axis=1), count - inside[:, ::-1].argmax(axis=1)
    return RankTest(
        quantity,
        bool(((lower <= below) & (below <= upper)).all()),
        float((1 + (null <= smallest).sum()) / (1 + len(null))),
        points.tolist(),
        *((counts / count - points).tolist() for counts in (below, lower, upper)),
    )


@lru_cache(maxsize=4)
def _null(count: int, draws: int) -> tuple[Floats, Floats]:
    """Each ECDF value's binomial tail probability, shape (point, count + 1); and the smallest
    along each of many simulated uniform ECDFs, sorted."""
    points, hits = np.arange(1, draws + 1)[:, None] / (draws + 1), np.arange(count + 1)
    tails = np.minimum(special.bdtr(hits, count, points), special.bdtrc(hits - 1, count, points))
    even = np.full(draws + 1, 1 / (draws + 1))
    below = np.random.default_rng(0).multinomial(count, even, _NULL_SIMULATIONS).cumsum(axis=1)
    return tails, np.sort(tails[np.arange(draws), below[:, :-1]].min(axis=1))
