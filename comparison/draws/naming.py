"""Which of the draws' columns hold which of the model's unknowns, and which of their elements."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from miasuite.models.exact.tables import Variable
from miasuite.support.errors import InputError

LOG_WEIGHT = ("log_weight", ".log_weight", "log_weights", "logweight", "log_w", "logw")
WEIGHT, LOG_Q = ("weight", "weights"), ("log_q", "logq")
NUMBERS = {"log_weight": LOG_WEIGHT, "weight": WEIGHT, "log_q": LOG_Q}
CHAIN, DRAW = ("chain", ".chain", "chain_id", "chain__"), ("draw", ".draw", ".iteration")
TOTALS = ("count", "n", "frequency", "freq", "probability")
# lw, log_iw, unnormalised_wts, logImportanceWeight, psis_ratio and the like.
_LIKE_WEIGHT = re.compile(
    r"weigh|wgh?t|importance|log_?ratio|(^|[_.])(log|ln|l)?(is?|r)?w(ts?|s)?\d*($|[_.])"
)
# What --variable x=x[label] and x=x[position] say of columns such as x[2].
_INDEXING = re.compile(r"\[(label|position)\]$")
# x[1], x[1,2], x.1.2, x.1., x_1 and x1.
_ELEMENT = r"[\[(._ ]?(\d+(?:[,._] ?\d+)*)[\]).]?"
_INDEX = re.compile(r"[\[(.]\d[\d,. ]*[\])]?$")


class Columns:
    """A source's column names, of which `left` holds those that nothing has taken yet.

    A column that clearly bears one of the model's `defined` names is taken for nothing else.
    """

    def __init__(self, source: str, names: Collection[str], defined: Collection[str]) -> None:
        self.source, self.left = source, list(names)
        stems = {name: name if name in defined else _INDEX.sub("", name) for name in names}
        self._owners = {name: stem for name, stem in stems.items() if stem in defined}

    @property
    def strangers(self) -> list[str]:
        """The columns that are left, and that the model does not define."""
        return self._free(())

    def find(self, *wanted: str, of_model: bool = False) -> str | None:
        """The first of these names that is there: as it is written, or else as in "Log Q"."""
        for name in wanted:
            free = self._free(wanted if of_model else ())
            key, lowered = key_of(name), list(map(key_of, free))
            if key in lowered and key_of(f"{name} (2)") in lowered:
                raise InputError(f"{self.source} has two columns named {name!r}; rename one")
            if key in lowered:
                return name if name in free else free[lowered.index(key)]
        return None

    def take(self, *wanted: str, of_model: bool = False) -> str | None:
        if (found := self.find(*wanted, of_model=of_model)) is not None:
            self.left.remove(found)
        return found

    def _free(self, names: Sequence[str]) -> list[str]:
        return [each for each in self.left if self._owners.get(each) in (None, *names)]

    def take_elements(
        self, variable: Variable, names: Sequence[str], indexing: str | None
    ) -> list[str]:
        """A column for each element, in the variable's order.

        They bear the model's labels, or count from 0 or 1. `indexing` is "label" or "position" if
        it is known which.
        """
        more = [each for each in self.left if self._owners.get(each) == names[0]]
        if more and not variable.shape:
            raise InputError(
                f"{self.source} has a column {more[0]}, and {variable.name} has no elements; if "
                "draws stand side by side, put them one under another, with a column chain"
            )
        written = self._elements(names) if variable.shape else {}
        found = [] if indexing == "position" else _by_label(variable, written)
        if indexing == "label" and not found:
            raise InputError(
                f"{self.source} does not have a column for each of the labels of {variable.name}"
            )
        counted = _by_position(variable, written)
        # A program that counts writes the elements in order, by rows or by columns.
        by_columns = np.reshape(counted, variable.shape).T.ravel().tolist() if counted else []
        if not indexing and found and found != counted and list(written) in (counted, by_columns):
            flag = f"--variable '{variable.name}={names[0]}"
            raise InputError(
                f"in {self.source}, {counted[0]} may be the element with that label or the one at "
                f"that position, and in the model these differ; pass {flag}[label]' or "
                f"{flag}[position]'"
            )
        found = found or counted
        if written and not found:
            shown = ", ".join(list(written)[:12]) + ", ..." * (len(written) > 12)
            raise InputError(
                f"{self.source} has the columns {shown}, and {variable.name} needs one for each of "
                f"its {len(variable.columns):,} elements"
            )
        self.left = [each for each in self.left if each not in written]
        return found

    def _elements(self, names: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """The columns that are elements of one of these, and each one's index on each axis."""
        stem = "|".join(map(re.escape, names))
        pattern = re.compile(rf"(?:{stem})(?:{_ELEMENT}|\[(.+)\])", re.IGNORECASE)
        found = filter(None, map(pattern.fullmatch, self._free(names)))
        return {
            m[0]: tuple(re.findall(r"\d+", m[1]) if m[1] else map(str.strip, m[2].split(",")))
            for m in found
        }


