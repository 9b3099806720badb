"""N lines per source and no ids: texts alone, or with a score before or after each."""

from __future__ import annotations

from ...errors import InputError
from ..head import NUMBER, Head
from .base import TextFormat
from .layout import Layout


def _ends_in_alignment(head: Head) -> bool:
    return head.share(rb"\|\|\|( +\d+-\d+)* *(\t[^\t]*)?\s*$") == 1


def _refuse_table(head: Head) -> None:
    # A first column of numbers, a further one at the end, or scores after a comma or semicolon.
    table = rb"""^\s*%b\t.*\S|\S\t%b\t%b\s*$|[,;]"?-?\d+\.\d\d+"?\s*$""" % ((NUMBER,) * 3)
    if head.share(table) == 1 and head.share(rb"^\s*%b\t%b\s*$" % (NUMBER, NUMBER)) < 1:
        raise InputError(
            f"{head.file.name}: the lines seem to have columns; expected the text, then at most a "
            "tab and a score. Give further columns with --feature"
        )


class Plain(TextFormat):
    shape = "a text"
    first_id = 0
    has_ids = False

    def detect(self, head: Head) -> bool:
        return head.per_source is not None

    def layout(self, head: Head) -> Layout:
        _refuse_table(head)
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

    def detect(self, head: Head) -> bool:
        return super().detect(head) and head.share(rb"^\s*%b\s*\|\|\|" % NUMBER) > 0.5

    def layout(self, head: Head) -> Layout:
        token_scores = head.share(rb"^[^|]*\|\|\|.*\|\|\|[-+.e\d\s]*$") == 1
        return Layout(total=2, style="score-text", extras=token_scores)
