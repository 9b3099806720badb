"""N-best lists as plain Python strings. They are read as JSON lines, like any other input."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..errors import InputError
from .text.nbest import Input

Numbers = Sequence[Sequence[float]]


class Candidates(NamedTuple):
    """Every member has one item per source sentence, and numbers one per hypothesis within that."""

    texts: Sequence[Sequence[str]]
    scores: Numbers | None = None  # the generator's own, higher being better
    features: Mapping[str, Numbers] = {}
    references: Sequence[str | Sequence[str]] | None = None  # one or several for each source
    sources: Sequence[str] | None = None
    targets: Numbers | None = None

    def _objects(self) -> Iterator[dict[str, Any]]:
        by_list = {"references": self.references, "source": self.sources}
        by_line = {"score": self.scores, "target": self.targets}
        members = {**self._asdict(), **{f"features[{k!r}]": v for k, v in self.features.items()}}
        del members["features"]
        for name, member in members.items():
            if member is not None and (isinstance(member, str) or len(member) != len(self.texts)):
                raise InputError(f"{name} must have one item for each of {len(self.texts):,} lists")
        for number, texts in enumerate(self.texts):
            if isinstance(texts, str) or not len(texts):
                raise InputError(f"texts[{number}] must be a list of one or more strings")
            own, features = (
                {
                    k: _floats(v[number], len(texts), k, number)
                    for k, v in group.items()
                    if v is not None
                }
                for group in (by_line, self.features)
            )
            once = {key: member[number] for key, member in by_list.items() if member is not None}
            for k, text in enumerate(texts):
                line = {"id": number, "text": text, **{key: x[k] for key, x in own.items()}, **once}
                yield line | {"features": {name: x[k] for name, x in features.items()}}
                once = {}

    @contextmanager
    def as_input(self) -> Iterator[Input]:
        """The lists in a temporary file, of which messages name only the line."""
        encode = json.JSONEncoder(ensure_ascii=False, default=list).encode
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "lists.jsonl")
            try:
                with open(path, "w", encoding="utf-8") as file:
                    file.writelines(f"{encode(line)}\n" for line in self._objects())
            except (TypeError, UnicodeError) as error:
                raise InputError(f"the candidates must be lists of text: {error}") from None
            try:
                yield Input(path)
            except InputError as error:
                said = re.sub(rf"{re.escape(path)}:(?=\d)", "hypothesis ", str(error))
                raise InputError(said.replace(path, "the candidates")) from None


def _floats(values: Sequence[float], count: int, name: str, number: int) -> list[float]:
    try:
        floats = [float(value) for value in values]
    except (TypeError, ValueError):
        floats = []
    if len(floats) != count:
        raise InputError(f"list {number} has {count} texts, so its {name} needs as many numbers")
    return floats
