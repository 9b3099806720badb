"""N lines per source and no ids: texts alone, or with a score before or after each."""

from __future__ import annotations

from ..head import NUMBER, Head
from .base import TextFormat
from .layout import Layout


def _ends_in_alignment(head: Head) -> bool:
    return head.share(rb"\|\|\|( +\d+-\d+)* *(\t[^\t]*)?\s*$") == 1


class Plain(TextFormat):
    shape = "a text"
    first_id = 0
    has_ids = False

    def detect(self, head: Head) -> bool:
        return head.per_source is not None

    def layout(self, head: Head) -> Layout:
        return Layout(style="plain", extras=_ends_in_alignment(head))


class TextAndScore(Plain):
    """As OpenNMT-py and NeMo write them."""

    shape = "the text, a tab and a score"

    def detect(self, head: Head) -> bool:
        # A score need only be meant as one: the parser reports the rest with their line.
        scored = rb"\t *(?:%b|[^\s\d]*\d[^\t ]*)\s*$" % NUMBER
        return super().detect(head) and head.share(scored) > 0.5

    def layout(self, head: Head) -> Layout:
        return super().layout(head)._replace(total=2, style="text-score")


class ScoreAndText(Plain):
    """As CTranslate2 writes them."""

    shape = '"score ||| text"'
    total_sign = 1

    def detect(self, head: Head) -> bool:
        return super().detect(head) and head.share(rb"^\s*%b\s*\|\|\|" % NUMBER) > 0.5

    def layout(self, head: Head) -> Layout:
        token_scores = head.share(rb"^[^|]*\|\|\|.*\|\|\|[-+.e\d\s]*$") == 1
        return Layout(total=2, style="score-text", extras=token_scores)
