"""A few lines of some lists, spread over the whole input. The checks look at nothing more."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._support.arrays import Doubles, Ints
from .._support.texts import Texts
from ..errors import InputError
from .base import Source
from .batch import Request

DEPTH = 16  # the lines that are taken from the start of a list that is looked into

_DEEP_LISTS = 64  # of which that many lines are taken
_MOST_LISTS = 2048  # of which the first and the last line are taken
_BYTES = 1 << 20  # for each of the two kinds, so that long lines mean fewer lists
_FEWEST_LISTS = 8


class Sample(NamedTuple):
    """Sampled list i is lines bounds[i] to bounds[i + 1] - 1. Its last is the list's last."""

    positions: Ints  # of the lists in the source
    deep: Ints  # which of the sampled lists have their first `DEPTH` lines, and not only one
    bounds: Ints
    texts: Texts  # by line
    dense: Doubles  # by line: the schema's columns, and the total if there is one
    sparse_names: Texts

    @property
    def first_texts(self) -> Texts:
        return self.texts.take(self.bounds[:-1])

    def deep_lines(self) -> tuple[Ints, np.ndarray]:
        """The (deep lists, DEPTH) of their first lines, and which of those are there."""
        lines = self.bounds[self.deep, None] + np.arange(DEPTH)
        last = self.bounds[self.deep + 1, None] - 1
        return np.minimum(lines, last), lines <= last

    def total_sign(self) -> int:
        """-1 if the order of the lists shows the total to be a cost, else 1."""
        totals = self.dense[self.deep_lines()[0], -1]
        rises, falls = totals[:, 1:] > totals[:, :-1], totals[:, 1:] < totals[:, :-1]
        return -1 if np.count_nonzero(rises) > 2 * np.count_nonzero(falls) else 1


def _spread(count: int, most: int) -> Ints:
    """At most `most` of so many positions, evenly spread from the first to the last."""
    return np.arange(min(count, most)) * (count - 1) // max(min(count, most) - 1, 1)


def take_sample(source: Source, broad: bool = False) -> Sample:
    """A `broad` sample has the first and the last line of many more lists."""
    affordable = _BYTES * int(source.line_bounds[-1]) // source.size  # lines
    deep_count = int(np.clip(affordable // DEPTH, _FEWEST_LISTS, _DEEP_LISTS))
    count = int(np.clip(affordable // 2, deep_count, _MOST_LISTS)) if broad else deep_count
    positions = _spread(len(source), count)
    deep = _spread(len(positions), deep_count)
    depths = np.ones(len(positions), np.int64)
    depths[deep] = DEPTH
    excerpt, lines = source.excerpt(positions, depths)
    excerpt = replace(
        excerpt,
        given=None if source.given is None else source.given[lines],
        work_bounds=None,
        targets=None,
        references=None,
        source_sentences=None,
    )
    request = Request(total=source.has_total)
    try:
        batches = list(excerpt.batches(request))
    except InputError:
        for _ in source.batches(request):  # finds the earliest fault, and knows its line
            pass
        raise
    return Sample(
        positions,
        deep,
        excerpt.line_bounds,
        Texts.concatenate([b.texts.texts.take(b.text_of[b.row_of]) for b in batches]),
        np.concatenate([batch.dense[batch.row_of] for batch in batches]),
        batches[-1].names.texts(),
    )
