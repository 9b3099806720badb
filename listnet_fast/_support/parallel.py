"""Threads over kernels that release the GIL. No thread outlives a call, so forking is safe."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from .cgroups import core_limits
from .options import Whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_THREAD = 8  # how far `stream` runs ahead of its consumer


def thread_count(asked: int | None) -> int:
    """The number asked for, or that of the cores which this process may use."""
    count: int | None = Whole(at_least=1).check("threads", asked)
    if count is not None:
        return count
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
