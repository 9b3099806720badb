"""What may be wrapped around the text on a line of references: a key, JSON, or more references.

A wrapper is taken off only if most references have it and the hypotheses do not. Where both
sides have it, it is text.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._support.texts import Texts
from ..errors import at, quoted
from .base import Source
from .memory import without_markers
from .sample import take_sample
from .shapes import NEARLY_ALL

_LINES = 64  # that show a file's form
_FEWEST_KEYS = 3
_FEW_SHARED = 0.1  # of the hypotheses

_TRN = re.compile(r"(?:^|\s)\(([^\s()]+)\)\s*$")
_KEY = re.compile(r"^\s*(?=\S*\d)(?=\S*[A-Za-z]|\S+[-_]\d)([\w.:/+#@-]+)(?:\s|$)")
_MANIFEST = re.compile(r'^\s*\{.*"text"\s*:')
_TAB = re.compile(r"\S\s*\t\s*(?![-+]?[\d.]+\s*$)\S")


class Entry(NamedTuple):
    line: int
    key: str
    text: str


def keyed_entries(lines: Texts) -> Iterator[Entry]:
    """From lines "key text", "key<TAB>text" or "key ||| text"."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            mark = None
            if re.match(r"[^\t]*?\|\|\|", line):
                mark = "|||"
            elif "\t" in line.strip():
                mark = "\t"
            key, *text = line.split(mark, 1)
            yield Entry(number, key.strip(), "".join(text).strip())


def trn_entries(lines: Texts, name: str) -> Iterator[Entry]:
    """From sclite's lines "text (key)". Those that start with ";;" are comments."""
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith(";;"):
            if not (found := _TRN.match(line, max(line.rfind("(") - 1, 0)) or _TRN.search(line)):
                raise at(name, number, f'found {quoted(line)}, expected "text (id)" as elsewhere')
            yield Entry(number, found[1], line[: found.start()].strip())


def manifest_texts(lines: Texts, name: str) -> Texts:
    """The "text" of each line of NeMo's manifest."""
    texts = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                texts.append(json.loads(line)["text"].encode().decode())
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                cause = f'found {quoted(line)}, expected a JSON object with a string as "text"'
                raise at(name, number, cause) from None
    return Texts.of(texts)


def tab_columns(lines: Texts) -> list[Texts]:
    """The columns of lines in which tabs part the references. A short line has blank ones."""
    rows = [line.rstrip().split("\t") for line in lines]
    width = max(map(len, rows))
    return [Texts.of(row[k] if k < len(row) else "" for row in rows) for k in range(width)]


def _some(lines: Texts) -> list[str]:
    some = lines.take(np.arange(0, len(lines), len(lines) // _LINES + 1))
    return [line for line in some if line.strip() and not line.startswith(";;")]


def _share(form: re.Pattern[str], lines: Sequence[str]) -> float:
    return sum(bool(form.search(line)) for line in lines) / max(len(lines), 1)


class Wrappers:
    """Tells which wrappers a file has that the hypotheses of a source lack."""

    def __init__(self, source: Source) -> None:
        self._source = source

    @cached_property
    def _hypotheses(self) -> list[str]:
        return _some(without_markers(take_sample(self._source).texts, ("bpe", "sentencepiece")))

    def _only_in(self, lines: Sequence[str], form: re.Pattern[str]) -> bool:
        return _share(form, lines) >= 0.5 and _share(form, self._hypotheses) < 0.5

    def _has_keys(self, lines: Texts, form: re.Pattern[str], fewest: int) -> bool:
        some = _some(lines)
        keys = {found[1] for found in map(form.search, some) if found}
        if len(keys) < max(fewest, NEARLY_ALL * len(some)):
            return False
        # Words may look like keys, but then the hypotheses have the same ones.
        keys = {found[1].lower() for found in map(form.search, lines) if found}
        shared = [x[1].lower() in keys for x in map(form.search, self._hypotheses) if x]
        return sum(shared) < _FEW_SHARED * max(len(self._hypotheses), 1)

    def is_manifest(self, lines: Texts) -> bool:
        return self._only_in(_some(lines), _MANIFEST)

    def is_trn(self, lines: Texts) -> bool:
        """Lists with string ids must find keys, so there even one line shows the form."""
        return self._has_keys(lines, _TRN, 1 if self._source.keys else _FEWEST_KEYS)

    def is_keyed(self, lines: Texts) -> bool:
        """A bare number is no key here: it might be the id of another list."""
        return self._has_keys(lines, _KEY, _FEWEST_KEYS)

    def has_columns(self, lines: Texts) -> bool:
        return self._only_in(_some(lines), _TAB)
