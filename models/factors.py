"""The three factors of Eq. 7 as tables, read off a PyMC model's own log-probability graph.

Nothing here knows the model's numbers. Each factor's graph is evaluated at every value of its
variables, so a change to the PyMC model changes the tables and everything built on them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from miasuite.models.arrays import Floats, Ints, frozen
from miasuite.models.specification import Specification

# Values evaluated at once, which bounds the graph's working memory.
_CHUNK = 2_000_000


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
    return _standard_factors(replace(specification, temperature=1.0))


@lru_cache(maxsize=16)
def _standard_factors(specification: Specification) -> Factors:
    with without_c_compiler():
        from miasuite.models.pymc_model import pymc_model

        return read_factors(pymc_model(specification, "_" * specification.length), specification)


@contextmanager
def without_c_compiler() -> Iterator[None]:
    """Import and run PyTensor without its C backend, which costs half a minute when cold."""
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
    with pytensor.config.change_flags(cxx=""):
        yield


def read_factors(model: Any, specification: Specification) -> Factors:
    """Tabulate a model with the variables and data arrays of `pymc_model(spec, display)`."""
    from miasuite.models.pymc_model import UNOBSERVED_PROBABILITY

    words = np.arange(len(specification.words))
    length, (alphabet, features) = specification.length, specification.font.matrix.shape
    # Positions are independent given the word, so one letter at every position covers them all.
    each_letter = np.repeat(np.arange(alphabet)[:, None], length, axis=1)

    word = _vectorised(model, "word", {"word": 1})(words)

    log_letter = _vectorised(model, "letters", {"word": 2, "letters": 2})
    distinct: dict[bytes, int] = {}
    rows = []
    for chunk in np.array_split(words, 1 + len(words) * length * alphabet // _CHUNK):
        table = log_letter(chunk[:, None], each_letter[None]).transpose(0, 2, 1)
        rows += [
            distinct.setdefault(row.tobytes(), len(distinct)) for row in table.reshape(-1, alphabet)
        ]
    letter = np.array([np.frombuffer(row) for row in distinct])

    log_feature = _vectorised(model, "features", {"letters": 1, "values": 0, "observed": 0})
    zeros, ones = np.zeros((length, features), int), np.ones((length, features), int)
    feature = np.stack(
        [
            log_feature(each_letter, zeros, ones),
            log_feature(each_letter, ones, ones),
            # The coin flip is no evidence, so it is taken back out.
            log_feature(each_letter, zeros, zeros) - np.log(UNOBSERVED_PROBABILITY),
        ]
    ).transpose(2, 3, 0, 1)
    row_table = np.array(rows, dtype=np.int32).reshape(-1, length)
    return Factors(*map(frozen, (word, letter, row_table, np.ascontiguousarray(feature))))


def _vectorised(model: Any, name: str, batch_axes: dict[str, int]) -> Callable[..., Floats]:
    """The elementwise log probability of one variable, with leading axes added to its inputs."""
    import pytensor
    import pytensor.tensor as pt
    from pytensor.compile.mode import Mode
    from pytensor.graph.replace import vectorize_graph

    replacements = {}
    for input_name, axes in batch_axes.items():
        variable = model[input_name]
        old = model.rvs_to_values.get(variable, variable)
        # With two leading axes, the word varies along the first and the letters along the second.
        leading = (None,) * axes if axes < 2 else (None, 1) if input_name == "word" else (1, None)
        replacements[old] = pt.tensor(dtype=old.dtype, shape=leading + old.type.shape)
    (graph,) = model.logp(model[name], sum=False)
    function = pytensor.function(
        list(replacements.values()),
        vectorize_graph(graph, replacements),
        mode=Mode(linker="py", optimizer="fast_compile"),
        allow_input_downcast=True,
        on_unused_input="ignore",
    )

    def evaluate(*arrays: Ints) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(function(*arrays), dtype=np.float64)

    return evaluate
