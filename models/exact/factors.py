"""The three factors of Eq. 7 as tables, read off a PyMC model's own log-probability graph.

Nothing here knows the model's numbers. Each factor's graph is evaluated at every value of its
variables, so a change to the PyMC model changes the tables and everything built on them.

This is the standard model's fast path: one reading serves every display. `reading.py` reads any
model, once for each display, and the tests hold the two together.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import RLock
from typing import Any

import numpy as np

from miasuite.models.exact.tracing import Traced, ancestry, evaluate
from miasuite.models.specification import Specification
from miasuite.support.arrays import Floats, Ints, frozen

# Values evaluated at once, which bounds the graph's working memory.
_CHUNK = 2_000_000
# Reading a model changes PyTensor's settings, which all threads share.
_READING = RLock()


@dataclass(frozen=True, eq=False)
class Factors:
    """Log probabilities at T = 1.

    word: log p(w), shape (word,).
    letter: the distinct rows of log p(l | w), shape (row, letter).
    rows: which row each (word, position) has.
    feature: log p(f | l), shape (position, feature, value, letter). `Display.values` indexes the
        value axis: 0 absent, 1 present, −1 unobserved.
    """

    word: Floats
    letter: Floats
    rows: Ints
    feature: Floats


def factors_of(specification: Specification) -> Factors:
    """The tables of the standard model. They serve every display and temperature."""
    return _standard_factors(
        replace(specification.standard_only("this reference"), temperature=1.0)
    )


@lru_cache(maxsize=16)
def _standard_factors(specification: Specification) -> Factors:
    with reading():
        from miasuite.models.pymc_model import pymc_model

        return _read_factors(pymc_model(specification, "_" * specification.length), specification)


@contextmanager
def reading() -> Iterator[None]:
    """The setting in which a model is built and read."""
    with _READING, without_c_compiler():
        yield


@contextmanager
def without_c_compiler() -> Iterator[None]:
    """Import and run PyTensor without its C backend, which costs half a minute when cold.

    It works in double precision, whatever a user's `.pytensorrc` says.
    """
    import logging
    import warnings

    configuration = logging.getLogger("pytensor.configdefaults")
    level = configuration.level
    configuration.setLevel(logging.ERROR)  # it warns at import when there is no compiler
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
            import pymc  # noqa: F401
            import pytensor
    finally:
        configuration.setLevel(level)
    with pytensor.config.change_flags(cxx="", floatX="float64"):
        yield


def _read_factors(model: Any, specification: Specification) -> Factors:
    from miasuite.models.pymc_model import UNOBSERVED_PROBABILITY

    words = np.arange(len(specification.words))
    length, (alphabet, features) = specification.length, specification.font.matrix.shape
    # Positions are independent given the word, so one letter at every position covers them all.
    each_letter = np.repeat(np.arange(alphabet)[:, None], length, axis=1)

    names = ("word", "letters", "features")
    graphs = dict(zip(names, model.logp([model[name] for name in names], sum=False), strict=True))
    value = {each.name: model.rvs_to_values[each] for each in model.free_RVs}
    word = _on_grid(graphs["word"], {value["word"]: words})

    examples, rows = _alike(model, words, length, alphabet)
    pairs = {value["word"]: examples[:, None] // length, value["letters"]: each_letter[None]}
    letter = _on_grid(graphs["letters"], pairs)[np.arange(len(examples)), :, examples % length]

    def at_every_feature(*levels: int) -> Ints:
        return np.broadcast_to(np.reshape(levels, (3, 1, 1, 1)), (3, 1, length, features))

    feature = _on_grid(
        graphs["features"],
        {
            value["letters"]: each_letter[None],
            model["values"]: at_every_feature(0, 1, 0),
            model["observed"]: at_every_feature(1, 1, 0),
        },
    )
    # The coin flip is no evidence, so it is taken back out.
    feature[-1] -= np.log(UNOBSERVED_PROBABILITY)
    feature = feature.transpose(2, 3, 0, 1).copy()
    return Factors(frozen(word), frozen(letter), frozen(rows), frozen(feature))


def _alike(model: Any, words: Ints, length: int, alphabet: int) -> tuple[Ints, Ints]:
    """Group the (word, position) pairs that the model gives the same letter distribution.

    Returns one pair of each group, as word × length + position, and each pair's group. The log
    probability is slow to evaluate, and this leaves it a few dozen words instead of all.
    """
    node = model["letters"].owner
    (parameter,) = node.op.dist_params(node)
    multipliers = np.random.default_rng(0).integers(2**63, size=alphabet, dtype=np.uint64) * 2 + 1
    hashes = []
    for chunk in np.array_split(words, 1 + len(words) * length * alphabet // _CHUNK):
        bits = _on_grid(parameter, {model["word"]: chunk}).view(np.uint64)
        hashed = ((bits ^ (bits >> np.uint64(32))) * multipliers).sum(axis=-1)
        hashes.append(np.broadcast_to(hashed, (len(chunk), length)))
    _, examples, groups = np.unique(np.concatenate(hashes), return_index=True, return_inverse=True)
    return examples, groups.reshape(-1, length).astype(np.int32)


def _on_grid(graph: Any, inputs: dict[Any, Ints]) -> Floats:
    """A graph's values on a grid, whose axes stand in front of each input's own."""
    from miasuite.models.exact.operations import Tracer

    (axes,) = {values.ndim - variable.ndim for variable, values in inputs.items()}
    trace, unknowns = Tracer(lambda check: check.masks is None and np.all(check.example).item()), {}
    for variable, values in inputs.items():
        example = values[(0,) * axes]
        trace.known[variable] = Traced(example, np.ones(example.shape, dtype=object))
        unknowns[trace.known[variable]] = values
    result = trace(graph)
    return np.array(evaluate(ancestry([result]), unknowns, axes)[result], np.float64, order="C")
