"""All that the judge knows of a model and of a sampler. A state is a row of indices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from miasuite.models.exact.partition import Family, Partition, Projection
from miasuite.models.exact.tables import Column
from miasuite.support.arrays import Floats, Ints


class Law(Protocol):
    """An exact distribution over the states of finitely many discrete unknowns."""

    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def marginals(self) -> Sequence[Floats]:
        """The distribution of each column."""

    @property
    def projection_check(self) -> str:
        """What the check on `projections` is called in a result."""

    def log_probability_of(self, states: Ints) -> Floats: ...

    def log_probability_moments(self) -> tuple[float, float]:
        """Mean and standard deviation of log p."""

    def log_power_sum(self, power: float) -> float:
        """log Σ p^power, over the possible states."""

    def draw_states(self, count: int, rng: np.random.Generator) -> Ints: ...

    def completed(
        self, named: Mapping[str, Ints], rng: np.random.Generator
    ) -> "tuple[Law, Ints, Floats]":
        """A law and whole states with the same KL between them as draws of some unknowns have
        from their marginal; and each draw's log probability under that marginal."""

    def likeliest(self) -> tuple[Ints, float] | None:
        """A state that is worth watching in chains, and its log probability."""

    def likely_states(self, least: float) -> tuple[Ints, Floats]:
        """The states of probability `least` or more, and their log probabilities."""

    def partition(self, least: float) -> Partition:
        """All the states, in groups of probability `least` or more."""

    def projections(self, states: Ints, weights: Floats | None) -> Iterator[Projection]:
        """Small views of the states. KL on each is a lower bound on the full KL."""

    def families(self, least: float) -> Iterator[Family]:
        """The chain rule: each column given its parents, where those have `least` or more."""


class Drawn(Protocol):
    """Draws of some or all of a law's unknowns, each of shape (draw, *its own shape)."""

    @property
    def named(self) -> Mapping[str, Ints]: ...

    @property
    def chain_lengths(self) -> tuple[int, ...] | None: ...

    @property
    def log_weight(self) -> Floats | None: ...

    @property
    def log_q(self) -> Floats | None: ...
