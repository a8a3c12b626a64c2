"""The networks of an experiment, from `--sampler` and `--method`. This module stays light."""

import inspect
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from miasuite.comparison.draws.samplers import (
    MIA,
    REFERENCE_SAMPLERS,
    resolve_sampler,
    sampler_name,
)
from miasuite.models.user_model import UserModel
from miasuite.network.variants.catalogue import (
    METHODS,
    REFERENCE,
    SAMPLERS,
    default_cycles,
    method_cycles,
)
from miasuite.support.errors import InputError
from miasuite.support.reads import Reads
from miasuite.support.user_code import Named


@dataclass(frozen=True)
class Observer:
    """A network by its `name`. A sampler that is not in the catalogue has a `source`.

    That is a function, or else it is `Named`, and can then travel to a worker that lacks its file.
    """

    name: str = MIA
    source: Any = field(default=None, repr=False)

    @property
    def function(self) -> Any:
        return self.source.function if isinstance(self.source, Named) else self.source

    @cached_property
    def reads(self) -> Reads:
        return self.source.reads if isinstance(self.source, Named) else Reads()

    def guarded(self) -> AbstractContextManager[None]:
        """In which its `reads` are gathered, and a failure of a named sampler is bad input."""
        if isinstance(self.source, Named):
            return self.source.guarded()
        return self.reads.watching() if self.is_users else nullcontext()

    @property
    def is_users(self) -> bool:
        return self.source is not None and self.name not in REFERENCE_SAMPLERS

    @property
    def is_mia(self) -> bool:
        return self.name == MIA

    @property
    def is_deterministic(self) -> bool:
        return self.name in METHODS

    def cycles(self, asked: int | str) -> int | None:
        """What it runs when `asked` for these or for auto. None if it has none, or if it is MIA."""
        if self.function is not None:
            own = inspect.signature(self.function).parameters.get("cycles")
            if own is None:
                return None
            default = own.default if isinstance(own.default, int) else None
        elif self.is_mia:
            default = None
        elif (default := default_cycles(self.name)) is None:
            return None
        return default if isinstance(asked, str) else asked

    @property
    def digest(self) -> str | None:
        """Of the text of a user's sampler, so that a checkpoint notices an edit."""
        return None if self.source is None else UserModel(self.name, self.source).digest


def observers(samplers: Any, methods: Any) -> dict[str, Observer]:
    """By name, in the order given. Each argument is None, one, several, or a list as text."""
    found: dict[str, Observer] = {}
    for observer in (*map(_sampler, _each(samplers)), *map(_method, _each(methods))):
        name = observer.name
        if observer.function is not None and name in found:
            name = f"{name} {len(found) + 1}"
        found[name] = Observer(name, observer.source)
    return found


def _each(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [name.strip() for name in given.split(",")]
    if isinstance(given, Iterable) and not isinstance(given, Mapping):
        return [one for each in given for one in _each(each)]
    return [] if given is None else [given]


def _sampler(given: Any) -> Observer:
    if isinstance(given, str) and (given == MIA or given in SAMPLERS):
        return Observer(given)
    if isinstance(given, str) and ":" in given:
        return Observer(given, Named.find("sampler", given))
    function = resolve_sampler(given)
    if not callable(function):
        raise InputError(
            "a Network's weights are fixed, so it cannot follow the items and the settings; give "
            "a sampler(specification, display, draws, rng) that builds it"
        )
    return Observer(sampler_name(given), function)


def _method(given: Any) -> Observer:
    if given == REFERENCE:
        raise InputError(f"the method {REFERENCE} is in every table, as the columns exact_...")
    if given == MIA:
        raise InputError(f"{MIA} gives draws, not probabilities: use --sampler {MIA}")
    method_cycles(str(given), None)
    return Observer(given)
