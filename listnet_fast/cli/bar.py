"""A progress bar that appears on a terminal once work is long."""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

_PATIENCE = 1.0  # seconds


class Bar:
    """A `Progress`; use it in a `with` block, which wipes it from the screen at the end."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
        self._lock = threading.Lock()
        self._stage, self._done = "", 0
        self._bar: tqdm[NoReturn] | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            if stage != self._stage or self._done >= total:
                self._wipe()
                self._stage, self._done = stage, 0
            self._done += done
            if self._bar is not None:
                self._bar.update(min(done, total - self._bar.n))
            elif time.monotonic() > self._due:
                from tqdm import tqdm

                look = "{l_bar}{bar}| {remaining} left"
                self._bar = tqdm(
                    desc=stage,
                    total=total,
                    initial=min(self._done, total),
                    leave=False,
                    bar_format=look,
                )

    def _wipe(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __enter__(self) -> Bar:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._due = float("inf")
            self._wipe()
