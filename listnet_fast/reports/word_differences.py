"""Which words of two texts differ."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from itertools import groupby

# Scripts without spaces: Thai and Lao, Burmese, Khmer, kana and Han. A letter keeps its marks.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
)
_MARKS = (
    "\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd"
    "\u102b-\u103e\u17b4-\u17d3\u3099\u309a"
)
_PUNCTUATION = re.escape('.,;:!?()[]{}"“”„«»،؟')
_WORD = re.compile(rf"([{_UNSPACED}{_PUNCTUATION}][{_MARKS}]*|[^\s{_UNSPACED}{_PUNCTUATION}]+)")
_LONG = 2000  # words. Past this, common ones do not anchor a match, which would take quadratic time

Stretches = list[tuple[str, bool]]  # a whole text in pieces, each with whether it differs


def differences(old: str, new: str) -> tuple[Stretches, Stretches]:
    """Both texts, with the words marked that the other lacks at that place."""
    pieces = _WORD.split(old), _WORD.split(new)  # spaces at even places, and words at odd ones
    words = [each[1::2] for each in pieces]
    differ = [[True] * len(each) for each in words]
    matcher = SequenceMatcher(None, *words, autojunk=len(words[1]) > _LONG)  # type: ignore[call-overload]
    for i, j, size in matcher.get_matching_blocks():
        differ[0][i : i + size] = differ[1][j : j + size] = [False] * size
    return _stretches(pieces[0], differ[0]), _stretches(pieces[1], differ[1])


def _stretches(pieces: list[str], differ: list[bool]) -> Stretches:
    """A space is marked if the words on both its sides are."""
    marked = [False] * len(pieces)
    marked[1::2] = differ
    for place in range(2, len(pieces) - 1, 2):
        marked[place] = marked[place - 1] and marked[place + 1]
    runs = groupby(zip(pieces, marked, strict=True), lambda pair: pair[1])
    return [("".join(piece for piece, _ in run), flag) for flag, run in runs]
