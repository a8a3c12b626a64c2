"""Where tasks run: on this machine's cores, or on a Dask cluster. Both are executors."""

import asyncio
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from miasuite.studies.sweep.basis import CurrentBasis, TaskResult, run_with_basis
from miasuite.studies.sweep.rows import Task
from miasuite.support.errors import InputError, MachineError
from miasuite.support.progress import notice

_Key = TypeVar("_Key")
_LOOK_EVERY = 0.5


@dataclass(frozen=True)
class Workers:
    """Somewhere to `submit` tasks. `slots` says how many can run now, and raises if none will."""

    submit: Callable[[Task], Future[TaskResult]]
    slots: Callable[[], int]


@contextmanager
def local_workers(threads: int, current: CurrentBasis | None) -> Iterator[Workers]:
    """Workers on this machine. Threads do, as compiled loops release the interpreter's lock."""
    stop = threading.Event()
    executor = ThreadPoolExecutor(threads)
    with threadpool_limits(1):  # the cores are taken, so BLAS gets none of its own
        try:
            yield Workers(
                lambda task: executor.submit(run_with_basis, replace(task, stop=stop), current),
                lambda: threads,
            )
        finally:
            stop.set()
            executor.shutdown(cancel_futures=True)


def as_finished(
    workers: Workers, tasks: Iterator[tuple[_Key, Task]]
) -> Iterator[tuple[_Key, TaskResult]]:
    """Each task's rows as they arrive. Only a few tasks wait at a time, which bounds the memory."""
    running: dict[Future[TaskResult], _Key] = {}
    while True:
        room = max(0, 2 * workers.slots() + 1 - len(running))
        running |= {workers.submit(task): key for key, task in islice(tasks, room)}
        if not running:
            return
        done, _ = wait(running, timeout=_LOOK_EVERY, return_when=FIRST_COMPLETED)
        # Whatever has finished is handed over before a failure is raised.
        in_order = [future for future in running if future in done]
        for future in sorted(in_order, key=lambda f: f.cancelled() or f.exception() is not None):
            yield running.pop(future), future.result()


CONNECT_SECONDS = 5
_COUNT_EVERY = 2.0
_RESUME = "finished tasks are saved beside --out, and the same command resumes"


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """The workers of a Dask scheduler. Dask itself gives a lost worker's tasks to another."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None

    with _without_tracebacks(), _connect(distributed, address) as client:
        executor, run = client.get_executor(pure=False), uuid.uuid4().hex
        try:
            yield Workers(
                lambda task: executor.submit(_run_remotely, task, _versions(), run),
                _Slots(client, address),
            )
        except distributed.KilledWorker:
            raise MachineError(
                f"workers keep dying on one task, perhaps short of memory; {_RESUME}"
            ) from None
        except (CancelledError, OSError, distributed.client.ClosedClientError):
            raise MachineError(f"lost the Dask scheduler at {address}; {_RESUME}") from None
        except (ImportError, RuntimeError) as error:
            raise InputError(
                f"the cluster could not run a task ({str(error).splitlines()[0]}); the scheduler "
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
    """Connect once with a time limit: a client waits for ever on a port that never answers."""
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
    """Silence the traceback that Dask logs for each failure, which gets one message here."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


@cache
def _versions() -> dict[str, str]:
    """The versions of the code that decides which random numbers a seed gives."""
    return {name: version(name) for name in ("miasuite", "numpy")}


@lru_cache(maxsize=16)
def _current_basis(run: str) -> CurrentBasis:
    return CurrentBasis()


def _run_remotely(task: Task, versions: dict[str, str], run: str) -> TaskResult:
    for name, here in _versions().items():
        if here != versions[name]:
            raise InputError(
                f"a worker has {name} {here} and this command has {versions[name]}, so results "
                "could differ; give them the same environment"
            )
    return run_with_basis(task, _current_basis(run))
