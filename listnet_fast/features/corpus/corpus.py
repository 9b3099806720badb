"""From the two files of a corpus to numbered pairs for training, and some that are held out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._kernels.names import Names
from ..._kernels.numbering import text_hashes
from ..._kernels.words import count_words
from ..._support.arrays import Codes, Flags, Ints, distinct, first_copies
from ..._support.progress import Progress
from ..._support.texts import Texts
from ...errors import InputError, counted
from ...formats.streams import Path, name_of
from .lines import paired_lines
from .options import TrainingOptions
from .ragged import NO_WORD, RESERVED, UNKNOWN, Pairs
from .splitting import Splitter, numbered
from .store import Store
from .vocabulary import Vocabularies, Vocabulary, renumbered

LONGEST = 1000  # words in a sentence; aligning takes time in proportion to the square
_HELD_OUT_EVERY = 25
_MOST_HELD_OUT = 3000
_STAGE_LINES = 1_000_000  # progress is shown in such stages, since a file's length is not known


class LeftOut(NamedTuple):
    """How many pairs were not used, and why."""

    blank: int
    long: int
    repeated: int

    def __str__(self) -> str:
        causes = ("with a blank side", f"with over {LONGEST:,} words on a side", "repeated")
        return ", ".join(f"{n:,} {cause}" for n, cause in zip(self, causes, strict=True) if n)


class Corpus(NamedTuple):
    training: Store
    held_out: Pairs
    vocabularies: Vocabularies
    splitters: tuple[Splitter, Splitter]
    source_hashes: Ints  # of the distinct source sentences, sorted
    left_out: LeftOut

    @property
    def words(self) -> int:
        """The mean of the two sides' numbers of words."""
        return sum(int(side.counts[UNKNOWN:].sum()) for side in self.vocabularies) // 2


def read_corpus(
    src: Path, tgt: Path, options: TrainingOptions, closing: ExitStack, progress: Progress
) -> Corpus:
    """Reads each file once. The training pairs stay on disk until `closing` is closed."""
    lines = paired_lines(src, tgt, options.encoding)
    first = next(lines)
    splitters = (
        Splitter.suiting(first[0], options.tokenize_source, options.lowercase, options.subwords),
        Splitter.suiting(first[1], options.tokenize, options.lowercase, options.subwords),
    )
    reading = _Reading(splitters, progress)
    with ExitStack() as scratch:
        everything = Store((reading.add(*texts) for texts in chain([first], lines)), scratch)
        is_new = reading.first_copies()
        usable = int(is_new.sum())
        left_out = LeftOut(reading.blank, reading.long, len(is_new) - usable)
        if usable < _HELD_OUT_EVERY:
            raise InputError(
                f"{name_of(src)} and {name_of(tgt)} have {counted(usable, 'usable pair')}"
                + (f" (left out: {left_out})" if any(left_out) else "")
                + f"; at least {_HELD_OUT_EVERY} are needed, one sentence on each line"
            )
        names, is_held_out = reading.names.texts(), _held_out(is_new)
        is_training = is_new & ~is_held_out
        known = _commonest(_chosen(everything, is_training), len(names), options.vocabulary)
        numbers = [_numbers(words, len(names)) for words in known]

        def encoded(chosen: Flags) -> Iterator[Pairs]:
            for pairs in _chosen(everything, chosen):
                progress("numbering the words", len(pairs), usable)
                yield from renumbered(pairs, *numbers).blocks()

        held_out = Pairs.concatenate(list(encoded(is_held_out)))
        training = Store(encoded(is_training), closing)
    counts = _word_counts(training, RESERVED + max(map(len, known)))
    counts[:, NO_WORD] = training.pairs
    vocabularies = Vocabularies._make(
        Vocabulary(names.take(words), side[: RESERVED + len(words)])
        for words, side in zip(known, counts, strict=True)
    )
    return Corpus(training, held_out, vocabularies, splitters, reading.source_hashes(), left_out)


class _Reading:
    """Numbers every word of both sides in one table, and keeps a hash of each sentence."""

    def __init__(self, splitters: tuple[Splitter, Splitter], progress: Progress) -> None:
        self.names = Names()
        self.blank = self.long = 0
        self._splitters, self._progress, self._lines = splitters, progress, 0
        self._source_hashes, self._pair_hashes = bytearray(), bytearray()  # they grow in place

    def add(self, sources: Texts, targets: Texts) -> Pairs:
        """The pairs that are neither blank nor too long."""
        first = self._lines // _STAGE_LINES * _STAGE_LINES
        self._progress(f"reading from line {first + 1:,}", len(sources), _STAGE_LINES)
        self._lines += len(sources)
        sources, targets = self._splitters[0](sources), self._splitters[1](targets)
        lengths = np.array([count_words(sources), count_words(targets)])
        is_blank = lengths.min(axis=0) == 0
        is_long = (lengths.max(axis=0) > LONGEST) & ~is_blank
        self.blank += int(is_blank.sum())
        self.long += int(is_long.sum())
        kept = np.flatnonzero(~is_blank & ~is_long)
        sources, targets = sources.take(kept), targets.take(kept)
        source_hashes = text_hashes(sources)
        self._source_hashes += source_hashes.tobytes()
        # The factor tells a pair from the one with its sides swapped.
        self._pair_hashes += (3 * source_hashes + text_hashes(targets)).tobytes()
        return Pairs(numbered(sources, self.names), numbered(targets, self.names))

    def first_copies(self) -> Flags:
        """Which pairs repeat no earlier one."""
        return first_copies(np.frombuffer(self._pair_hashes, np.int64))

    def source_hashes(self) -> Ints:
        return distinct(np.frombuffer(self._source_hashes, np.int64))


def _chosen(store: Store, chosen: Flags) -> Iterator[Pairs]:
    start = 0
    for block in store:
        yield block.take(np.flatnonzero(chosen[start : start + len(block)]))
        start += len(block)


def _held_out(usable: Flags) -> Flags:
    rows = np.flatnonzero(usable)
    step = max(_HELD_OUT_EVERY, len(rows) // _MOST_HELD_OUT + 1)
    is_held_out = np.zeros(len(usable), np.bool_)
    is_held_out[rows[step - 1 :: step]] = True
    return is_held_out


def _word_counts(blocks: Iterable[Pairs], words: int) -> Ints:
    """A row for each side."""
    counts = np.zeros((2, words), np.int64)
    for block in blocks:
        np.add.at(counts[0], block.source.values, 1)
        np.add.at(counts[1], block.target.values, 1)
    return counts


def _commonest(blocks: Iterable[Pairs], words: int, most: int) -> list[Ints]:
    """For each side, at most so many words, commonest first. Those seen once are not among them."""
    counts = _word_counts(blocks, words)
    return [np.argsort(-side, kind="stable")[: min(most, (side > 1).sum())] for side in counts]


def _numbers(known: Ints, words: int) -> Codes:
    """Each word's number in the vocabulary of the `known` ones."""
    numbers = np.full(words, UNKNOWN, np.int32)
    numbers[known] = RESERVED + np.arange(len(known))
    return numbers
