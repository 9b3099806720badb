"""Which file of the cache belongs to a run, and whether it is still true to the input."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from .. import __version__
from .._kernels.words import TOKENIZERS
from ..errors import InputError
from ..executors.budget import Budget
from ..formats.input import Input, paths_of
from ..formats.streams import replacing
from ..lists.container import Lists
from . import cache_file
from .fingerprints import fingerprint, let_age
from .options import MetricOptions, Storage

_DRAFT = ".listnet-fast-cache"  # how the names of unfinished files begin


def cached(
    read: Callable[[], Lists],
    sets: Sequence[Input],
    scoring: MetricOptions,
    options: object,
    storage: Storage,
    threads: int,
) -> Lists:
    """The lists from the cache, or else from `read`. `options` are all else that shapes them."""
    assert storage.cache is not None
    paths = paths_of(*sets)
    request = [sets, list(map(os.path.realpath, paths)), scoring.settings(), options]
    key = hashlib.sha256(json.dumps(request, default=_plain).encode()).hexdigest()[:32]
    path = os.path.join(storage.cache, f"{key}.lists")

    def origin() -> list[object]:
        return [key, *_versions(scoring), *map(fingerprint, paths)]

    found = cache_file.read(path, origin(), Budget.of(storage.max_memory), threads)
    if found is not None:
        return found
    let_age(paths)
    before = origin()
    with _writing_in(os.fspath(storage.cache)), replacing(path, _DRAFT) as file:
        lists = read()
        if origin() != before:
            raise InputError("an input file changed while it was read; run again")
        cache_file.write(file.fileno(), before, lists)
    return lists


def _plain(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else repr(value)


def _versions(scoring: MetricOptions) -> list[str]:
    """Those of the code that makes the numbers."""
    if scoring.tokenize in (None, *TOKENIZERS):
        return [__version__]
    from importlib.metadata import version

    return [__version__, version("sacrebleu")]


@contextmanager
def _writing_in(folder: str) -> Iterator[None]:
    """Writers share a lock on the folder. One that is alone removes the drafts of killed runs."""
    os.makedirs(folder, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for name in os.listdir(folder):
                if name.startswith(f"{_DRAFT}-") and name.endswith(".part"):
                    os.unlink(os.path.join(folder, name))
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)
