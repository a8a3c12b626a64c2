"""Whatever gives draws: a model's own network, the papers' other networks, or a user's function.

This module stays light, so that a bad name is refused before any work is loaded.
"""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from miasuite.comparison.draws.given import as_draws, unknowns_of
from miasuite.comparison.draws.plan import Plan
from miasuite.models.draws import Draws, NamedDraws
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.network.variants.catalogue import FAMILY_1981, METHODS, SAMPLERS, default_cycles
from miasuite.network.variants.marginals import Marginals
from miasuite.network.weights import Network
from miasuite.support.arrays import Ints
from miasuite.support.errors import InputError
from miasuite.support.user_code import NamedCode, PassedCode, UserCode

if TYPE_CHECKING:
    from miasuite.comparison.draws.clamped import Clamped
    from miasuite.models.exact.posterior import Posterior

MIA, EXACT, PYMC = "mia", "exact", "pymc"
# Array entries held at once, and cycles run between two chances to stop.
_ENTRIES, _CYCLES = 300_000, 20_000_000
# Nothing says that a user's sampler can run on two threads at once.
_ONE_AT_A_TIME = threading.Lock()
# True while a user's sampler runs. What is remembered of its model then belongs to this call.
in_sampler = ContextVar("in_sampler", default=False)

# From a number of trials to what they see, that many at a time: a stack for each stage.
Views = Callable[[int], Iterator[Sequence[Ints]]]
# Trials' states, or a deterministic network's probabilities.
Responses = Iterator[Draws | Marginals]


