"""What every way of keeping shards offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from .._support.arrays import Doubles
from ..lists.shard import Shard

if TYPE_CHECKING:
    from .budget import Budget

Result = TypeVar("Result")
Kernel = TypeVar("Kernel")


class Shards(ABC):
    compiled = True  # False in the NumPy reference, which has twins of only some kernels
    budget: Budget | None = None  # what is left in this process beside the shards

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def map(self, function: Callable[..., Result], *args: Any) -> Iterator[Result]:
        """function(shard, *args) for each shard, in order."""

    @abstractmethod
    def apply_each(self, function: Callable[..., Shard], args: Sequence[tuple[Any, ...]]) -> Shards:
        """The shards function(shard, *args[i]); these shards stay as they are."""

    @abstractmethod
    def merged(self, beside: int = 0) -> Shard:
        """All lists as one shard in this process, if there is room for it and `beside` bytes."""

    def reserve(self, size: int, purpose: str, advice: str = "") -> None:
        """Refuses work that would need so many bytes more than the budget has left."""
        if self.budget is not None:
            self.budget.spending(size, purpose, advice)

    def _reserve_for_merging(self, size: int) -> None:
        self.reserve(
            size,
            "this method needs all lists in memory at once, which",
            "use the default method or xbleu, which stream from disk, or ",
        )

    def apply(self, function: Callable[..., Shard], *args: Any) -> Shards:
        return self.apply_each(function, [args] * len(self))

    def sum(self, function: Callable[..., Doubles], *args: Any) -> Doubles:
        """The sum of `map`. The function returns a new array each time."""
        results = self.map(function, *args)
        total = next(results).astype("float64", copy=False)  # an empty bincount has whole numbers
        for result in results:
            total += result
        return total

    def abreast(self, tasks: int) -> tuple[int, Shards]:
        """How many of these tasks, each with passes of its own, should run at once; and the shards
        for them, with a share of the threads. Short passes keep the cores busier that way."""
        return 1, self

    def implementation(self, kernel: Kernel) -> Kernel:
        """What to run in a compiled kernel's place: itself, except in the NumPy reference."""
        return kernel
