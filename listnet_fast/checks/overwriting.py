"""Check 5: no input is overwritten, whichever option or redirection names it."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence
from itertools import product

from ..errors import InputError
from ..features.models.checkpoint_files import is_model_file
from ..features.models.paths import local_path
from ..formats.streams import Path
from ..lists.preprocessing import FeatureSpec

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def _identity(path: Path, descriptor: int) -> tuple[int, int] | None:
    """That of a regular file, however it is named. "-" stands for the descriptor."""
    try:
        status = os.fstat(descriptor) if path == "-" else os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _belongs_to(folder: str, output: Path) -> bool:
    """Whether a file is among those of the model in a folder, or would be once it is written."""
    path = "/dev/stdout" if output == "-" else output
    # The files of a folder may be links, as in the hub's cache.
    link = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    places = os.path.realpath(path), link
    return any(is_model_file(os.path.relpath(x, os.path.realpath(folder))) for x in places)


def check_outputs(
    outputs: Sequence[Path],
    inputs: Iterable[Path],
    override: str,
    features: Iterable[FeatureSpec] = (),
) -> None:
    """Refuses an output that is an input, or part of the model that one of the features has.

    `override` says how to write it nevertheless.
    """
    advice = f"write to another file, or {override}"
    models = list(filter(None, map(local_path, features)))
    for folder, output in product(filter(os.path.isdir, models), outputs):
        if _belongs_to(folder, output):
            name = "standard output" if output == "-" else output
            raise InputError(f"{name} would change the model in {folder}; {advice}")
    written = {_identity(path, _STANDARD_OUTPUT): path for path in outputs}
    for path in (*inputs, *models):
        identity = _identity(path, _STANDARD_INPUT)
        if identity is not None and identity in written:
            name = written[identity] if written[identity] != "-" else f"standard output, {path},"
            raise InputError(f"{name} is also an input; {advice}")
