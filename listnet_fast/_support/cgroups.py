"""The limits that a container sets, from this process' control groups, version 1 or 2."""

from __future__ import annotations

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress


def _folders(controller: str, root: str) -> Iterator[str]:
    """Those of this process' groups, and of their parents."""
    entries = []
    with suppress(OSError), open(os.path.join(root, "proc/self/cgroup"), "rb") as file:
        entries = [os.fsdecode(line).rstrip("\n").split(":", 2) for line in file]
    for _, controllers, group in entries:
        if not controllers or controller in controllers.split(","):
            parts = group.rstrip("/").split("/")
            for depth in range(len(parts)):
                yield os.path.join(root, "sys/fs/cgroup", controllers, *parts[: depth + 1])


def _numbers(folder: str, *names: str) -> list[int]:
    """Those in these files; none if a file is absent or says "max"."""
    numbers: list[int] = []
    try:
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                numbers += map(int, file.read().split())
    except (OSError, ValueError):
        return []
    return numbers


def memory_limits(root: str = "/") -> Iterator[int]:
    for folder in _folders("memory", root):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            yield from _numbers(folder, name)


def allowed_memory() -> int:
    """The least of the machine's memory, the container's, and the process' resource limits."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *memory_limits()]
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(limit)
    return min(limits)


def core_limits(root: str = "/") -> Iterator[int]:
    """Each quota of processor time, as whole cores."""
    for folder in _folders("cpu", root):
        found = _numbers(folder, "cpu.max") or _numbers(
            folder, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if len(found) == 2 and min(found) > 0:
            yield math.ceil(found[0] / found[1])
