"""A model's own network with its evidence clamped, whichever form its weights take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.models.display import Display
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.layers import layers_of
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.tables import Variable, split_states, word_variables
from miasuite.models.exact.word_posterior import WordPosterior, stage_posteriors
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.network.pools import NEVER, PoolNetwork, Weights
from miasuite.network.weights import Network, PositionalNetwork
from miasuite.support.arrays import Ints
from miasuite.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Clamped:
    """A network on one display, or on the evidence of a model with no words.

    `weights` is the paper's network, which is shown `display`, or pools that hold the evidence.
    """

    weights: Network | PoolNetwork
    variables: tuple[Variable, ...]
    display: Display | None = None

    @cached_property
    def pools(self) -> PoolNetwork:
        """The same network as a pool for each unknown."""
        if isinstance(self.weights, PoolNetwork):
            return self.weights
        assert self.display is not None
        return PoolNetwork.of_words(self.weights, self.weights.bottom_up(self.display.values))

    def altered(self, feedback: float = 1.0, temperature: float | None = None) -> "Clamped":
        """The network with another gain from the word to its letters, or another temperature."""
        weights = replace(self.weights, temperature=temperature or self.weights.temperature)
        if isinstance(weights, Network):
            return replace(self, weights=replace(weights, feedback=feedback * weights.feedback))
        inputs = list(weights.inputs)
        for pool in self.variables[1].columns:
            inputs[pool] = tuple(
                Weights(senders, table * (feedback if 0 in senders else 1))
                for senders, table in inputs[pool]
            )
        return replace(self, weights=replace(weights, inputs=tuple(inputs)))

    def run(
        self,
        plan: Plan,
        runs: int,
        cycles: int,
        rng: np.random.Generator,
        *,
        length: int | None = None,
        start: Mapping[str, Ints] | None = None,
    ) -> NamedDraws:
        """The last states of `runs` trials or, with a `length`, chains after `cycles` of warm-up.

        `start` holds a whole state for each run, to go on from.
        """
        from miasuite.network.sampling import run_chains, run_pools, run_trials

        lengths = None if length is None else (length,) * runs
        how: dict[str, Any] = {"engine": plan.engine, "threads": plan.threads}
        if isinstance(self.weights, PoolNetwork):
            how["start"] = start and np.hstack([each.reshape(runs, -1) for each in start.values()])
            skip = cycles - (length is None)
            states = run_pools(self.weights, runs, skip, length or 1, rng, **how)
            return NamedDraws(split_states(self.variables, states), lengths)
        assert self.display is not None
        how["start"] = start and start["letters"]
        if length is None:
            return NamedDraws(
                run_trials(self.weights, self.display, runs, cycles, rng, **how).named
            )
        chains = run_chains(self.weights, self.display, runs, length, cycles, rng, **how)
        return NamedDraws(chains.named, lengths)


_networks: WeakKeyDictionary[Posterior, Clamped] = WeakKeyDictionary()


def network_of(posterior: Posterior, weights: Network | None = None) -> Clamped:
    """The posterior's own network, or the paper's with these `weights`."""
    if isinstance(posterior, WordPosterior) and (posterior.is_standard or weights):
        return _paper_network(posterior.specification, posterior.display, weights)
    if posterior not in _networks:
        tables = posterior.tables
        sizes = [column.size for column in tables.columns]
        pools = PoolNetwork.of(sizes, tables.factors, posterior.start, posterior.temperature)
        _networks[posterior] = Clamped(pools, tables.variables)
    return _networks[posterior]


def stage_networks(
    specification: Specification,
    stimulus: Stimulus,
    weights: Network | None = None,
    *,
    in_full: bool = True,
) -> list[Clamped]:
    """The network of each stage. The paper's network needs no posterior, and so no PyMC."""
    if specification.model.is_standard or weights:
        return [_paper_network(specification, each, weights) for each in stimulus.displays]
    return list(map(network_of, stage_posteriors(specification, stimulus, in_full=in_full)))


def _paper_network(
    specification: Specification, display: Display, weights: Network | None
) -> Clamped:
    own = Network.from_specification(specification)
    if weights is not None and (
        weights.letter_word.shape != own.letter_word.shape
        or weights.feature_letter.shape != own.feature_letter.shape
    ):
        raise InputError(
            f"the network has (position, letter, word) weights of shape {weights.letter_word.shape}"
            f", but this display, font and lexicon need {own.letter_word.shape}"
        )
    labels = specification.words, specification.font.letters
    return Clamped(weights or own, word_variables(*labels, display.length), display)


@lru_cache(maxsize=2)
def network_for_views(specification: Specification) -> Network | None:
    """The model's own network in a form that takes a stack of displays, if it has `Layers`."""
    if specification.model.is_standard:
        return Network.from_specification(specification)
    if (layers := layers_of(specification)) is None:
        return None
    spans = np.ptp(layers.letter[layers.letter > -np.inf]) + np.ptp(layers.feature, axis=3).sum()
    letter = np.maximum(layers.letter, -NEVER * specification.temperature - spans)
    return PositionalNetwork(
        layers.word,
        np.ascontiguousarray(letter[layers.rows].transpose(1, 2, 0)),
        layers.feature[0, :, :2],
        specification.temperature,
        by_position=layers.feature,
    )
