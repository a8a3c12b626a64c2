"""A second process that takes work off a command, while the first one is busy in Python.

Loading ArviZ and matplotlib, and what is done with them, is half of a usual `validate`. Only the
command line starts one, before it has loaded a library or a user's code that may not bear a fork.
"""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import Any, TypeVar

from miasuite.support import limits, processes

_Value = TypeVar("_Value")
_assistant: ContextVar[ProcessPoolExecutor | None] = ContextVar("assistant", default=None)


def hand_over(function: Callable[..., _Value], *arguments: Any) -> Callable[[], _Value]:
    """Hand the call to the assistant, or make it now if there is none. The result gives its value.

    The function and its arguments must pickle, and it must depend on nothing else.
    """
    if pool := _assistant.get():
        return pool.submit(function, *arguments).result
    value = function(*arguments)
    return lambda: value


@contextmanager
def assistant(modules: Sequence[str], threads: int | None) -> Iterator[None]:
    """Have an assistant for this block, which first loads these modules, if it would gain time."""
    with ExitStack() as stack:
        has_core = threads != 1 and limits.available_cores() > 1
        if has_core and processes.may_fork() and set(modules) - set(sys.modules):
            with suppress(OSError):  # a machine that grants no process or semaphore does without
                stack.callback(_assistant.reset, _assistant.set(_started(modules, stack)))
        yield


def _started(modules: Sequence[str], stack: ExitStack) -> ProcessPoolExecutor:
    pool = ProcessPoolExecutor(1, processes.context())
    stack.callback(pool.shutdown, cancel_futures=True)
    others = set(multiprocessing.active_children())
    # The new process keeps this mask, so Ctrl-C is for the command alone to answer.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        pool.submit(_load, modules)
        for process in set(multiprocessing.active_children()) - others:
            stack.callback(process.kill)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return pool


def _load(modules: Sequence[str]) -> None:
    for name in modules:
        import_module(name)
