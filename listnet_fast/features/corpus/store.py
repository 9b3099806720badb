"""Numbered sentence pairs in a temporary file, so that a corpus need not fit in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import numpy as np

from ..._support.arrays import offsets_of
from ...formats.streams import spool
from .ragged import Pairs, Ragged

_SHUFFLED_WORDS = 2 << 20  # how many are mixed in memory at a time


class Store:
    """Blocks of pairs, which any thread may read in any order until `closing` is closed."""

    def __init__(self, blocks: Iterable[Pairs], closing: ExitStack) -> None:
        self._pairs: list[int] = []  # by block
        sizes = []

        def packed() -> Iterator[bytes]:
            for block in blocks:
                source, target = block.source, block.target
                parts = (source.lengths, target.lengths, source.values, target.values)
                data = np.concatenate(parts, dtype=np.int32).tobytes()
                self._pairs.append(len(block))
                sizes.append(len(data))
                yield data

        self._file = spool("the corpus", packed(), closing).handle
        self._offsets = offsets_of(sizes)
        self.pairs = sum(self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, block: int) -> Pairs:
        count, (start, stop) = self._pairs[block], self._offsets[block : block + 2]
        data = np.frombuffer(os.pread(self._file.fileno(), stop - start, start), np.int32)
        source_bounds, target_bounds = offsets_of(data[:count]), offsets_of(data[count : 2 * count])
        source, target = np.split(data[2 * count :], source_bounds[-1:])
        return Pairs(Ragged(source, source_bounds), Ragged(target, target_bounds))

    def __iter__(self) -> Iterator[Pairs]:
        return (self[block] for block in range(len(self)))

    def shuffled(self, random: np.random.Generator) -> Iterator[Pairs]:
        """Every pair once, in a few large parts. Each mixes blocks from all over the corpus."""
        parts = min(int(self._offsets[-1]) // (4 * _SHUFFLED_WORDS) + 1, len(self))
        for blocks in np.array_split(random.permutation(len(self)), parts):
            pairs = Pairs.concatenate([self[block] for block in blocks])
            yield pairs.take(random.permutation(len(pairs)))
