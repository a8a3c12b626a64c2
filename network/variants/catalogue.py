"""Every network by the name that `--method` or `--sampler` takes.

This module stays light: a network is imported when it is first run. One that runs in cycles has
the keyword `cycles`, and its default stands here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from miasuite.support.errors import InputError, whole_number
from miasuite.support.limits import MAX_CYCLES, MAX_TRIALS

if TYPE_CHECKING:
    from numpy.random import Generator

    from miasuite.models.display import Display
    from miasuite.models.draws import Draws
    from miasuite.models.specification import Specification
    from miasuite.network.variants.marginals import Marginals

REFERENCE = "pymc"
# The 1981 model and its noisy forms. They have weights of their own, and a time course.
IA_1981 = "ia-1981"
FAMILY_1981 = (IA_1981, "ia-input-noise", "ia-net-noise")

# Name: (module:function, default cycles). A network that makes one pass has no cycles.
_DETERMINISTIC = {
    "unidirectional": ("messages:unidirectional", None),
    "pearl": ("messages:pearl", None),
    "continuous": ("messages:continuous", None),
    "double-counting": ("messages:double_counting", 1),
    "ia-1981": ("ia1981:marginals", 40),
}
_STOCHASTIC = {
    "annealed": ("changing:annealed", 1_000),
    "random-order": ("random_order:sample", 2_000),
    "build-up": ("changing:build_up", 1_000),
    "boltzmann": ("boltzmann:sample", 10),
    "ia-input-noise": ("ia_noisy:with_input_noise", 40),
    "ia-net-noise": ("ia_noisy:with_net_noise", 40),
}


def default_cycles(name: str) -> int | None:
    return {**_DETERMINISTIC, **_STOCHASTIC}[name][1]


def method_cycles(method: str, cycles: int | None) -> dict[str, int]:
    """Check a `--method` and its `--cycles`, and return the keywords to run it with."""
    if method != REFERENCE and method not in _DETERMINISTIC:
        if method in _STOCHASTIC:
            raise InputError(f"{method} gives draws, not probabilities: use --sampler {method}")
        names = ", ".join([REFERENCE, *_DETERMINISTIC])
        raise InputError(f"the method must be one of {names}, not {method!r}")
    default = None if method == REFERENCE else default_cycles(method)
    if default is not None:
        return {"cycles": default if cycles is None else _checked(cycles)}
    if cycles is not None:
        raise InputError(f"the method {method} makes one pass: leave out --cycles")
    return {}


def _checked(cycles: int) -> int:
    return whole_number("the number of cycles", cycles, 1, MAX_CYCLES)


def _run(
    name: str, specification: Specification, display: str | Display, *given: Any, **options: Any
) -> Any:
    """Call the network of that name, for its default cycles unless `options` has others."""
    function, cycles = {**_DETERMINISTIC, **_STOCHASTIC}[name]
    if cycles:
        options["cycles"] = _checked(options.get("cycles", cycles))
    run = resolve_name(f"{__package__}.{function}")
    return run(specification, specification.display(display), *given, **options)


def _sample(
    name: str,
    specification: Specification,
    display: Display,
    draws: int,
    rng: Generator,
    **options: Any,
) -> Draws:
    """The network's draws. A deterministic one chooses in each pool apart, by its probabilities."""
    whole_number("the number of draws", draws, 1, MAX_TRIALS)
    if name in METHODS:
        return METHODS[name](specification, display, **options).draw(draws, rng)
    found: Draws = _run(name, specification, display, draws, rng, **options)
    return found


METHODS: Mapping[str, Callable[..., Marginals]] = {
    name: partial(_run, name) for name in _DETERMINISTIC
}
SAMPLERS: Mapping[str, Callable[..., Draws]] = {
    name: partial(_sample, name) for name in (*_STOCHASTIC, *_DETERMINISTIC)
}
