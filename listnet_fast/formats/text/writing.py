"""Lines of the input, written again with changes. The batch must have been read with its spans."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..._support.arrays import Bytes, Doubles, Ints
from ..._support.texts import Texts
from ..base import Source
from ..batch import Batch
from ..schema import UNLABELLED, width_of


def line_at(batch: Batch, line: int) -> bytes:
    assert batch.lines is not None
    start, *_, end = batch.lines.spans[line].tolist()
    return batch.lines.data[start:end].tobytes()


def whole_lines(batch: Batch, lines: Ints) -> Texts:
    assert batch.lines is not None
    spans = batch.lines.spans
    return Texts.spans(batch.lines.data, spans[lines, 0], spans[lines, 4], b"\n")


def best_first(batch: Batch, scores: Doubles) -> Ints:
    """The lines of each list by falling score, the earliest first on a tie."""
    lists = np.repeat(np.arange(len(batch)), np.diff(batch.line_bounds))
    return np.lexsort((-scores[batch.row_of], lists))


def _spliced(data: Bytes, new: Texts, pieces: Sequence[tuple[Ints, Ints]]) -> Texts:
    """Lines of several pieces each: spans of `data` or, past its end, of the `new` texts."""
    starts, stops = (np.stack(ends, axis=1).ravel() for ends in zip(*pieces, strict=True))
    spans = Texts.spans(np.concatenate([data, new.data]), starts, stops)
    return Texts(spans.data, spans.offsets[:: len(pieces)].copy())


def with_totals(batch: Batch, lines: Ints, totals: Iterable[str], before: str) -> Bytes:
    """The lines with their rows' new totals. A line that had none gets `before` first."""
    assert batch.lines is not None
    start, _, total_start, total_end, end = batch.lines.spans[lines].T
    new = Texts.of(f"{before}{total}\n" for total in totals)
    rows, base = batch.row_of[lines], len(batch.lines.data)
    first = base + new.offsets[rows] + np.where(total_start < total_end, len(before), 0)
    feed = base + new.offsets[rows + 1] - 1
    pieces = (start, total_start), (first, feed), (total_end, end), (feed, feed + 1)
    return _spliced(batch.lines.data, new, pieces).joined()


def with_fields(batch: Batch, fields: Sequence[str]) -> Texts:
    """The lines, each with its row's field after its own features."""
    assert batch.lines is not None
    start, middle, _, _, end = batch.lines.spans.T
    new, base = Texts.of([*fields, "\n"]), len(batch.lines.data)
    first, last = base + new.offsets[batch.row_of], base + new.offsets[batch.row_of + 1]
    feed = np.full(len(start), base + new.offsets[-2])
    pieces = (start, middle), (first, last), (middle, end), (feed, feed + 1)
    return _spliced(batch.lines.data, new, pieces)


def as_moses(source: Source, batch: Batch, fields: Sequence[str]) -> Texts:
    """Moses' lines, for a format that has no place for more features."""
    ids = source.ids[batch.first - source.first :][: len(batch)]
    keys = source.keys.take(ids) if source.keys else (ids - (source.first_id or 0)).tolist()
    of_row = np.repeat(np.array(list(keys), object), np.diff(batch.bounds))
    texts = batch.texts.texts.as_lines(batch.text_of)
    labels = "".join(f" {'score' if g.name == UNLABELLED else g.name}= %r" for g in source.groups)
    values = (labels % tuple(row) for row in batch.dense[:, : width_of(source.groups)].tolist())
    totals = [""] * len(fields)
    if source.has_total:
        totals = [f" ||| {total!r}" for total in batch.dense[:, -1].tolist()]
    parts = zip(of_row, texts, values, fields, totals, strict=True)
    rows = Texts.of(f"{key} ||| {text[:-1]} |||{a}{b}{end}\n" for key, text, a, b, end in parts)
    return rows.take(batch.row_of)
