"""Sharing a kernel's batches between threads, with progress, and stopping them on Ctrl-C."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import takewhile
from typing import TypeVar

import numpy as np

from miasuite.support.arrays import Ints
from miasuite.support.limits import available_cores
from miasuite.support.progress import progress

BATCHES_PER_THREAD = 16
_Batch = TypeVar("_Batch")


def on_threads(
    work: Callable[[Iterator[int], Ints], None],
    batches: range,
    threads: int,
    advance: Callable[[float], None],
) -> None:
    """Run `work` on each of `threads`, where it takes batches until none is left.

    It counts its progress in the first entry of its array, and stops when the second is set.
    """
    control = np.zeros((threads, 16), dtype=np.int64)  # a cache line for each thread
    waiting, reported = iter(batches), 0
    with ThreadPoolExecutor(threads) as executor:
        try:
            pending = {
                executor.submit(work, takewhile(lambda _: not control[0, 1], waiting), own)
                for own in control
            }
            while pending:
                finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                done = int(control[:, 0].sum())
                advance(done - reported)
                reported = done
        finally:
            control[:, 1] = 1


def run_batches(
    label: str,
    total: int,
    work: Callable[[_Batch, np.random.Generator], Iterator[float]],
    batches: Sequence[_Batch],
    rng: np.random.Generator,
    threads: int | None,
) -> None:
    """Run `work` on each batch with a stream of its own, so that threads change no result.

    `work` yields the units of `total` done after each short step, when Ctrl-C can also stop it.
    """
    seed = int(rng.integers(2**63))

    def take(indices: Iterator[int], control: Ints) -> None:
        for index in indices:
            for amount in work(batches[index], np.random.default_rng([seed, index])):
                control[0] += amount
                if control[1]:
                    return

    with progress(label, total) as advance:
        on_threads(take, range(len(batches)), threads or available_cores(), advance)
