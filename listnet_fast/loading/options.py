"""The options of reading."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..formats.streams import Path

if TYPE_CHECKING:
    from distributed import Client


class MetricOptions(NamedTuple):
    """How hypotheses are measured."""

    metric: str | None = None  # bleu, or gain if there are targets
    tokenize: str | None = None  # by default what suits the metric and the script
    lowercase: bool = False
    subwords: str = "auto"  # undo, keep, or undo those that the references lack
    trust_refs: bool = False  # do not check whether the references are shifted


class Storage(NamedTuple):
    """Where the lists are kept; docs/scale.md explains each. None of it changes the result."""

    max_memory: int | str | None = None  # bytes, or text such as "300M"
    cache: Path | None = None  # a folder
    scheduler: str | Client | None = None  # Dask's
