"""Every network by the name that `--method` or `--sampler` takes.

This module stays light: a network is imported when it is first run. One that runs in cycles has
the keyword `cycles`, and its default stands here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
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

# Name: (module, default cycles). A network that makes one pass has no cycles.
_DETERMINISTIC = {
    "unidirectional": ("unidirectional", None),
    "pearl": ("pearl", None),
    "continuous": ("continuous", None),
    "double-counting": ("double_counting", 1),
    "ia-1981": ("ia1981", 40),
}
_STOCHASTIC = {
    "annealed": ("annealed", 1_000),
    "random-order": ("random_order", 2_000),
    "build-up": ("build_up", 1_000),
    "boltzmann": ("boltzmann", 10),
    "ia-input-noise": ("ia_input_noise", 40),
    "ia-net-noise": ("ia_net_noise", 40),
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


def _marginals(
    module: str, specification: Specification, display: str | Display, **options: Any
) -> Marginals:
    if "cycles" in options:
        _checked(options["cycles"])
    run: Callable[..., Marginals] = import_module(f"{__package__}.{module}").marginals
    return run(specification, specification.display(display), **options)


def _read_out(
    module: str, specification: Specification, display: Display, draws: int, rng: Generator
) -> Draws:
    return _marginals(module, specification, display).draw(draws, rng)


def _read_out_after(
    module: str,
    specification: Specification,
    display: Display,
    draws: int,
    rng: Generator,
    *,
    cycles: int,
) -> Draws:
    return _marginals(module, specification, display, cycles=cycles).draw(draws, rng)


def _sample(
    module: str,
    specification: Specification,
    display: Display,
    draws: int,
    rng: Generator,
    *,
    cycles: int,
    threads: int | None = None,
) -> Draws:
    whole_number("the number of draws", draws, 1, MAX_TRIALS)
    run: Callable[..., Draws] = import_module(f"{__package__}.{module}").sample
    shown = specification.display(display)
    return run(specification, shown, draws, rng, cycles=_checked(cycles), threads=threads)


METHODS: Mapping[str, Callable[..., Marginals]] = {
    name: partial(_marginals, module, cycles=cycles) if cycles else partial(_marginals, module)
    for name, (module, cycles) in _DETERMINISTIC.items()
}

# A deterministic network samples by choosing in each pool apart, with its own probabilities.
SAMPLERS: Mapping[str, Callable[..., Draws]] = {
    **{
        name: partial(_sample, module, cycles=cycles)
        for name, (module, cycles) in _STOCHASTIC.items()
    },
    **{
        name: partial(_read_out_after, module, cycles=cycles)
        if cycles
        else partial(_read_out, module)
        for name, (module, cycles) in _DETERMINISTIC.items()
    },
}
