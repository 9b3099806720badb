"""Keeps output aligned with the source sentences, though some ids may have no list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from .._support.arrays import Bytes, Ints
from .._support.texts import Texts
from ..checks.unused import listed
from ..errors import counted, note
from ..formats.base import Source

MAX_MISSING_IDS = 1_000_000

Item = TypeVar("Item")


def missing_ids(source: Source) -> Ints:
    """How many ids are missing before each list and, last, after all of them."""
    ids, first_id = source.ids, source.first_id
    if source.keys is not None or source.format.writes_records:
        return np.zeros(len(source) + 1, np.int64)
    if first_id is None and ids[0] == 1:
        raise source.error(
            0,
            "the ids start at 1: give --first-id 1 if they count from 1, "
            "or --first-id 0 if sentence 0 is missing",
        )
    lines = ids - (first_id or 0)
    if lines[0] < 0:
        raise source.error(0, f"id {ids[0]} is below --first-id {first_id}")
    too_far = lines - np.arange(len(lines)) > MAX_MISSING_IDS
    if too_far.any():
        position = int(too_far.argmax())
        raise source.error(
            position,
            f"the gaps before id {ids[position]} are past the limit of {MAX_MISSING_IDS:,} missing "
            "ids; renumber the lists or give --first-id",
        )
    gaps: Ints = np.diff(lines, prepend=-1, append=max(source.sentences, lines[-1] + 1)) - 1
    if gaps.any():
        starts = np.append(-1, lines) + 1 + (first_id or 0)
        ranges = zip(starts[gaps > 0].tolist(), gaps[gaps > 0].tolist(), strict=True)
        missing = [
            start if count == 1 else f"{start} to {start + count - 1}" for start, count in ranges
        ]
        count = counted(int(gaps.sum()), "id is", "ids are")
        note(f"{count} missing, and left empty: {listed(missing)}")
    return gaps


def aligned_lines(chosen: Iterable[Texts], source: Source) -> Iterator[Bytes]:
    """A line for each list, with an empty line for each missing id."""
    gaps = missing_ids(source)
    for texts in chosen:
        before, gaps = np.repeat(texts.offsets[:-1], gaps[: len(texts)]), gaps[len(texts) :]
        yield np.insert(texts.joined(), before, ord("\n"))
    yield np.full(gaps[-1], ord("\n"), np.uint8)


def aligned_items(
    parts: Iterable[Iterable[Item]], source: Source, empty: Callable[[], Item]
) -> list[Item]:
    """An item for each list, with an empty item for each missing id."""
    gaps, aligned = iter(missing_ids(source).tolist()), []
    for part in parts:
        for item in part:
            aligned += [*(empty() for _ in range(next(gaps))), item]
    return aligned + [empty() for _ in range(next(gaps))]