def _by_label(variable: Variable, written: Mapping[str, tuple[str, ...]]) -> list[str]:
    if not written or len(variable.axes) != len(variable.shape):
        return []
    axes = zip(variable.axes.values(), variable.shape, strict=True)
    labels = [_texts(range(size) if own is None else own) for own, size in axes]
    return _arranged(written, list(product(*labels)))


def _by_position(variable: Variable, written: Mapping[str, tuple[str, ...]]) -> list[str]:
    if not written or not all(each.isdecimal() for place in written.values() for each in place):
        return []
    places = {name: tuple(map(int, place)) for name, place in written.items()}
    from_0, from_1 = (product(*(range(i, i + n) for n in variable.shape)) for i in (0, 1))
    return _arranged(places, list(from_0)) or _arranged(places, list(from_1))


def _arranged(places: Mapping[str, Any], wanted: Sequence[Any]) -> list[str]:
    """The names in the order of `wanted`, if there is just one for each."""
    names = {place: name for name, place in places.items()}
    is_whole = len(places) == len(names) == len(wanted) and names.keys() == set(wanted)
    return [names[place] for place in wanted] if is_whole else []


def is_like_weight(name: str) -> bool:
    return _LIKE_WEIGHT.search(key_of(name)) is not None


def key_of(name: str) -> str:
    return re.sub(r"[ -]", "_", name.lower())


def spellings(variable: Variable, chosen: str | None) -> list[str]:
    """What a variable may be called, with `chosen` in the place of its own name."""
    if chosen and (name := _INDEXING.sub("", chosen)) != variable.name:
        return [name]
    plural = ["words"] if variable.name == "word" else []
    return [variable.name, *plural, *([variable.element] if variable.element else [])]


def indexing_in(chosen: str | None) -> str | None:
    found = _INDEXING.search(chosen or "")
    return found[1] if found else None


def aligned(array: Any, variable: Variable, source: str) -> Any:
    """An xarray array with its last axes, and their labels, in the order of the model's own."""
    if set(variable.axes) <= set(array.dims) and len(variable.axes) == len(variable.shape):
        array = array.transpose(..., *variable.axes)
    dims = array.dims[max(0, array.ndim - len(variable.shape)) :]
    for dim in (dim for dim in dims if dim in array.coords and dim not in ("chain", "draw")):
        given, own = array[dim].to_numpy(), variable.axes.get(dim)
        if own is not None:
            theirs, ours = (_texts(each) for each in (given, own))
            if theirs == ours:
                continue
            if len(set(theirs)) == len(theirs) and sorted(theirs) == sorted(ours):
                array = array.isel({dim: [theirs.index(label) for label in ours]})
                continue
        if given.dtype.kind in "iu" and sorted(given - given.min()) == list(range(len(given))):
            array = array.sortby(dim)  # these only count the elements
        elif own is not None:
            raise InputError(
                f"{source}: {variable.name} has the {dim} labels {', '.join(_texts(given)[:8])}, "
                f"and the model has {', '.join(_texts(own)[:8])}; give them the same"
            )
    return array


def _texts(labels: Any) -> list[str]:
    import pandas as pd

    return list(map(str, pd.Index(list(labels))))  # which writes all kinds of date alike
