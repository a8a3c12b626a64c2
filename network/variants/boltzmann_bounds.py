"""Cheap upper bounds on the chance that an update flips a unit of the Boltzmann machine.

A chance is under both 1 and its odds. With the log odds rounded up to a whole number of bits, a
bound takes only sums and shifts of 32-bit integers, which the processor does eight at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from miasuite.network.variants.boltzmann_weights import Machine
from miasuite.support.arrays import Floats, Ints
from miasuite.support.compiled import compiled

# A bound is a power of two from 1 to `CERTAIN`, which stands for a chance of 1.
_BITS = 20
CERTAIN = 1 << _BITS
# Rough log odds are counted in sixteenths of a bit.
_FINE = 4
SCALE = (1 << _FINE) / np.log(2)
_LIMIT = 2**30
# The bounds of this many units add up within 32 bits.
_STRETCH = 1024
_BLOCK = 64


class Rough(NamedTuple):
    """A machine's weights times `SCALE`, as integers, rounded so as to raise every net input.

    `bias` (unit,) has the words first. `word_letter` (word, position × letter) is `letter_word`
    laid out for the other direction.
    """

    bias: Ints
    letter_word: Ints
    word_letter: Ints
    inhibition: Ints


def rough_weights(machine: Machine) -> Rough:
    def rounded_up(weights: Floats) -> Ints:
        return np.asarray(np.ceil(np.maximum(weights * SCALE, -_LIMIT)), dtype=np.int32)

    up = rounded_up(machine.letter_word)
    return Rough(
        rounded_up(np.append(machine.word_bias, machine.letter_bias)),
        up,
        np.ascontiguousarray(up.reshape(-1, up.shape[-1]).T),
        -rounded_up(-machine.inhibition),
    )


@compiled(inline="always")
def bound_at(rough_log_odds: Any) -> Any:
    bits = np.int32(np.int32(rough_log_odds + ((_BITS + 1) << _FINE) - 1) >> _FINE)
    bits = min(max(bits, np.int32(0)), np.int32(_BITS))
    return np.int32(1 << (bits & 31))


@compiled(inline="always")
def bound_of(log_odds: float) -> Any:
    return bound_at(np.ceil(min(max(log_odds, -_BITS), 0.0) * SCALE))


@compiled(_nrt=False)
def fill_bounds(net: Ints, inhibition: int, bounds: Ints) -> int:
    """Give a pool's units the bounds that they have when off, and return the sum."""
    total, inhibition = 0, min(inhibition, _LIMIT)
    for first in range(0, len(net), _STRETCH):
        nets, out, part = net[first:][:_STRETCH], bounds[first:], np.int32(0)
        for unit in range(len(nets)):
            out[unit] = bound = bound_at(nets[unit] - inhibition)
            part = np.int32(part + bound)
        total += int(part)
    return total


@compiled(_nrt=False)
def place_at(bounds: Ints, point: int) -> int:
    """The place of the bound that covers `point`, when they are laid end to end."""
    place = 0
    while place + _BLOCK < len(bounds):
        block, total = bounds[place : place + _BLOCK], np.int32(0)
        for each in range(len(block)):
            total = np.int32(total + block[each])
        if point < total:
            break
        point, place = point - int(total), place + _BLOCK
    while point >= bounds[place]:
        point, place = point - bounds[place], place + 1
    return place
