"""How long each claim takes, as a guess, so that a long `reproduce` says so at once."""

from collections.abc import Sequence

from miasuite.support.limits import DEFAULT_TRIALS, cores_used

# Rough seconds on one thread at the default trials. The first of these runs the others' networks,
# which then have little left to do.
_SURVEY = "networks"
_SAMPLING = {
    _SURVEY: 70.0,
    "annealed": 14.0,
    "build-up": 8.0,
    "random-order": 6.0,
    "boltzmann": 6.0,
    "additivity": 6.0,
    "ia-noise": 15.0,
}
# What any other claim spends on its trials, and what every claim spends besides.
_OTHER, _FIXED = 0.4, 0.6


def claim_seconds(names: Sequence[str], trials: int, threads: int | None) -> list[float]:
    sampling = {_SURVEY: _SAMPLING[_SURVEY]} if _SURVEY in names else _SAMPLING
    size = trials / DEFAULT_TRIALS / cores_used(threads)
    return [_FIXED + size * sampling.get(name, _OTHER) for name in names]
