"""Shows that long work goes on: as a bar on a terminal, and as occasional lines in a log."""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

_PATIENCE, _REFRESH = 1.0, 0.2  # seconds, on a terminal
_FIRST_LINE, _LONGEST_SILENCE = 5.0, 60.0  # in a log, where each wait is twice the last


class Bar:
    """A `Progress`; use it in a `with` block, which wipes it from the screen at the end.

    A thread of its own does the showing, so a step that reports nothing still shows its time.
    """

    def __init__(self) -> None:
        self._lock, self._finished = threading.Lock(), threading.Event()
        self._stage, self._done, self._total = "opening the input", 0, 0
        self._rounds = 0  # how often a stage has begun
        self._started = time.monotonic()
        self._thread = threading.Thread(
            target=self._draw if sys.stderr.isatty() else self._log, daemon=True
        )

    def __call__(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            if stage != self._stage or self._done >= self._total:
                self._stage, self._done, self._rounds = stage, 0, self._rounds + 1
            self._done, self._total = min(self._done + done, total), total

    def _state(self) -> tuple[str, int, int]:
        """Once a stage is complete, some step follows that does not report."""
        with self._lock:
            if self._total and self._done == self._total:
                return "working", 0, 0
            return self._stage, self._done, self._total

    def _log(self) -> None:
        wait = _FIRST_LINE
        while not self._finished.wait(wait):
            stage, done, total = self._state()
            share = f" {100 * done // total}%" if total else ""
            elapsed = time.monotonic() - self._started
            print(f"{stage}{share}, after {elapsed:.0f} s", file=sys.stderr, flush=True)
            wait = min(2 * wait, _LONGEST_SILENCE)

    def _draw(self) -> None:
        if self._finished.wait(_PATIENCE):
            return
        from tqdm import tqdm

        bar: tqdm[NoReturn] = tqdm(leave=False, bar_format="{desc}")
        shown = None
        while True:
            stage, done, total = self._state()
            if shown != (stage, self._rounds):
                shown, bar.desc = (stage, self._rounds), stage
                bar.bar_format = "{l_bar}{bar}| {remaining} left" if total else "{desc}: {elapsed}"
                bar.total, bar.initial, bar.start_t = total or None, done, time.time()
            bar.n = done
            bar.refresh()
            if self._finished.wait(_REFRESH):
                return bar.close()

    def __enter__(self) -> Bar:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._thread.join()
