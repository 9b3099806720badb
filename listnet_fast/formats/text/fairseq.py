"""The output of fairseq-generate and fairseq-interactive, with its log lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..head import Head
from ..schema import ColumnGroup
from .base import Dialect, TextFormat
from .indexed import TextSource
from .layout import Layout


def _tags(head: Head) -> bytes:
    """The letters of the lines with a hypothesis (H), its detokenised form (D) or scores (P)."""
    return b"".join(re.findall(rb"\n[ \t]*([HDP])-\d+[ \t]+[^|]", b"\n" + head.data))


class Fairseq(TextFormat):
    shape = "H-id or D-id, a score and the text"
    first_id = 0
    line_is_hypothesis = False

    def detect(self, head: Head) -> bool:
        return bool(_tags(head).strip(b"P"))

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
