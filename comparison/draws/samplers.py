"""Finding a sampler by name, and calling anyone's sampler safely."""

import inspect
from contextlib import nullcontext
from functools import wraps
from typing import Any

import numpy as np

from miasuite.comparison.draws.given import as_draws
from miasuite.comparison.draws.plan import Plan
from miasuite.models.display import Display
from miasuite.models.draws import Draws, Sampler
from miasuite.models.exact.tables import Tables
from miasuite.models.specification import Specification
from miasuite.network.variants.catalogue import SAMPLERS
from miasuite.network.weights import Network
from miasuite.support.errors import InputError
from miasuite.support.reads import Reads
from miasuite.support.user_code import Named

SamplerLike = str | Sampler | Network | None

MIA = "mia"


def _exact(
    specification: Specification, display: Display, draws: int, rng: np.random.Generator
) -> Draws:
    from miasuite.models.exact.model_reference import reference_for

    return reference_for(specification, display).draw(draws, rng)


def _pymc(
    specification: Specification, display: Display, draws: int, rng: np.random.Generator
) -> Draws:
    from miasuite.comparison.draws.pymc_sampler import pymc_sampler

    return pymc_sampler(specification, display, draws, rng)


# These follow a user's model. Any other sampler is what it is, and is judged against that model.
REFERENCE_SAMPLERS = {"exact": _exact, "pymc": _pymc}


def resolve_sampler(sampler: SamplerLike) -> Sampler | Network | None:
    """A function or a network; None stands for the MIA network."""
    if sampler is None or callable(sampler) or isinstance(sampler, Network):
        return sampler
    if not isinstance(sampler, str):
        raise InputError(f"a sampler is a function, a Network or a name, not {sampler!r}")
    if sampler == MIA:
        return None
    if sampler in SAMPLERS:
        return SAMPLERS[sampler]
    if sampler in REFERENCE_SAMPLERS:
        return REFERENCE_SAMPLERS[sampler]
    if ":" not in sampler:
        names = ", ".join([MIA, *REFERENCE_SAMPLERS, *SAMPLERS])
        raise InputError(f"unknown sampler {sampler!r}: give module:function, or one of {names}")
    return _load(sampler)


def sampler_name(sampler: SamplerLike) -> str:
    if sampler is None or isinstance(sampler, str):
        return sampler or MIA
    if isinstance(sampler, Network):
        return "a network with given weights"
    return f"{sampler.__module__}:{getattr(sampler, '__name__', type(sampler).__name__)}"


def network_for(specification: Specification, network: Network | None) -> Network:
    """The MIA network, or the given one if its pools fit the specification."""
    standard = Network.from_specification(specification)
    if network is not None and (
        network.letter_word.shape != standard.letter_word.shape
        or network.feature_letter.shape != standard.feature_letter.shape
    ):
        raise InputError(
            f"the network has (position, letter, word) weights of shape {network.letter_word.shape}"
            f", but this display, font and lexicon need {standard.letter_word.shape}"
        )
    return network or standard


def call_sampler(
    sampler: Sampler,
    specification: Specification,
    display: Display,
    plan: Plan,
    rng: np.random.Generator,
) -> Draws:
    """The sampler's draws, checked. It is told `cycles` and `threads` if it takes them."""
    follows = sampler in REFERENCE_SAMPLERS.values()
    arguments = (specification if follows else specification.plain, display, plan.trials, rng)
    if specification.model is not None and sampler in SAMPLERS.values():
        specification.model.notice(
            f"This sampler is built for the standard model, not for {specification.model.name}."
        )
    signature = inspect.signature(sampler)
    offered = {"cycles": plan.fixed_cycles, "threads": plan.threads}
    options = {k: v for k, v in offered.items() if v is not None and k in signature.parameters}
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise InputError(
            f"{sampler_name(sampler)} must take (specification, display, draws, rng): {error}"
        ) from None
    with nullcontext() if follows or sampler in SAMPLERS.values() else Reads().watching():
        given = sampler(*arguments, **options)
    return as_draws(given, specification, "the sampler's draws", tables_of(specification, display))


def tables_of(specification: Specification, display: Display) -> Tables | None:
    """Those of a user's model, which say what its draws may hold."""
    if specification.model is None:
        return None
    from miasuite.models.exact.model_reference import model_reference

    return model_reference(specification, display).tables


def _load(name: str) -> Sampler:
    """`module:function`, from the working folder or anywhere on the path; `file.py:function` too.

    A failure in code that was named on the command line is bad input, so it gets one message.
    """
    named = Named.find("sampler", name)

    @wraps(named.function)
    def guarded(*arguments: Any, **options: Any) -> Any:
        with named.guarded():
            return named.function(*arguments, **options)

    return guarded
