"""Threads over kernels that release the GIL. No thread outlives a call, so forking is safe."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from queue import SimpleQueue
from typing import Generic, TypeVar

from .cgroups import core_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_THREAD = 8  # how far `stream` runs ahead of its consumer
_PREFETCHED = 4  # the same for `prefetched`


def thread_count(asked: int | None) -> int:
    """The number asked for, or that of the cores which this process may use."""
    from .options import Whole  # which imports NumPy, and the rest of this module is used before

    count: int | None = Whole(at_least=1).check("threads", asked)
    return count or usable_cores()


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *core_limits()])


def each(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Maps in order. If several items fail, the earliest one's error is raised."""
    results: dict[int, Result] = {}
    failures: dict[int, Exception] = {}
    waiting = list(reversed(range(len(items))))

    def work() -> None:
        while True:
            try:
                number = waiting.pop()
            except IndexError:
                return
            try:
                results[number] = function(items[number])
            except Exception as error:
                failures[number] = error
                waiting.clear()

    others = [
        threading.Thread(target=work, daemon=True) for _ in range(min(threads, len(items)) - 1)
    ]
    try:
        for thread in others:
            thread.start()
        work()
        for thread in others:
            thread.join()
    finally:
        waiting.clear()  # after Ctrl-C the others finish their item and stop
    if failures:
        raise failures[min(failures)]
    return [results[number] for number in range(len(items))]


def stream(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Iterator[Result]:
    """Like `each`, holding only a few results at a time."""
    step = _TASKS_PER_THREAD * threads
    for start in range(0, len(items), step):
        yield from each(function, items[start : start + step], threads)


class Background(Generic[Result]):
    """A call on a thread of its own. concurrent.futures would take longer to import."""

    def __init__(self, function: Callable[[], Result]) -> None:
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=[function], daemon=True)
        self._thread.start()

    def _run(self, function: Callable[[], Result]) -> None:
        try:
            self._result = function()
        except Exception as error:
            self._failure = error

    def result(self) -> Result:
        """Waits for the call, and returns or raises what it did."""
        self._thread.join()
        if self._failure:
            raise self._failure
        return self._result


def prefetched(chunks: Iterator[Item]) -> Generator[Item, None, None]:
    """The same chunks, which another thread makes a few ahead. Close it to end that thread."""
    made: SimpleQueue[Item | None] = SimpleQueue()
    wanted: SimpleQueue[bool] = SimpleQueue()

    def make() -> None:
        try:
            while wanted.get() and (chunk := next(chunks, None)) is not None:
                made.put(chunk)
        finally:
            made.put(None)

    for _ in range(_PREFETCHED):
        wanted.put(True)
    making = Background(make)
    try:
        for chunk in iter(made.get, None):
            yield chunk
            wanted.put(True)
    finally:
        wanted.put(False)
        making.result()
