"""Check 5: no input is overwritten, whichever option or redirection names it."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence

from ..errors import InputError
from ..formats.streams import Path

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def _identity(path: Path, descriptor: int) -> tuple[int, int] | None:
    """That of a regular file, however it is named. "-" stands for the descriptor."""
    try:
        status = os.fstat(descriptor) if path == "-" else os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path], override: str) -> None:
    """Refuses an output that is one of the inputs; `override` says how to write it nevertheless."""
    written = {_identity(path, _STANDARD_OUTPUT): path for path in outputs}
    for path in inputs:
        identity = _identity(path, _STANDARD_INPUT)
        if identity is not None and identity in written:
            name = written[identity] if written[identity] != "-" else f"standard output, {path},"
            raise InputError(f"{name} is also an input; write to another file, or {override}")
