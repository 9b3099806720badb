"""JSON lines with one object per hypothesis."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..._kernels.parsing import first_record
from ..._support.arrays import Doubles, Ints, offsets_of
from ..._support.texts import Texts
from ...errors import InputError, quoted
from ..base import AddedFeatures, Source
from ..batch import Batch
from ..head import Head
from ..schema import UNLABELLED, ColumnGroup
from . import writing
from .base import Dialect, TextFormat
from .indexed import TextSource
from .layout import Layout

_KEY_SAMPLE = 8  # lines


def has_objects_with(head: Head, *keys: bytes) -> bool:
    """Whether the lines are JSON objects, and some have all these keys."""
    has_keys = any(all(b'"%b"' % key in line for key in keys) for line in head.lines)
    return has_keys and head.share(rb'^\s*\{\s*"') >= 0.5


def object_at(batch: Batch, line: int) -> dict[str, Any]:
    """A JSON line, with the members that the parser passes over."""
    text = writing.line_at(batch, line)
    try:
        found: dict[str, Any] = json.loads(text.decode(), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the line {quoted(text)} is not valid JSON: {error}") from None
    return found


def json_lines(objects: Iterable[dict[str, Any]]) -> Texts:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    # Half a surrogate pair goes back into the escape that it came from.
    lines = [f"{encode(item)}\n".encode(errors="backslashreplace") for item in objects]
    offsets = offsets_of(list(map(len, lines)))
    return Texts.spans(b"".join(lines), offsets[:-1], offsets[1:])


class JsonLines(TextFormat):
    shape = 'one object like {"id": "a", "text": "...", "features": {"name": -1.5}}'
    writes_records = True
    delimits_ids = delimits_texts = True
    before_total = ', "score": '

    def detect(self, head: Head) -> bool:
        if has_objects_with(head, b"id"):
            return True
        # The reader then says what it lacks.
        opens_json = re.match(rb'\s*(\[\s*)?(\{\s*("|$)|\[$)', head.lines[0].rstrip())
        return head.per_source is None and opens_json is not None

    def layout(self, head: Head) -> Layout:
        return Layout(style="json", extras=True)

    def dialect(
        self, source: TextSource, lines: Sequence[bytes], required: Sequence[ColumnGroup]
    ) -> Dialect:
        records = [record for line in lines if (record := first_record(line, source.layout))]
        fields, totals, targets = ([record[k] for record in records] for k in range(3))
        # As in the other formats, a score that stands alone is a feature as well as the total.
        alone = any(totals) and not any(fields)
        is_feature = alone or any(group.name == UNLABELLED for group in required)
        layout = Layout(total=2 if any(totals) else -1, style="json", extras=not is_feature)
        return Dialect(
            layout,
            [b"0"] if alone else fields,
            cleaning=(),
            omits_zeros=True,
            has_targets=any(targets),
            unused=_unused_numbers(lines[:_KEY_SAMPLE]),
        )

    def spell_score(self, score: float) -> str:
        return json.dumps(score) if math.isinf(score) else repr(score)

    def write_best(self, source: Source, batch: Batch, rows: Ints, scores: Doubles) -> Texts:
        lines, texts = batch.first_lines()[rows], batch.texts.texts.take(batch.text_of[rows])
        return json_lines(
            object_at(batch, line) | {"text": text, "score": score}
            for line, text, score in zip(lines, texts, scores[rows].tolist(), strict=True)
        )

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        return json_lines(
            _extended(object_at(batch, line), added.fields[row], added.dense)
            for line, row in enumerate(batch.row_of.tolist())
        )


def _unused_numbers(lines: Sequence[bytes]) -> list[str]:
    """The keys that hold a number, or numbers, and are not read."""
    found: dict[str, Any] = {}
    for line in lines:
        with suppress(ValueError, RecursionError):  # the parser will report it
            found |= json.loads(line.decode("utf-8-sig"), strict=False)
    return [
        f"the key {quoted(key)}"
        for key, value in found.items()
        if key not in ("id", "features", "sparse", "score", "target") and _holds_numbers(value)
    ]


def _holds_numbers(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, int | float) for item in items)


def _extended(record: dict[str, Any], field: str, dense: int) -> dict[str, Any]:
    pairs = [(name, float(x)) for name, _, x in (p.rpartition("=") for p in field.split(" ")[1:])]
    for key, more in (("features", pairs[:dense]), ("sparse", pairs[dense:])):
        if more:
            record[key] = (record.get(key) or {}) | dict(more)
    return record
