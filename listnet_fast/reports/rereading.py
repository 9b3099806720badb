"""Lets input be read more than once, though it comes from a pipe."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext

from ..formats.input import Input, as_paths
from ..formats.streams import Path


def kept(path: Path, closing: ExitStack) -> Path:
    """The path of a file, or that of a pipe's copy, which lasts until `closing` is closed."""
    if path != "-" and (os.path.isfile(path) or os.path.isdir(path)):
        return path
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe:
        name = "standard-input" if path == "-" else os.path.basename(path)
        copy = os.path.join(closing.enter_context(tempfile.TemporaryDirectory()), name)
        with open(copy, "wb") as file:
            shutil.copyfileobj(pipe, file)
    return copy


def rereadable(files: Input, closing: ExitStack) -> Input:
    """With every path `kept`."""
    if isinstance(files.systems, Mapping):
        files = files._replace(
            systems={name: kept(x, closing) for name, x in files.systems.items()}
        )
    elif files.systems:
        files = files._replace(systems=[kept(path, closing) for path in files.nbest_paths])
    elif not files.in_memory:
        files = files._replace(nbest=[kept(path, closing) for path in files.nbest_paths])
    return files._replace(
        refs=[kept(path, closing) for path in as_paths(files.refs)],
        src=files.src and kept(files.src, closing),
        targets=files.targets and kept(files.targets, closing),
        features={name: kept(path, closing) for name, path in files.features.items()},
    )


def can_be_read_again(files: Input) -> bool:
    return all(map(os.path.isfile, files.paths))
