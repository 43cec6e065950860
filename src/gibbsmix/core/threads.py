"""Threads: ours for compiled work on parts of a table, and none for BLAS."""

import contextlib
import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")
Class = TypeVar("Class", bound=type)


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_parts(function: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """The results in order."""
    if cores() == 1 or (isinstance(parts, Sized) and len(parts) == 1):
        return list(map(function, parts))
    with ThreadPoolExecutor(cores(), "gibbsmix") as threads:
        return list(threads.map(function, parts))


class _OneBlasThread(contextlib.ContextDecorator):
    """Hold BLAS to one thread while any call is inside, from whichever thread it came.

    Our products are small and many. Between them BLAS's threads spin, which on a busy machine
    multiplies the processor time and gains nothing.
    """

    def __init__(self) -> None:
        self._lock, self._calls = threading.Lock(), 0

    @functools.cached_property
    def _controller(self) -> Any:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                self._limits = self._controller.limit(limits=1, user_api="blas")
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._limits.restore_original_limits()

    def throughout(self, cls: Class) -> Class:
        """Decorate every public method and property of a class."""
        for name, member in inspect.getmembers_static(cls):
            if isinstance(member, functools.cached_property):
                member.func = self(member.func)
            elif isinstance(member, property) and member.fget:
                setattr(cls, name, member.getter(self(member.fget)))
            elif inspect.isfunction(member) and not name.startswith("_"):
                setattr(cls, name, self(member))
        return cls


one_blas_thread = _OneBlasThread()
"""Decorates preparing, fitting and comparing. `throughout` decorates each class of results."""
