"""What every kind of neural scorer has: a network, its tokeniser, and padded batches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from ...._support.arrays import Doubles
from ....errors import InputError, OptionError
from ..options import PLACE, NeuralOptions
from .network import Network

Item = TypeVar("Item")


class TextScorer(ABC):
    """Make it and call it inside `network.running`."""

    uses_source: bool

    def __init__(self, network: Network, tokenizer: Any, batch_tokens: int) -> None:
        self.network, self.tokenizer, self.batch_tokens = network, tokenizer, batch_tokens
        self.takes_padding = True

    def scores(self, texts: list[str], source: str) -> Doubles:
        """The value of each hypothesis of one list."""
        values: Doubles = self._scores(texts, source).cpu().double().numpy()
        if np.isnan(values).any():
            advice = "; try another --precision" if self.network.precision == "float16" else ""
            raise InputError(f'"{self.network.name}" gives values that are no numbers{advice}')
        return values

    @abstractmethod
    def _scores(self, texts: list[str], source: str) -> Any:
        """The same as a tensor."""

    def prefers_lower_case(self, texts: list[str]) -> bool:
        """Whether it has fewer unknown tokens that way or, failing that, fewer tokens."""

        def misfit(texts: list[str]) -> tuple[int, int]:
            rows = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
            return sum(row.count(self.tokenizer.unk_token_id) for row in rows), sum(map(len, rows))

        return misfit([text.lower() for text in texts]) < misfit(texts)

    def check_padding(self, run: Callable[[list[Item]], Any], short: Item, long: Item) -> None:
        """Finds out whether an item gets the same result beside a longer one as alone."""
        alone = torch.cat([run([short]), run([long])])
        self.takes_padding = succeeds(
            lambda: self.network.agree(run([short, long]).flatten(), alone.flatten())
        )

    def in_batches(
        self, run: Callable[[list[Item]], Any], items: Sequence[Item], sizes: Sequence[int]
    ) -> Any:
        """run(batch) for batches of items of like size, with its rows in the items' order."""
        batches = list(_by_length(sizes, self.batch_tokens if self.takes_padding else 1))
        results = torch.cat([run([items[i] for i in batch]) for batch in batches])
        return results[self.network.tensor(np.concatenate(batches).argsort())]


class Prompt:
    """What a model is given and what it scores. Forward that is the source and the hypothesis."""

    def __init__(self, options: NeuralOptions, usual: str) -> None:
        self._template = usual if options.prompt is None else options.prompt
        self._backward, self.uses_source = options.backward, PLACE in self._template
        if options.backward and not self.uses_source:
            raise OptionError(f"--backward needs a --prompt with {PLACE} for the hypothesis")
        self.is_empty = not self._template

    def pairs(self, texts: list[str], source: str) -> tuple[list[str], list[str]]:
        sources = [source] * len(texts)
        given, scored = (texts, sources) if self._backward else (sources, texts)
        return [self._template.replace(PLACE, text) for text in given], scored


def succeeds(check: Callable[[], bool]) -> bool:
    """Whether a model passes a check of what it can take. One that cannot may fail in any way."""
    try:
        return check()
    except (MemoryError, torch.cuda.OutOfMemoryError):
        raise
    except Exception:
        return False


def _by_length(sizes: Sequence[int], batch_tokens: int) -> Iterator[list[int]]:
    """Longest first, so that a batch too large for memory fails at once."""
    order, start = sorted(range(len(sizes)), key=lambda i: -sizes[i]), 0
    while start < len(order):
        count = max(1, batch_tokens // sizes[order[start]])
        yield order[start : start + count]
        start += count
