"""What tells whether an input file has changed, without reading all of it."""

from __future__ import annotations

import os
import stat
import time
import zlib
from collections.abc import Sequence

from ..errors import InputError
from ..formats.streams import Path, name_of

_SAMPLES, _SAMPLE_BYTES = 16, 1 << 16
_TICK, _COARSE_TICK = 0.02, 2.0  # seconds: the steps of time stamps with and without a fraction


def fingerprint(path: Path) -> list[int]:
    """The size, the inode, both time stamps, and a checksum of a megabyte, evenly spread.

    An edit can keep the size and restore the time of modification, but not the time of change.
    """
    if path == "-" or not stat.S_ISREG(os.stat(path).st_mode):
        raise InputError(
            f"{name_of(path)}: --cache cannot tell whether a pipe has changed; give the file "
            "itself, compressed or not, or leave out --cache"
        )
    with open(path, "rb", buffering=0) as file:
        status, checksum = os.fstat(file.fileno()), 0
        for offset in range(0, status.st_size, max(_SAMPLE_BYTES, status.st_size // _SAMPLES)):
            checksum = zlib.crc32(os.pread(file.fileno(), _SAMPLE_BYTES, offset), checksum)
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, checksum]


def let_age(paths: Sequence[Path]) -> None:
    """Waits until a further edit of a file just written would get another time stamp."""
    for path in paths:
        changed = os.stat(path).st_ctime_ns
        tick = _TICK if changed % 10_000_000 else _COARSE_TICK
        age = time.time() - changed / 1e9
        if abs(age) < tick:
            time.sleep(tick - age)
