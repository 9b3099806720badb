"""What a computed feature is."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, NamedTuple

from .._support.arrays import Codes, Doubles, Floats, Ints
from .._support.options import Options
from .._support.progress import Progress, quiet
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer
from ..errors import InputError
from ..formats.base import Source
from ..formats.batch import Batch
from ..formats.schema import ColumnGroup, Schema
from ..lists.preprocessing import FeatureSpec
from .models.options import Runtime


class Context(NamedTuple):
    """What a feature may know about the lists, beyond the batch at hand."""

    schema: Schema
    tokenizer: Tokenizer
    source_tokenizer: Tokenizer
    kinds: frozenset[str] = frozenset()  # of all the features that are computed
    progress: Progress = quiet  # for a feature that takes long over one batch
    # Told how many sparse features are about to be made, it refuses if they would not fit.
    reserve: Callable[[int], object] | None = None

    def source_words(self, batch: Batch) -> TextLists:
        assert batch.sources is not None
        return self.source_tokenizer.groups(batch.sources)


class SparseRows(NamedTuple):
    """Compressed rows whose indices are numbers in `Batch.names`."""

    entries: tuple[Ints, Codes, Floats]  # indptr, indices and values
    of_row: Ints  # which of them each row of the batch has


class Feature(ABC):
    """Computed from one list alone, in the same way for training and for rescoring.

    Making one loads whatever it needs, once for any number of lists. It reaches a worker of a
    cluster as its `spec`, and is made again there.
    """

    Options: ClassVar[type[Options]] = Options  # what `FeatureSpec.options` may hold
    thread_safe: ClassVar[bool] = True  # otherwise it computes one batch at a time
    width: int = 1  # its dense columns; 0 for a sparse feature

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        if unknown := spec.options.keys() - self.Options.declarations().keys():
            raise InputError(f'the feature {spec.kind} has no setting "{min(unknown)}"')
        self.options: Any = self.Options(**spec.options)
        # A feature may add to this what it finds when it loads, such as a file's checksum.
        self.spec = spec._replace(options=self.options.settings())
        self.runtime = runtime
        self.lock: AbstractContextManager[Any] = (
            nullcontext() if self.thread_safe else threading.Lock()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.spec, self.runtime)

    def needs(self, schema: Schema) -> set[str]:
        """What it reads besides the texts and the scores: "sources", "total", or nothing."""
        return set()

    def expansion(self, source: Source) -> Ints | int:
        """By list: how many times the usual memory it takes to compute this for a byte of input."""
        return 1

    def settle(self, sources: Sequence[Source]) -> None:  # noqa: B027
        """Adds to `spec` what only the tuning lists can decide, before any value is computed."""

    def check_tuning_set(self, source: Source) -> None:  # noqa: B027
        """Tells the user, with `errors.note`, what makes these lists unfit to tune on."""

    def columns(self, schema: Schema) -> tuple[ColumnGroup, ...]:
        return (ColumnGroup(self.spec.name, self.width),) if self.width else ()

    @abstractmethod
    def compute(self, batch: Batch, context: Context) -> Doubles | Ints | SparseRows | None:
        """The (rows, columns) of its dense values, or its sparse ones if it has any."""

    def totals(self, batch: Batch) -> Doubles:
        if batch.lines is not None and batch.lines.counts.no_total:
            raise InputError(f"{self.spec.name} uses the total, which some lines lack")
        return batch.dense[:, -1]
