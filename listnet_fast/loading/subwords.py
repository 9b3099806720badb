"""Whether texts are in subword pieces, and so which markers are to be undone."""

from __future__ import annotations

import re

from .._support.texts import Texts
from ..lists.preprocessing import SUBWORD_MARKERS, Preprocessing

_BPE_PIECE = re.compile(r"(?<!\S)(\S+)@@(?= (\S*)|$)")  # and the piece after it
_WORD_START = "▁"
_MANY_WORDS = 6
_SOME = 0.05  # of the texts. Even a large vocabulary splits a word in more of them


def segmentation(texts: Texts, expected: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The kinds of marker that texts are evidently segmented with.

    A stray marker decides nothing. One that is `expected` needs less evidence, as in one list.
    """
    whole = texts.joined().tobytes()
    if b"@@" not in whole and _WORD_START.encode() not in whole:
        return ()
    lines = [line for line in map(str.strip, texts) if line]
    found = {"bpe": _has_bpe(lines, "bpe" in expected), "sentencepiece": _has_word_starts(lines)}
    return tuple(kind for kind in SUBWORD_MARKERS if found[kind])


def _has_bpe(lines: list[str], expected: bool) -> bool:
    marked = [pairs for line in lines if "@@" in line and (pairs := _BPE_PIECE.findall(line))]
    if not marked or len(marked) < _SOME * len(lines):
        return False
    pairs = [pair for of_line in marked for pair in of_line]
    several_pieces = len(pairs) >= 3 and len({piece for piece, _ in pairs}) >= 2
    return expected or several_pieces or len(set(pairs)) >= _MANY_WORDS


def _has_word_starts(lines: list[str]) -> bool:
    """SentencePiece marks every word, so also the first, or the second after a language tag."""
    starts = (line.split(None, 2)[:2] for line in lines)
    marked = sum(any(word.startswith(_WORD_START) for word in words) for words in starts)
    return 2 * marked > len(lines)


def markers_to_undo(choice: str, hypotheses: Texts, known: Preprocessing) -> tuple[str, ...]:
    """Those that `--subwords` names or, for "auto", the hypotheses' own that may be undone."""
    if choice != "auto":
        return SUBWORD_MARKERS if choice == "undo" else ()
    return tuple(
        kind for kind in segmentation(hypotheses, known.segmented) if kind in known.subwords
    )
