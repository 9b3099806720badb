"""What the features of one command or call share: loaded models and computed values."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

Loaded = TypeVar("Loaded")


class Run:
    """With `rereads` the same lists come several times, so values are kept even without a cache."""

    def __init__(self, rereads: bool = False) -> None:
        self.rereads = rereads
        self.lock = threading.RLock()  # held while a model loads or scores: it uses every core
        self._name = os.urandom(8)
        self._loaded: dict[Hashable, Any] = {}

    def once(self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """What `load` gave when this run first asked for `key`."""
        with self.lock:
            if key not in self._loaded:
                self._loaded[key] = load()
            loaded: Loaded = self._loaded[key]
            return loaded

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker of a cluster loads its own models, and keeps them if more tasks will follow."""
        return (_latest_run, (self._name,)) if self.rereads else (Run, ())


@lru_cache(maxsize=1)
def _latest_run(name: bytes) -> Run:
    return Run(rereads=True)
