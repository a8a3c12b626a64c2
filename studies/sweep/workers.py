"""Where cells run: on this machine's cores, or on a Dask cluster. Both are executors."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from miasuite.studies.sweep.basis import (
    Basis,
    Present,
    files_read,
    has_users_code,
    models_digest,
    probes_digest,
    unknown_input,
    variables_read,
)
from miasuite.studies.sweep.rows import Cell, Results, run_cell

_Key = TypeVar("_Key")
_LOOK_EVERY = 0.5
# A cell's rows, and their basis if a user's code had a part in them.
Done = tuple[list[Results], Basis | None]


@dataclass(frozen=True)
class Workers:
    """`slots` says how many cells can run at once just now, and raises if none ever will again."""

    submit: Callable[[Cell], Future[Done]]
    slots: Callable[[], int]


def work_on(cell: Cell, present: Present | None, stop: threading.Event | None = None) -> Done:
    """Without `present`, nobody will ask for the basis."""
    if present is None or not has_users_code(cell):
        return run_cell(cell, stop), None
    code, models, probes = present.code(cell), models_digest(cell), probes_digest(cell)
    rows = run_cell(cell, stop)
    return rows, Basis(
        code=code,
        models=models,
        probes=probes,
        files=files_read(cell),
        variables=variables_read(cell),
        unknown=unknown_input(cell),
    )


@contextmanager
def local_workers(threads: int, present: Present | None) -> Iterator[Workers]:
    """Threads are enough, since the compiled loops run without the interpreter's lock."""
    stop = threading.Event()
    executor = ThreadPoolExecutor(threads)
    with threadpool_limits(1):  # the cores are taken, so BLAS gets none of its own
        try:
            yield Workers(
                lambda cell: executor.submit(work_on, cell, present, stop), lambda: threads
            )
        finally:
            stop.set()
            executor.shutdown(cancel_futures=True)


def as_finished(
    workers: Workers, cells: Iterator[tuple[_Key, Cell]]
) -> Iterator[tuple[_Key, Done]]:
    """Each cell's rows as they arrive. Only a few cells wait at a time, which bounds the memory."""
    running: dict[Future[Done], _Key] = {}
    while True:
        room = max(0, 2 * workers.slots() + 1 - len(running))
        running |= {workers.submit(cell): key for key, cell in islice(cells, room)}
        if not running:
            return
        done, _ = wait(running, timeout=_LOOK_EVERY, return_when=FIRST_COMPLETED)
        # Whatever has finished is handed over before a failure is raised.
        in_order = [future for future in running if future in done]
        for future in sorted(in_order, key=lambda f: f.cancelled() or f.exception() is not None):
            yield running.pop(future), future.result()
