"""Cells on a Dask scheduler. Dask itself gives a lost worker's cells to another."""

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from miasuite.studies.sweep.basis import Present
from miasuite.studies.sweep.rows import Cell
from miasuite.studies.sweep.workers import Done, Workers, work_on
from miasuite.support.errors import InputError, MachineError
from miasuite.support.progress import notice

CONNECT_SECONDS = 5
_COUNT_EVERY = 2.0
_RESUME = "finished cells are saved beside --out, and the same command resumes"


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None

    with _without_tracebacks(), _connect(distributed, address) as client:
        executor, run = client.get_executor(pure=False), uuid.uuid4().hex
        try:
            yield Workers(
                lambda cell: executor.submit(_run_remotely, cell, _versions(), run),
                _Slots(client, address),
            )
        except distributed.KilledWorker:
            raise MachineError(
                f"workers keep dying on one cell, perhaps short of memory; {_RESUME}"
            ) from None
        except (CancelledError, OSError, distributed.client.ClosedClientError):
            raise MachineError(f"lost the Dask scheduler at {address}; {_RESUME}") from None
        except (ImportError, RuntimeError) as error:
            raise InputError(
                f"the cluster could not run a cell ({str(error).splitlines()[0]}); the scheduler "
                "and every worker need this version of miasuite"
            ) from error
        finally:
            if client.status == "running":
                executor.shutdown(wait=False)


def _connect(distributed: Any, address: str) -> Any:
    try:
        # On a thread, since a notebook's own event loop is already running.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(lambda: asyncio.run(_greet(distributed, address))).result()
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, AssertionError, RuntimeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({str(error) or 'no answer'}); "
            "check that it is running and that the address is like tcp://HOST:8786"
        ) from None


async def _greet(distributed: Any, address: str) -> None:
    """A client would wait for ever on a port that accepts and never answers."""
    security = distributed.Security().get_connection_args("client")
    greeting = distributed.comm.connect(address, timeout=CONNECT_SECONDS, **security)
    connection = await asyncio.wait_for(greeting, 1.1 * CONNECT_SECONDS)
    await connection.close()


class _Slots:
    """The cluster's threads, which change as workers come and go."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.count, self.counted_at = -1, -_COUNT_EVERY

    def __call__(self) -> int:
        if self.client.status != "running":
            raise CancelledError
        if time.monotonic() - self.counted_at >= _COUNT_EVERY:
            count = sum(self.client.nthreads().values())
            if count == 0 and self.count != 0:
                notice(f"The scheduler at {self.address} has no workers; waiting for one")
            self.count, self.counted_at = count, time.monotonic()
        return self.count


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask logs a traceback for each failure that is then reported here in one message."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


@cache
def _versions() -> dict[str, str]:
    """Of the code that decides which random numbers a seed gives."""
    return {name: version(name) for name in ("miasuite", "numpy")}


@lru_cache(maxsize=16)
def _present_for(run: str) -> Present:
    return Present()


def _run_remotely(cell: Cell, versions: dict[str, str], run: str) -> Done:
    for name, here in _versions().items():
        if here != versions[name]:
            raise InputError(
                f"a worker has {name} {here} and this command has {versions[name]}, so results "
                "could differ; give them the same environment"
            )
    return work_on(cell, _present_for(run))
