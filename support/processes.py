"""Processes that need no main guard, and that end when their parent does."""

import multiprocessing
import os
import sys
import threading
from multiprocessing.context import SpawnContext, SpawnProcess
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any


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
    """A forked process starts at once, with all that is loaded and compiled."""
    return _Forking() if may_fork() else _Spawning()


def may_fork() -> bool:
    """It is safe only on Linux, and a program that chose another way may have had its reasons."""
    return sys.platform == "linux" and multiprocessing.get_start_method(True) in (None, "fork")
