"""What an engine is asked to run, and running that on the MIA network's compiled kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.special import expit, log_softmax

from miasuite.network.engine import kernel
from miasuite.network.engine.tables import WordTables, alias_tables, form_of, log_expm1, word_tables
from miasuite.network.engine.threads import BATCHES_PER_THREAD, on_threads
from miasuite.network.weights import Network
from miasuite.support.arrays import Floats, Ints
from miasuite.support.limits import available_cores


@dataclass(frozen=True, eq=False)
class Schedule:
    """`runs_each` runs on each display of `values` (display, position, feature).

    A run passes over `skip` cycles and keeps the states of the next `keep`. It starts blank, or
    from its row of `start` (run, position). Only the compiled MIA engine reads `random_order`.
    """

    values: Ints
    runs_each: int
    skip: int
    keep: int
    start: Ints | None = None
    random_order: bool = False

    @property
    def runs(self) -> int:
        return len(self.values) * self.runs_each

    @property
    def cycles(self) -> int:
        return self.skip + self.keep


# Letter-table entries built at once, when each run has a display of its own.
_BATCH_ENTRIES = 200_000


@dataclass(frozen=True, eq=False)
class _Engine:
    tables: WordTables
    log_feedback: float
    bounds: kernel.Bounds
    idle_memos: list[kernel.WordMemo] = field(default_factory=list)


@dataclass(frozen=True)
class _WordSide:
    """A network, equal to any other that differs from it only in the features' weights."""

    network: Network = field(compare=False)
    key: tuple[int, int, float, float]


def _engine(network: Network) -> _Engine | None:
    # The arrays are read-only, and the cache keeps them alive, so their ids stand for them.
    key = id(network.word_bias), id(network.letter_word), network.temperature, network.feedback
    return _engine_of(_WordSide(network, key))


@lru_cache(maxsize=2)
def _engine_of(side: _WordSide) -> _Engine | None:
    network = side.network
    form = form_of(network)
    if form is None:
        return None
    tables = word_tables(form, network.letter_word.shape[1], network.temperature)
    log_feedback = log_expm1(network.feedback * form.boost / network.temperature)
    return _Engine(tables, log_feedback, kernel.empty_bounds(tables))


def supports(network: Network) -> bool:
    """Whether the weights have the form that the compiled engine needs."""
    return _engine(network) is not None


def run_compiled(
    network: Network,
    schedule: Schedule,
    rng: np.random.Generator,
    threads: int | None,
    words: Ints,
    letters: Ints,
    advance: Callable[[float], None],
) -> None:
    """Fill `words` (run, kept) and `letters` (run, kept, position)."""
    engine = _engine(network)
    assert engine is not None
    seed = rng.integers(2**64, dtype=np.uint64)
    threads = min(threads or available_cores(), schedule.runs)
    start = np.empty((0, 0)) if schedule.start is None else schedule.start
    start = np.array(start, dtype=np.int16, order="C")
    displays = max(1, _BATCH_ENTRIES // (engine.tables.length * engine.tables.alphabet))
    step = min(-(-schedule.runs // (threads * BATCHES_PER_THREAD)), displays * schedule.runs_each)

    def work(batches: Iterator[int], control: Ints) -> None:
        try:
            memo = engine.idle_memos.pop()
        except IndexError:
            memo = kernel.empty_memo(engine.tables)
        span, pools = None, None
        for first in batches:
            batch = slice(first, min(first + step, schedule.runs))
            shown = np.arange(batch.start, batch.stop) // schedule.runs_each
            if pools is None or span != (shown[0], shown[-1]):
                span = (shown[0], shown[-1])
                bottom_up = network.bottom_up(schedule.values[shown[0] : shown[-1] + 1])
                pools = _letter_tables(
                    bottom_up / network.temperature, engine.log_feedback, schedule.random_order
                )
            kernel.run(
                engine.tables, pools, memo, engine.bounds, seed, first, shown - shown[0],
                schedule.skip, start[batch], words[batch], letters[batch], control,
            )  # fmt: skip
        engine.idle_memos.append(memo)

    on_threads(work, range(0, schedule.runs, step), threads, advance)


def _letter_tables(
    net_input: Floats, log_feedback: float, random_order: bool
) -> kernel.LetterTables:
    alphabet = net_input.shape[-1]
    log_bottom_up = log_softmax(net_input, axis=-1)
    starts = np.arange(0, net_input.size + 1, alphabet, dtype=np.int32)
    keep, other, _ = alias_tables(log_bottom_up.reshape(-1), starts)
    # The extra last letter stands for "no own letter", which is never held.
    hold = np.zeros((*net_input.shape[:-1], alphabet + 1))
    hold[..., :-1] = expit(log_bottom_up + log_feedback)
    shape = net_input.shape
    return kernel.LetterTables(
        hold, keep.reshape(shape), (other % alphabet).reshape(shape), random_order
    )
