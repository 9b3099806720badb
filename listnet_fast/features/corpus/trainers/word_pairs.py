"""The word pairs that the aligner can learn: those that occur together, up to a limit."""

from __future__ import annotations

import numpy as np

from ...._kernels import word_alignment
from ...._kernels.numbering import Numbering
from ...._support.arrays import Ints
from ...._support.progress import Progress
from ..ragged import NO_WORD, parts_of
from ..store import Store

MOST_PAIRS = 7_000_000  # with a block's worth more, their table still has 2^24 slots


def word_pairs_of(blocks: Store, progress: Progress) -> Numbering:
    """Whenever there are too many, the half whose words are least associated is forgotten."""
    pairs = Numbering()
    counts = np.zeros(1, np.int64)  # by number
    for block in blocks:
        numbers = word_alignment.cells(pairs, block.source, block.target, add=True)
        if len(pairs) >= len(counts):
            counts = np.pad(counts, (0, 3 * len(pairs) // 2 + 1 - len(counts)))
        np.add.at(counts, numbers, 1)
        if len(pairs) > MOST_PAIRS:
            # The old table goes first, to leave its memory to the arrays that choose.
            keys, counts, pairs = pairs.keys(), counts[1 : len(pairs) + 1], Numbering()
            kept = _most_associated(keys, counts, MOST_PAIRS // 2)
            counts = np.append(0, counts[kept])
            pairs.add(keys[kept])
        progress("pairing the words", len(block), blocks.pairs)
    return pairs


def _most_associated(keys: Ints, counts: Ints, most: int) -> Ints:
    """The places of the pairs with the highest count(f, e) / min(count(f), count(e)).

    A pair that is rare beside both its words is an unlikely translation in both directions.
    """
    sources, targets = parts_of(keys)
    # A word meets the null word once each time it occurs.
    source_counts, target_counts = np.ones(sources.max() + 1), np.ones(targets.max() + 1)
    source_counts[sources[targets == NO_WORD]] = counts[targets == NO_WORD]
    target_counts[targets[sources == NO_WORD]] = counts[sources == NO_WORD]
    association = counts / np.minimum(source_counts[sources], target_counts[targets])
    association[(sources == NO_WORD) | (targets == NO_WORD)] = np.inf
    least = np.partition(association, -most)[-most]
    is_kept = association > least
    is_kept[np.flatnonzero(association == least)[: most - is_kept.sum()]] = True
    return np.flatnonzero(is_kept)
