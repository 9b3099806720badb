"""The output of fairseq-generate and fairseq-interactive, with its log lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..head import NUMBER, Head, share
from ..schema import ColumnGroup
from .base import Dialect, TextFormat
from .indexed import TextSource
from .layout import Layout

_LINES = 200
_LOG = re.compile(rb"\d{4}-\d\d-\d\d |\| |Generate |Namespace")


def _tags(head: Head) -> bytes:
    """The letters of the lines with a hypothesis (H), its detokenised form (D) or scores (P)."""
    return b"".join(re.findall(rb"\n[ \t]*([HDP])-\d+[ \t]+[^|]", b"\n" + head.data))


class Fairseq(TextFormat):
    shape = "H-id or D-id, a score and the text"
    first_id = 0
    total_sign = 1

    def detect(self, head: Head) -> bool:
        # A log of any length may come first. Lines without ids have none.
        first = head.per_source is None and re.search(rb"\n[STHD]-\d+\t", b"\n" + head.data)
        lines = head.data[first.start() if first else 0 :].split(b"\n", _LINES)[:_LINES]
        lines = [line for line in lines if line.strip() and not _LOG.match(line)]
        scored = share(rb"^\s*[HD]-\d+\s+%b(\s|$)" % NUMBER, lines) > 0
        return scored and share(rb"^\s*[A-Z]-\d+(\s|$)", lines) >= 0.5

    def layout(self, head: Head) -> Layout:
        tags = _tags(head)
        letter = b"D" if b"D" in tags else b"H"
        # Sorting or filtering may have parted the token scores from their hypotheses.
        enough = 0.9 * tags.count(letter) - (0 if head.is_whole_file else 1)
        scored = b"P" in tags and tags.count(letter + b"P") >= enough
        return Layout(total=2, style=f"fairseq-{letter.decode().lower()}", extras=scored)

    def dialect(
        self, source: TextSource, lines: Sequence[bytes], required: Sequence[ColumnGroup]
    ) -> Dialect:
        return Dialect(source.layout, [b"0 logprob= 0 pieces= 0" if source.layout.extras else b"0"])
