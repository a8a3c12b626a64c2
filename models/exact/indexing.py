"""Where each entry comes from, in an operation that only moves data."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np

from miasuite.support.arrays import Ints


class Lookup(NamedTuple):
    """An index that depends on the state. `entries` says which of its entries each result uses."""

    axis: int
    size: int
    stride: int
    entries: Ints


@dataclass(frozen=True, eq=False)
class Move:
    """An indexing of data. `places` has the result's shape, and points into the flat data with
    every lookup at 0."""

    places: Ints
    lookups: tuple[Lookup, ...] = ()

    def take(self, data: Sequence[Any], indices: Sequence[Any]) -> Any:
        """The moved data, in the result's shape, from arrays that are flat but for their grid
        axes."""
        grid = np.broadcast_shapes(*(each.shape[:-1] for each in data))
        whole = [np.broadcast_to(each, (*grid, each.shape[-1])) for each in data]
        flat = whole[0] if len(whole) == 1 else np.concatenate(whole, axis=-1)
        places = self.places.reshape(*[1] * len(grid), -1)
        for index, lookup in zip(indices, self.lookups, strict=True):
            if (outside := (index < -lookup.size) | (index >= lookup.size)).any():
                raise IndexError(f"index {index[outside][0]} is outside an axis of {lookup.size}")
            offsets = index.astype(np.int64) % lookup.size * lookup.stride
            places = places + offsets[..., lookup.entries.ravel()]
        taken = np.take_along_axis(flat, places, axis=-1)
        return taken.reshape(taken.shape[:-1] + self.places.shape)


def numbered(*shapes: tuple[int, ...]) -> list[Ints]:
    """Arrays of these shapes whose entries count up from 0, each going on from the last."""
    starts = np.cumsum([0, *map(prod, shapes)])
    return [
        start + np.arange(prod(shape)).reshape(shape)
        for start, shape in zip(starts, shapes, strict=False)
    ]


def indexed(shape: tuple[int, ...], index: Sequence[Any], unknown: Sequence[int]) -> Move:
    """NumPy's `array[index]`, in which the parts at the places `unknown` depend on the state."""
    zeroed = [
        np.zeros(np.shape(part), int) if i in unknown else part for i, part in enumerate(index)
    ]
    lookups = []
    for i in unknown:
        axis, size = sum(map(_axes_used, index[:i])), np.size(index[i])
        # Indexing a ruler along that axis shows where NumPy's broadcasting puts each entry.
        ruler = np.arange(size).reshape(-1, *[1] * (len(shape) - axis - 1))
        ruler = np.broadcast_to(ruler, (*shape[:axis], size, *shape[axis + 1 :]))
        entries = ruler[(*zeroed[:i], *numbered(np.shape(index[i])), *zeroed[i + 1 :])]
        lookups.append(Lookup(axis, shape[axis], prod(shape[axis + 1 :]), np.asarray(entries)))
    return Move(np.asarray(np.asarray(numbered(shape)[0])[tuple(zeroed)]), tuple(lookups))


def _axes_used(part: Any) -> int:
    is_mask = np.asarray(part).dtype == bool
    return 0 if part is None else np.ndim(part) if is_mask else 1
