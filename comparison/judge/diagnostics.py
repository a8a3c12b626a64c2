"""ArviZ diagnostics for chains of discrete states.

R-hat and ESS on indices mean nothing: renumbering the values changes them. So they are taken on
indicators of the likeliest values, and on goodness. An indicator that never changes has no R-hat,
and only the reference can tell whether it is certain or stuck.
"""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from miasuite.comparison.judge.protocols import Law
from miasuite.support.arrays import Floats, Ints

MOVING, CERTAIN, STUCK, TOO_SHORT = "moving", "certain", "stuck", "too short to tell"
RHAT_LIMIT = 1.01

# The first column is watched in several values, and up to so many others in their likeliest.
_VALUES_WATCHED, _COLUMNS_WATCHED = 6, 40
_SHORTEST = 4
# From this many chains, each shorter than this, R-hat is too biased to use. Nested R-hat is not
# used either: it needs groups of chains that share a start, and draws do not say which do.
_MANY = 100
# A constant indicator is stuck once independent draws would have changed it this many times.
_EXPECTED_CHANGES = 10


@dataclass(frozen=True)
class Quantity:
    name: str
    reference: float
    mean: float
    status: str
    rhat: float | None = None
    ess: float | None = None
    mcse: float | None = None


@dataclass(frozen=True)
class Diagnostics:
    """How chains mix: the smallest `ess` and largest `rhat` among the quantities that move."""

    chains: int
    draws: int
    ess: float
    rhat: float | None
    stuck: bool
    quantities: list[Quantity]

    @property
    def mixed(self) -> bool:
        return not self.stuck and (self.rhat is None or self.rhat <= RHAT_LIMIT)

    @property
    def too_short(self) -> bool:
        """Whether the chains never reached a value that has more than the tolerance."""
        return any(each.status == TOO_SHORT for each in self.quantities)


def diagnose(
    series: Iterable[tuple[str, float, np.ndarray]],
    chain_lengths: tuple[int, ...],
    tolerance: float,
) -> Diagnostics:
    """The diagnostics of what `watched` gives, for draws that lie chain after chain."""
    rectangle, draws = _rectangle(chain_lengths), sum(chain_lengths)
    quantities = []
    for name, expected, values in series:
        mean = float(values.mean())
        if np.ptp(values.astype(float)) > 1e-9:
            rhat, ess, mcse = _mixing(values[rectangle].astype(float))
            scale = len(values) / rectangle.size
            quantities.append(
                Quantity(name, expected, mean, MOVING, rhat, ess * scale, mcse / np.sqrt(scale))
            )
        elif values.dtype == bool:
            chance = expected if mean else 1 - expected
            changes = len(values) * (1 - chance)
            status = STUCK if changes >= _EXPECTED_CHANGES else TOO_SHORT
            certain = chance >= np.exp(-tolerance)
            quantities.append(Quantity(name, expected, mean, CERTAIN if certain else status))

    sizes = [q.ess for q in quantities if q.ess is not None]
    if not sizes and any(q.status != CERTAIN for q in quantities):
        sizes = [len(chain_lengths)]
    return Diagnostics(
        chains=len(chain_lengths),
        draws=draws,
        ess=float(max(1, min([draws, *sizes]))),
        rhat=max((q.rhat for q in quantities if q.rhat is not None), default=None),
        stuck=any(q.status == STUCK for q in quantities),
        quantities=quantities,
    )


def watched(law: Law, states: Ints) -> Iterator[tuple[str, float, np.ndarray]]:
    """Each quantity's name, its mean under the reference, and its value at each draw."""
    columns, marginals = law.columns, law.marginals
    spread = np.linspace(0, len(columns) - 1, min(len(columns), 1 + _COLUMNS_WATCHED))
    for place in spread.round().astype(int):
        column, marginal = columns[place], marginals[place]
        for value in np.argsort(-marginal, kind="stable")[: 1 if place else _VALUES_WATCHED]:
            name = f"{column.name} is {column.variable.labels[value]}"
            yield name, float(marginal[value]), states[:, place] == value
    if likeliest := law.likeliest():
        state, log_p = likeliest
        yield "the likeliest state", float(np.exp(log_p)), (states == state).all(axis=1)
    yield "goodness", law.log_probability_moments()[0], law.log_probability_of(states)


def _rectangle(lengths: tuple[int, ...]) -> Ints:
    """Indices of shape (chain, draw) for ArviZ, cutting unequal chains into equal pieces."""
    sizes = np.array(lengths)
    candidates = np.unique(sizes[sizes >= np.median(sizes) / 2])[:64]
    width = int(max(candidates, key=lambda c: (int((sizes // c).sum() * c), c)))
    ends = [
        end - width * np.arange(size // width)[::-1]
        for end, size in zip(sizes.cumsum(), sizes, strict=True)
    ]
    return np.asarray(np.concatenate(ends)[:, None] + np.arange(-width, 0))


def _mixing(values: Floats) -> tuple[float | None, float, float]:
    """R-hat, ESS and MCSE of the mean, for shape (chain, draw)."""
    chains, length = values.shape
    sd = float(values.std())
    if length < _SHORTEST or (chains >= _MANY and length < _MANY) or sd == 0:
        # Chains are independent, so their means say how much each is worth.
        spread = float(values.mean(axis=1).var(ddof=1)) if chains >= _MANY else 0.0
        ess = chains * sd**2 / spread if spread > 0 else chains
        is_frozen = length >= _SHORTEST and sd > 0 and not np.ptp(values, axis=1).any()
        return np.inf if is_frozen else None, ess, sd / np.sqrt(ess)

    from miasuite.comparison.draws.arviz_adapter import az, without_jit

    with warnings.catch_warnings(), np.errstate(all="ignore"), without_jit():
        warnings.simplefilter("ignore")  # chains that are each constant divide by zero
        # ArviZ wants two chains, and the halves of one will do.
        halves = (
            values
            if chains > 1 or length < 2 * _SHORTEST
            else values[0, length % 2 :].reshape(2, -1)
        )
        rhat = float(az.rhat(halves, method="split")) if len(halves) > 1 else None
        ess = float(az.ess(values, method="mean"))
        mcse = float(values.std(ddof=1) / np.sqrt(ess))  # as `az.mcse`, which would repeat the ESS
    if rhat is not None and np.isnan(rhat):
        rhat = np.inf
    return (rhat, ess, mcse) if np.isfinite(ess) else (rhat, chains, sd / np.sqrt(chains))
