"""A batch's hypotheses as output, in the form that suits their format."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ..._kernels import screen
from ..._support.arrays import Bytes, Doubles, Ints, offsets_of
from ..._support.texts import Texts
from ...errors import InputError, quoted
from ..batch import Batch
from ..schema import UNLABELLED, width_of
from .indexed import Source

# What goes before a total on a line that has none. Other styles have no place for one.
_BEFORE_TOTAL = {"bars": " ||| ", "json": ', "score": '}


def _object_at(batch: Batch, line: int) -> dict[str, Any]:
    """A JSON line, with the members that the reader passes over."""
    text = batch.data[batch.marks[line, 0] : batch.marks[line, 4]].tobytes()
    try:
        found: dict[str, Any] = json.loads(text.decode(), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the line {quoted(text)} is not valid JSON: {error}") from None
    return found


def _json_lines(objects: Iterable[dict[str, Any]]) -> Texts:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    # Half a surrogate pair goes back into the escape that it came from.
    lines = [f"{encode(item)}\n".encode(errors="backslashreplace") for item in objects]
    offsets = offsets_of(list(map(len, lines)))
    return Texts.spans(b"".join(lines), offsets[:-1], offsets[1:])


def _one_line_each(texts: Texts, which: Ints) -> Texts:
    lines = texts.take(which, b"\n")
    data = lines.joined()
    data[data == ord("\n")] = ord(" ")
    data[lines.offsets[1:] - 1] = ord("\n")
    return lines


def best_lines(source: Source, batch: Batch, scores: Doubles) -> Texts:
    """One line for each list: its best text, or its whole line where the format needs that."""
    rows, texts = screen.first_highest(scores, batch.bounds), batch.texts.texts
    if not source.layout.whole_lines:
        return _one_line_each(texts, batch.text_of[rows])
    lines = np.unique(batch.row_of, return_index=True)[1][rows]
    if source.layout.style == "svmlight":
        return Texts.spans(batch.data, batch.marks[lines, 0], batch.marks[lines, 4], b"\n")
    chosen = zip(lines, texts.take(batch.text_of[rows]), scores[rows].tolist(), strict=True)
    return _json_lines(_object_at(batch, at) | {"text": text, "score": x} for at, text, x in chosen)


def reordered(source: Source, batch: Batch, scores: Doubles) -> Bytes:
    """The batch's lines, best first, with the scores as their totals."""
    style, by_line = source.layout.style, scores[batch.row_of]
    if style == "sockeye":
        hypotheses = groupby(range(len(by_line)), batch.marks[:, 0].__getitem__)
        return _json_lines(_sockeye(batch, list(own), by_line) for _, own in hypotheses).joined()
    lists = np.repeat(np.arange(len(batch)), np.diff(batch.line_bounds))
    order = np.lexsort((-by_line, lists))
    start, _, total_start, total_end, end = batch.marks[order].T.copy()
    before = _BEFORE_TOTAL.get(style, "")
    if not before and not source.has_total:
        return Texts.spans(batch.data, start, end, b"\n").joined()
    spelled = map(
        json.dumps if style == "json" and np.isinf(scores).any() else repr, scores.tolist()
    )
    totals = Texts.of(f"{before}{score}\n" for score in spelled)
    rows, base = batch.row_of[order], len(batch.data)
    first = base + totals.offsets[rows] + len(before) * (total_start < total_end)
    last = base + totals.offsets[rows + 1]
    starts = np.stack([start, first, total_end, last - 1], axis=1).ravel()
    stops = np.stack([total_start, last - 1, end, last], axis=1).ravel()
    return Texts.spans(np.concatenate([batch.data, totals.data]), starts, stops).joined()


def _sockeye(batch: Batch, lines: list[int], scores: Doubles) -> dict[str, Any]:
    """Its scores are costs, and any of its members may have one item per hypothesis."""
    found, costs = _object_at(batch, lines[0]), (0.0 - scores[lines]).tolist()
    order = sorted(range(len(lines)), key=costs.__getitem__)
    if "translations" in found:
        for key, value in found.items():
            if isinstance(value, list) and len(value) == len(order):
                found[key] = [value[k] for k in order]
        found |= {"translation": found["translations"][0], "scores": [[costs[k]] for k in order]}
    return found | {"score": costs[order[0]]}


def with_features(source: Source, batch: Batch, fields: Sequence[str], dense: int) -> Texts:
    """The batch's lines, each with its row's further features, of which the first are `dense`.

    The batch must have been read with its marks, and with its total if there is one.
    """
    rows = batch.row_of
    if source.layout.style == "json":
        extended = (
            _extended(batch, at, fields[row], dense) for at, row in enumerate(rows.tolist())
        )
        return _json_lines(extended)
    if source.layout.style not in ("bars", "svmlight"):
        return _as_moses(source, batch, fields).take(rows)
    new, base = Texts.of([*fields, "\n"]), len(batch.data)
    start, middle, _, _, end = batch.marks.T
    first, last = base + new.offsets[rows], base + new.offsets[rows + 1]
    newline = np.full(len(start), base + new.offsets[-2])
    starts = np.stack([start, first, middle, newline], axis=1).ravel()
    stops = np.stack([middle, last, end, newline + 1], axis=1).ravel()
    spans = Texts.spans(np.concatenate([batch.data, new.data]), starts, stops)
    return Texts(spans.data, spans.offsets[::4].copy())


def _extended(batch: Batch, line: int, field: str, dense: int) -> dict[str, Any]:
    found = _object_at(batch, line)
    pairs = [(name, float(x)) for name, _, x in (p.rpartition("=") for p in field.split(" ")[1:])]
    for key, more in (("features", pairs[:dense]), ("sparse", pairs[dense:])):
        if more:
            found[key] = (found.get(key) or {}) | dict(more)
    return found


def _as_moses(source: Source, batch: Batch, fields: Sequence[str]) -> Texts:
    """Moses' line for each row, since its own format has no place for more features."""
    ids = source.ids[batch.first - source.first :][: len(batch)]
    keys = source.keys.take(ids) if source.keys else (ids - (source.first_id or 0)).tolist()
    of_row = np.repeat(np.array(list(keys), object), np.diff(batch.bounds))
    texts = _one_line_each(batch.texts.texts, batch.text_of)
    labels = "".join(f" {'score' if g.name == UNLABELLED else g.name}= %r" for g in source.groups)
    own = (labels % tuple(row) for row in batch.dense[:, : width_of(source.groups)].tolist())
    totals = [f" ||| {x!r}" for x in batch.dense[:, -1].tolist()] if source.has_total else None
    parts = zip(of_row, texts, own, fields, totals or [""] * len(fields), strict=True)
    return Texts.of(f"{key} ||| {text[:-1]} |||{a}{b}{end}\n" for key, text, a, b, end in parts)
