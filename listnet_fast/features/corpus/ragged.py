"""Sentences as rows of word numbers, and pairs of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..._support.arrays import Codes, Doubles, Ints, offsets_of, ranges

# The numbers that come before those of a vocabulary's words.
NO_WORD = 0  # what lies before a sentence or after it, and the partner of a word that has none
UNKNOWN = 1
COPIED = 2  # unknown, but the other side of the pair has the same word
RESERVED = 3

FORWARD, BACKWARD = DIRECTIONS = ("forward", "backward")

_BLOCK_CELLS = 1 << 18


class Ragged:
    """Row i is values[bounds[i]:bounds[i + 1]]. Most rows are sentences, and the values words."""

    __slots__ = ("bounds", "values")

    def __init__(self, values: Codes, bounds: Ints) -> None:
        self.values = values
        self.bounds = bounds

    @classmethod
    def of_table(cls, table: Codes) -> Ragged:
        return cls(table.ravel(), np.arange(len(table) + 1) * table.shape[1])

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Ragged:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return self.bounds[1:] - self.bounds[:-1]

    def owners(self) -> Ints:
        """Each value's row."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def positions(self) -> Ints:
        """Each value's place in its row."""
        return np.arange(len(self.values)) - np.repeat(self.bounds[:-1], self.lengths)

    def keys(self) -> Ints:
        """Each value together with its row, as one number."""
        return key_of(self.owners(), self.values)

    @classmethod
    def of_keys(cls, keys: Ints, rows: int) -> Ragged:
        """The inverse of `keys`, for keys in the order of their rows."""
        owners, values = parts_of(keys)
        return cls(values, offsets_of(np.bincount(owners, minlength=rows)))

    def take(self, rows: Ints) -> Ragged:
        starts, stops = self.bounds[rows], self.bounds[rows + 1]
        return Ragged(self.values[ranges(starts, stops)], offsets_of(stops - starts))

    def runs(self) -> tuple[Ragged, Ints]:
        """The rows that differ from the one before, and which of those each row equals."""
        lengths, owners = self.lengths, self.owners()
        is_new = np.diff(lengths, prepend=-1) != 0
        above = np.maximum(np.arange(len(owners)) - lengths[owners], 0)
        is_new[owners[self.values != self.values[above]]] = True
        return self.take(np.flatnonzero(is_new)), np.cumsum(is_new) - 1

    def sums(self, numbers: Doubles) -> Doubles:
        """The sum for each row of `numbers`, which has one for each value."""
        return np.bincount(self.owners(), numbers, len(self)).astype(np.float64)

    def with_ends(self) -> Ragged:
        """Each sentence followed by NO_WORD."""
        values = np.insert(self.values, self.bounds[1:], NO_WORD)
        return Ragged(values, self.bounds + np.arange(len(self.bounds)))

    def as_given(self) -> Ragged:
        """Without COPIED, which would give away a word of the side that is to be predicted."""
        return Ragged(np.where(self.values == COPIED, np.int32(UNKNOWN), self.values), self.bounds)

    def windows(self, rows: Ints, positions: Ints, offsets: Sequence[int]) -> Codes:
        """The words at these offsets from a position in each of `rows`; NO_WORD outside it."""
        starts = self.bounds[rows, None]
        places = starts + positions[:, None] + np.array(offsets, np.int64)
        outside = (places < starts) | (places >= self.bounds[rows + 1, None])
        places[outside] = len(self.values)
        words: Codes = np.append(self.values, np.int32(NO_WORD))[places]
        return words

    def neighbours(self, offsets: Sequence[int]) -> Codes:
        """The words at these offsets from every word."""
        return self.windows(self.owners(), self.positions(), offsets)


class Pairs:
    """Sentences and their translations, row by row."""

    __slots__ = ("source", "target")

    def __init__(self, source: Ragged, target: Ragged) -> None:
        self.source = source
        self.target = target

    @classmethod
    def concatenate(cls, parts: Sequence[Pairs]) -> Pairs:
        return cls(
            Ragged.concatenate([part.source for part in parts]),
            Ragged.concatenate([part.target for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.source)

    def sides(self, direction: str) -> tuple[Ragged, Ragged]:
        """The given side and the predicted one."""
        return (self.source, self.target) if direction == FORWARD else (self.target, self.source)

    def take(self, rows: Ints) -> Pairs:
        return Pairs(self.source.take(rows), self.target.take(rows))

    def blocks(self) -> Iterator[Pairs]:
        return map(self.take, block_rows(self.source.lengths, self.target.lengths))


def block_rows(source_lengths: Ints, target_lengths: Ints) -> Iterator[Ints]:
    """Runs of pairs that are small enough to work on at once, by their number of word pairs."""
    starts = offsets_of((source_lengths + 1) * (target_lengths + 1))[:-1]
    firsts = np.flatnonzero(np.diff(starts // _BLOCK_CELLS, prepend=-1)).tolist()
    return (np.arange(start, stop) for start, stop in pairwise([*firsts, len(starts)]))


def key_of(first: Ints | Codes, second: Ints | Codes) -> Ints:
    """Two numbers from 0 to 2^31 - 1 as one. Such keys sort by the first, then by the second."""
    return first.astype(np.int64) << 32 | second


def parts_of(keys: Ints) -> tuple[Codes, Codes]:
    """The inverse of `key_of`."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
