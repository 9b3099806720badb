"""Unpacks and indexes n-best files while other work goes on.

A command spends its first tenths of a second on imports. It therefore starts on its files before
those, on other cores, and nothing here may import NumPy.
"""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module

from .._kernels import parsing
from .._support.parallel import Background, each
from .streams import InputFile, Path, Scan, are_regular, is_compressed, open_input

SCAN_BYTES = 8 << 20  # that are indexed in one call

# The style of line that a file's start suggests. A wrong guess costs only the time of the scan.
_STYLES = {"bars": rb"\d+ \|\|\| .*\|\|\|", "json": rb'\{ ?"id"'}


class _Scanner:
    """Indexes a file from its start, until that fails or is called off."""

    def __init__(self) -> None:
        self.scans: list[Scan] = []
        self._failed = False

    @property
    def done(self) -> int:
        return self.scans[-1].last if self.scans else 0

    def advance(self, file: int, end: int) -> bool:
        """Scans further if there is enough to scan. No line is cut short at `end`."""
        if self._failed or end - self.done < SCAN_BYTES // 2:
            return False
        style = self.scans[0].style if self.scans else _style_of(file)
        last = min(self.done + SCAN_BYTES, end)
        try:
            if style:
                self.scans.append(Scan(style, last, *parsing.scan(file, self.done, last, style)))
        except parsing.Fault:  # whoever indexes the rest meets it too, and knows the format
            style = None
        self._failed = not style
        return not self._failed


def _style_of(file: int) -> str | None:
    start = os.pread(file, 1 << 16, 0)
    return next((style for style, pattern in _STYLES.items() if re.match(pattern, start)), None)


class _Opening:
    """Regular files that are being opened side by side."""

    def __init__(self, paths: Sequence[Path], encoding: str, threads: int) -> None:
        self._paths, self._encoding, self._threads = paths, encoding, threads
        self.closing, self.wanted = ExitStack(), threading.Event()

    def open_all(self) -> list[InputFile]:
        return each(self._open, self._paths, self._threads)

    def _open(self, path: Path) -> InputFile:
        scanner = _Scanner()
        file = open_input(path, self._encoding, self.closing, scanner.advance)
        while not self.wanted.is_set() and scanner.advance(file.handle.fileno(), file.size):
            pass  # once the file is wanted, all cores share the rest
        return file._replace(scans=scanner.scans)


_started: dict[tuple[Path, ...], tuple[_Opening, Background[list[InputFile]]]] = {}


def start(paths: Sequence[str], encoding: str, threads: int) -> None:
    """Begins to open files that `open_inputs` will be asked for, on up to `threads` cores."""
    if threads > 1 and are_regular(paths):
        if any(map(is_compressed, paths)):
            import_module("xopen")  # another thread would have to take turns with our imports
        opening = _Opening(paths, encoding, threads)
        _started[(encoding, *paths)] = opening, Background(opening.open_all)


def open_inputs(
    paths: Sequence[Path], encoding: str, closing: ExitStack, threads: int
) -> list[InputFile]:
    """Opens n-best files for reading at any position, until `closing` is closed."""
    if threads == 1 or not are_regular(paths):
        return [open_input(path, encoding, closing) for path in paths]
    opening, running = _started.pop((encoding, *paths), (_Opening(paths, encoding, threads), None))
    closing.push(opening.closing)
    opening.wanted.set()
    return running.result() if running else opening.open_all()
