"""Which format a file is in, from its first lines."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError, at
from ..streams import LONE_CR, NOT_UTF8, InputFile, ends_lines_with_cr

COUNTED = ("plain", "text-score", "score-text")  # N lines per source
FAIRSEQ = ("fairseq-h", "fairseq-d")

_HEAD_BYTES, _HEAD_LINES = 1 << 20, 32  # fairseq starts with a long log
_NUMBER = rb"[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity|nan))"


class Layout(NamedTuple):
    """How lines are written; src_c/lines.h explains the first five."""

    fields: int = 3
    features: int = 2
    total: int = -1
    style: str = "bars"  # a key of parsing.STYLES
    extras: bool = False
    targets: bool = False  # whether lines have targets of their own

    @property
    def whole_lines(self) -> bool:
        """Whether a chosen hypothesis is written as its line, which names its list."""
        return self.style in ("json", "svmlight")

    @property
    def first_id(self) -> int | None:
        """The id of the first sentence, if the format settles it."""
        return 1 if self.style == "sockeye" else 0 if self.style in COUNTED + FAIRSEQ else None


def _share(pattern: bytes, lines: Sequence[bytes]) -> float:
    matches = re.compile(pattern).search
    return sum(matches(line) is not None for line in lines) / max(len(lines), 1)


def _fairseq(head: bytes) -> Layout | None:
    tags = b"".join(re.findall(rb"\n[ \t]*([HDP])-\d+[ \t]+[^|]", b"\n" + head))
    letter = b"D" if b"D" in tags else b"H"
    count = tags.count(letter)
    if not count:
        return None
    # Sorting or filtering may have parted the token scores from their hypotheses.
    scored = tags.count(letter + b"P") >= 0.9 * count - (len(head) == _HEAD_BYTES) and b"P" in tags
    return Layout(total=2, style=f"fairseq-{letter.decode().lower()}", extras=scored)


def _with_ids(head: bytes, lines: Sequence[bytes]) -> Layout | None:
    """The format, if it is plainly one whose lines have ids."""
    if _share(rb'^\s*\{\s*"', lines) >= 0.5:
        if any(b'"sentence_id"' in line and b'"translation"' in line for line in lines):
            return Layout(total=2, style="sockeye")
        return Layout(style="json") if any(b'"id"' in line for line in lines) else None
    if _share(rb"^\s*\d+\s*\|\|\|.*\|\|\|", lines) > 0.5:
        return Layout()
    if _share(rb"^\s*\S+\s+qid:", [line for line in lines if line.lstrip()[:1] != b"#"]) > 0.5:
        return Layout(style="svmlight", targets=True)
    return _fairseq(head)


def _counted(name: str, lines: Sequence[bytes]) -> Layout:
    if _share(rb"^\s*%b\s*\|\|\|" % _NUMBER, lines) > 0.5:
        token_scores = _share(rb"^[^|]*\|\|\|.*\|\|\|[-+.e\d\s]*$", lines) == 1
        return Layout(total=2, style="score-text", extras=token_scores)
    aligned = _share(rb"\|\|\|( +\d+-\d+)* *(\t[^\t]*)?\s*$", lines) == 1
    # A first column of numbers, a further one at the end, or scores after a comma or semicolon.
    table = rb"""^\s*%b\t.*\S|\S\t%b\t%b\s*$|[,;]"?-?\d+\.\d\d+"?\s*$""" % ((_NUMBER,) * 3)
    if _share(table, lines) == 1 and _share(rb"^\s*%b\t%b\s*$" % (_NUMBER, _NUMBER), lines) < 1:
        raise InputError(
            f"{name}: the lines seem to have columns; expected the text, then at most a tab and "
            "a score. Give further columns with --feature"
        )
    # A score need only be meant as one: the parser reports the rest with their line.
    if _share(rb"\t *(?:%b|[^\s\d]*\d[^\t ]*)\s*$" % _NUMBER, lines) > 0.5:
        return Layout(total=2, style="text-score", extras=aligned)
    return Layout(style="plain", extras=aligned)


def recognise(file: InputFile, per_source: int | None) -> Layout:
    """The style. What the fields of the "|||" family hold is settled later, from more lines."""
    head = os.pread(file.handle.fileno(), _HEAD_BYTES, 0)
    if b"\0" in head[:4]:
        raise at(file.name, 1, NOT_UTF8)
    if ends_lines_with_cr(head):
        raise at(file.name, 1, LONE_CR)
    head = head.removeprefix(codecs.BOM_UTF8)
    lines = head.lstrip(b"\r\n").split(b"\n", _HEAD_LINES)[:_HEAD_LINES]
    lines = [line for line in lines if line.strip()] or [b""]
    layout = _with_ids(head, lines)
    if per_source is not None:
        if layout is not None:
            raise InputError(f"{file.name}: the lines have ids, so leave out --per-source")
        return _counted(file.name, lines)
    if layout is not None:
        return layout
    if re.match(rb'\s*(\[\s*)?(\{\s*("|$)|\[$)', lines[0].rstrip()):
        return Layout(style="json")  # whose reader says what it lacks
    if _share(rb"^\s*\S+\s+\d+:%b(\s|$)" % _NUMBER, lines) > 0.5:
        return Layout(style="svmlight", targets=True)  # likewise
    two_fields = sum(line.count(b"|||") == 1 for line in lines) > len(lines) / 2
    no_id = rb"^\s*(-?\d*\.\d|-\d|[^\s|]+\s+[^\s|])" if two_fields else rb"^\s*-\d*\.\d+\s*\|"
    if _share(no_id, lines) > 0.5:
        raise InputError(f"{file.name}: the lines have no ids; give --per-source N")
    return Layout(style="id-text") if two_fields else Layout()