@dataclass(frozen=True, eq=False)
class Sampler:
    """What gives draws of a stimulus. With `in_full`, a model is read on each very display."""

    name: str
    in_full: bool = field(default=True, kw_only=True)

    @property
    def code(self) -> UserCode | None:
        """The user's code that it runs, if any."""
        return None

    @property
    def takes_stages(self) -> bool:
        return True

    @property
    def is_deterministic(self) -> bool:
        return False

    @property
    def is_network(self) -> bool:
        """Whether it is a Gibbs sampler that can be opened, and run until it has settled."""
        return False

    def cycles(self, asked: int | str) -> int | None:
        """The cycles that it runs when `asked` for a number or "auto", if they are known."""
        return None

    def network(self, posterior: Posterior) -> Clamped | None:
        """The network itself, on the posterior's evidence, if `is_network`."""
        return None

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        """The states at the end of `plan.trials` trials."""
        raise NotImplementedError

    def respond(
        self,
        specification: Specification,
        stimulus: Stimulus,
        plan: Plan,
        rng: np.random.Generator,
        views: Views | None = None,
        feedback: bool = True,
    ) -> Responses:
        """The trials of an experiment, in parts and in order. With `views`, each sees its own.

        `feedback` is for the 1981 model, whose words act on letters whatever the specification.
        """
        if views is None:
            yield self._response(specification, stimulus, plan, rng)
            return
        quick, one = replace(self, in_full=False), replace(plan, trials=1)
        for stacks in views(1):
            for seen in stimulus.viewed(stacks, specification.font):
                yield quick._response(specification, seen, one, rng)

    def _response(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws | Marginals:
        return self.draws(specification, stimulus, plan, rng)


SamplerLike = str | Callable[..., Any] | Network | Sampler | None


@dataclass(frozen=True, eq=False)
class OwnNetwork(Sampler):
    """The model's own network, or the paper's with other `weights`; and any `alterations` to it."""

    weights: Network | None = None
    alterations: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_network(self) -> bool:
        return True

    def cycles(self, asked: int | str) -> int | None:
        return None if isinstance(asked, str) else asked

    def network(self, posterior: Posterior) -> Clamped:
        from miasuite.comparison.draws.clamped import network_of

        return network_of(posterior, self.weights)

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        from miasuite.comparison.draws.clamped import stage_networks

        cycles, state = stimulus.cycles or int(plan.cycles), None
        networks = stage_networks(specification, stimulus, self.weights, in_full=self.in_full)
        for network, length in zip(networks, stimulus.lengths(cycles), strict=True):
            network = network.altered(**self.alterations) if self.alterations else network
            state = network.run(plan, plan.trials, length, rng, start=state).named
        assert state is not None
        return Draws.of(NamedDraws(state))

    def respond(
        self,
        specification: Specification,
        stimulus: Stimulus,
        plan: Plan,
        rng: np.random.Generator,
        views: Views | None = None,
        feedback: bool = True,
    ) -> Responses:
        from miasuite.comparison.draws.clamped import network_for_views
        from miasuite.network.sampling import run_stages

        cycles = stimulus.cycles or int(plan.cycles)
        if views is None:
            size = max(1, min(_CYCLES // cycles, _ENTRIES))
            for first in range(0, plan.trials, size):
                part = replace(plan, trials=min(size, plan.trials - first))
                yield self.draws(specification, stimulus, part, rng)
        elif network := self.weights or network_for_views(specification):
            size = max(1, min(_CYCLES // cycles, _ENTRIES // stimulus.last.values.size))
            for stacks in views(size):
                stages = stimulus.timed(cycles, stacks)
                yield run_stages(network, stages, 1, rng, engine=plan.engine, threads=plan.threads)
        else:
            yield from super().respond(specification, stimulus, plan, rng, views)


@dataclass(frozen=True, eq=False)
class Variant(Sampler):
    """One of the papers' other networks, by its `name` in the catalogue."""

    @property
    def takes_stages(self) -> bool:
        return False

    @property
    def is_deterministic(self) -> bool:
        return self.name in METHODS

    def cycles(self, asked: int | str) -> int | None:
        default = default_cycles(self.name)
        return default if default is None or isinstance(asked, str) else asked

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        threads = {} if self.is_deterministic else {"threads": plan.threads}
        shown = self._standard(specification), stimulus.last
        return SAMPLERS[self.name](*shown, plan.trials, rng, **self._timing(plan), **threads)

    def marginals(self, specification: Specification, stimulus: Stimulus, plan: Plan) -> Marginals:
        """The probabilities of a network that `is_deterministic`."""
        shown = self._standard(specification), stimulus.last
        return METHODS[self.name](*shown, **self._timing(plan))

    def _response(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws | Marginals:
        if self.is_deterministic:
            return self.marginals(specification, stimulus, plan)
        return self.draws(specification, stimulus, plan, rng)

    def _timing(self, plan: Plan) -> dict[str, int]:
        return {"cycles": cycles} if (cycles := self.cycles(plan.cycles)) else {}

    def _standard(self, specification: Specification) -> Specification:
        if not (model := specification.model).is_standard:
            model.notice(f"{self.name} is built for the standard model, not for {model.name}.")
        return specification.standard


@dataclass(frozen=True, eq=False)
class Variant1981(Variant):
    """The 1981 model or a noisy form of it. It has a time course, and takes views side by side."""

    @property
    def takes_stages(self) -> bool:
        return True

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        if self.is_deterministic:
            return self.marginals(specification, stimulus, plan).draw(plan.trials, rng)
        found = next(self.respond(specification, stimulus, plan, rng))
        assert isinstance(found, Draws)
        return found

    def marginals(self, specification: Specification, stimulus: Stimulus, plan: Plan) -> Marginals:
        found = next(self.respond(specification, stimulus, plan, np.random.default_rng(0)))
        assert isinstance(found, Marginals)
        return Marginals(found.log_words[0], found.log_letters[0])

    def respond(
        self,
        specification: Specification,
        stimulus: Stimulus,
        plan: Plan,
        rng: np.random.Generator,
        views: Views | None = None,
        feedback: bool = True,
    ) -> Responses:
        from miasuite.network.variants import ia1981, ia_noisy

        specification, cycles = self._standard(specification), self._timing(plan)["cycles"]
        noisy = ia_noisy.with_input_noise if "input" in self.name else ia_noisy.with_net_noise
        for stacks in views(displays_at_once(specification)) if views else [None]:
            stages = stimulus.timed(cycles, stacks)
            if self.is_deterministic:
                yield [*ia1981.stage_responses(specification, stages, feedback=feedback)][-1]
                continue
            (*earlier, (shown, last)), trials = stages, len(stacks[0]) if stacks else plan.trials
            how: dict[str, Any] = {"threads": plan.threads, "earlier": earlier}
            yield noisy(specification, shown, trials, rng, cycles=last, feedback=feedback, **how)


@dataclass(frozen=True, eq=False)
class ExactDraws(Sampler):
    """Independent draws from the reference: the sampler that is right by construction."""

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        from miasuite.comparison.settling.course import target_of

        return target_of(specification, stimulus, in_full=self.in_full).draw(plan.trials, rng)


@dataclass(frozen=True, eq=False)
class PymcChains(Sampler):
    """PyMC's own `pm.sample` on the declarative model."""

    @property
    def takes_stages(self) -> bool:
        return False

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        from miasuite.comparison.draws.pymc_sampler import pymc_sampler

        return pymc_sampler(specification, stimulus.last, plan.trials, rng)


@dataclass(frozen=True, eq=False)
class Function(Sampler):
    """A user's function of (specification, display, draws, rng). In stages, `display` is the
    `Stimulus`. It is told `cycles` and `threads` if it takes them."""

    source: UserCode

    @property
    def code(self) -> UserCode:
        return self.source

    def cycles(self, asked: int | str) -> int | None:
        own = inspect.signature(self.source.function).parameters.get("cycles")
        if own is None:
            return None
        if not isinstance(asked, str):
            return asked
        return own.default if isinstance(own.default, int) else None

    def draws(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        shown = stimulus.last if stimulus.is_steady else stimulus
        arguments = (specification, shown, plan.trials, rng)
        signature = inspect.signature(self.source.function)
        offered = {"cycles": stimulus.cycles or plan.fixed_cycles, "threads": plan.threads}
        options = {k: v for k, v in offered.items() if v is not None and k in signature.parameters}
        try:
            signature.bind(*arguments, **options)
        except TypeError as error:
            raise InputError(
                f"{self.name} must take (specification, display, draws, rng): {error}"
            ) from None
        with self.source.guarded():
            context = copy_context()
            context.run(in_sampler.set, True)
            given = context.run(lambda: self.source.function(*arguments, **options))
        unknowns = unknowns_of(specification, stimulus.last, self.in_full)
        return as_draws(given, specification, unknowns, "the sampler's draws")

    def _response(
        self, specification: Specification, stimulus: Stimulus, plan: Plan, rng: np.random.Generator
    ) -> Draws:
        with _ONE_AT_A_TIME:
            return self.draws(specification, stimulus, plan, rng)


def sampler_of(given: SamplerLike) -> Sampler:
    """The sampler for a name, "module:function", a function or a `Network`; by default MIA."""
    if isinstance(given, Sampler):
        return given
    if isinstance(given, Network):
        return OwnNetwork("a network with given weights", given)
    if callable(given):
        name = f"{given.__module__}:{getattr(given, '__name__', type(given).__name__)}"
        return Function(name, PassedCode(given))
    if given is not None and not isinstance(given, str):
        raise InputError(f"a sampler is a function, a Network or a name, not {given!r}")
    kinds: dict[str, type[Sampler]] = {MIA: OwnNetwork, EXACT: ExactDraws, PYMC: PymcChains}
    kinds |= {name: Variant1981 if name in FAMILY_1981 else Variant for name in SAMPLERS}
    name = MIA if given is None else given
    if name in kinds:
        return kinds[name](name)
    if ":" not in name:
        raise InputError(
            f"unknown sampler {name!r}: give module:function, or one of {', '.join(kinds)}"
        )
    code = NamedCode.find("sampler", name)
    code.function  # noqa: B018 - one that cannot be loaded is refused before the work
    return Function(name, code)


def displays_at_once(specification: Specification) -> int:
    """How many displays can have their probabilities worked out together."""
    alphabet, features = specification.font.matrix.shape
    entries = specification.length * alphabet * max(alphabet, features)
    return max(1, _ENTRIES // max(len(specification.words), entries))
