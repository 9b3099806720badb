"""How a model's file or folder is known again."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence

from ...errors import InputError
from .run import Run

_CHUNK = 1 << 20


def check_regular(path: str) -> None:
    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise InputError(f"{path} is no regular file, so a model could not find it again")
    if not os.path.exists(path):
        raise InputError(f"{path}: there is no such file")


def file_checksum(path: str, run: Run) -> str:
    """SHA-256, as `sha256sum` prints it. A run reads the file again only if it has been touched."""

    def compute() -> str:
        digest = hashlib.sha256()
        with open(path, "rb") as file:
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
        return digest.hexdigest()

    status = os.stat(path)
    return run.once((path, status.st_size, status.st_ctime_ns), compute)


def folder_checksum(folder: str, names: Sequence[str], run: Run) -> str:
    """That of what `sha256sum` prints for these files of the folder."""
    lines = [f"{file_checksum(os.path.join(folder, name), run)}  {name}\n" for name in names]
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def missing(path: str, label: str) -> InputError:
    return InputError(
        f"{path} is missing, and the feature {label} needs it; "
        "a model file finds it by a path from its own folder"
    )


def changed(path: str, label: str) -> InputError:
    return InputError(
        f"{path} has changed since the weight of {label} was trained; restore it or train again"
    )
