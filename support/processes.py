"""Other processes, for NUTS chains and to take work off a command that is busy in Python.

They need no main guard, and end when their parent does.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from multiprocessing.context import SpawnContext, SpawnProcess
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any, TypeVar

from miasuite.support import limits


class _Tethered(BaseProcess):
    def run(self) -> None:
        threading.Thread(target=_follow_parent, daemon=True).start()
        super().run()


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


class _Spawned(_Tethered, SpawnProcess):
    def start(self) -> None:
        # A spawned process would run the user's script again, and the fit in it. A chain needs
        # nothing from there, since PyMC sends it functions by value.
        main = sys.modules["__main__"]
        sys.modules["__main__"] = ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class _Spawning(SpawnContext):
    Process = _Spawned


if sys.platform == "linux":
    from multiprocessing.context import ForkContext, ForkProcess

    class _Forked(_Tethered, ForkProcess):
        pass

    class _Forking(ForkContext):
        Process = _Forked


def context() -> Any:
    """A multiprocessing context. It forks if it may, which keeps what is loaded and compiled."""
    return _Forking() if may_fork() else _Spawning()


def may_fork() -> bool:
    """Whether to fork, which is safe only on Linux, and only if the program chose no other way."""
    return sys.platform == "linux" and multiprocessing.get_start_method(True) in (None, "fork")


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
    """Have an assistant for this block, which first loads these modules, if it would gain time.

    The assistant is a second process. Loading ArviZ and matplotlib, and what is done with them, is
    half of a usual `validate`. Only the command line starts one, before it has loaded a library or
    a user's code that may not bear a fork.
    """
    with ExitStack() as stack:
        has_core = threads != 1 and limits.available_cores() > 1
        if has_core and may_fork() and set(modules) - set(sys.modules):
            with suppress(OSError):  # a machine that grants no process or semaphore does without
                stack.callback(_assistant.reset, _assistant.set(_started(modules, stack)))
        yield


def _started(modules: Sequence[str], stack: ExitStack) -> ProcessPoolExecutor:
    pool = ProcessPoolExecutor(1, context())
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
