"""M2SCORER: the F-measure of a grammar corrector's edits against those of an M2 file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._kernels import formula
from .._kernels.max_match import Lattice, distances
from .._support.arrays import Codes, Floats, Ints
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer
from ..errors import InputError, at, quoted
from ..formats.sentences import read_lines
from ..metrics.base import Metric

MAX_WORDS = 2000  # the time and memory grow with the product of two lengths

_EDIT = re.compile(
    r"A (-?\d{1,9}) +(-?\d{1,9}) *\|\|\|(.*?)\|\|\|(.*?)(?:\|\|\|.*?){2}\|\|\| *(\d+) *"
)


def read_m2(path: str, encoding: str) -> TextLists:
    """For each sentence: the source, then each annotator's edits as lines "start end correction".

    As in Moses, an annotator of any earlier sentence who has no line here found nothing to correct.
    """
    sentences: list[tuple[str, dict[int, str]]] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line == "S" or line.startswith("S "):
            earlier = sentences[-1][1] or {0: ""} if sentences else {}
            sentences.append((line[2:], dict.fromkeys(earlier, "")))
        elif sentences and (found := _EDIT.fullmatch(line)):
            start, end, kind, correction, annotator = found.groups()
            edit = "" if kind == "noop" else f"{start} {end} {correction}\n"
            edits = sentences[-1][1]
            edits[int(annotator)] = edits.get(int(annotator), "") + edit
        elif line.strip():
            raise at(path, number, f'found {quoted(line)}, expected an M2 file\'s "S" or "A" line')
    return TextLists.of(
        [[source, *(edits.get(k, "") for k in sorted(edits) or [0])] for source, edits in sentences]
    )


class _Gold(NamedTuple):
    """The distinct edits of one annotator."""

    spans: Ints
    corrections: Texts


class MaxMatch(Metric):
    """The statistics are the correct, the proposed and the gold edits, and the source's length.

    Each hypothesis is measured against the annotator who gives it the highest F-measure.
    """

    name = "m2"
    label = "M2"
    width = 4
    lengths = (3, 3)

    def __init__(self, beta: float, most_unchanged: int, truecase: bool) -> None:
        super().__init__(Tokenizer("spaces"))
        self.sentence_formula = self.corpus_formula = formula.f_measure_of(beta)
        self._beta, self._most_unchanged, self._truecase = beta, most_unchanged, truecase
        self._measure = lru_cache(1 << 12)(self._rounded_measure)

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        """`refs` are from `read_m2`."""
        columns: list[tuple[int, ...]] = []
        for k in range(len(hyps)):
            source, *annotators = refs.part(k, k + 1).texts
            columns += self._of_list(hyps.part(k, k + 1).texts, source, annotators)
        return np.array(columns, np.float32).reshape(-1, self.width).T.copy()

    def _compared(self, text: str) -> str:
        """Unless `truecase` is set, edits may differ in their spaces and in ASCII's case."""
        if self._truecase:
            return text and f"{text} "
        return text.replace(" ", "").encode().lower().decode()

    def _words(self, text: str) -> list[str]:
        if self._truecase:
            words = list(map(self._compared, re.split(" +", text)))
        else:
            words = re.split(" +", text.encode().lower().decode())
        if len(words) > MAX_WORDS:
            raise InputError(f"{quoted(text)} is past M2SCORER's limit of {MAX_WORDS:,} words")
        return words

    def _gold(self, lines: str) -> _Gold:
        fields = (line.split(" ", 2) for line in lines.split("\n")[:-1])
        edits = list({(int(start), int(end), self._compared(text)) for start, end, text in fields})
        spans = np.array([edit[:2] for edit in edits], np.int64).reshape(-1, 2)
        return _Gold(spans, Texts.of(edit[2] for edit in edits))

    def _of_list(
        self, hyps: Texts, source: str, annotators: list[str]
    ) -> Iterator[tuple[int, ...]]:
        numbers: dict[str, int] = {}

        def numbered(words: list[str]) -> Codes:
            return np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)

        original, golds = numbered(self._words(source)), list(map(self._gold, annotators))
        for text in hyps:
            words = self._words(text.rstrip(" "))
            corrected = numbered(words)
            distance = int(distances(original, corrected)[-1, -1])
            if distance > len(original):  # Moses counts every change of such a rewrite as wrong
                yield 0, distance, 0, len(original)
                continue
            try:
                lattice = Lattice(original, corrected, self._most_unchanged)
            except OverflowError:
                raise InputError(f"{quoted(text)} has too many edits for M2SCORER") from None
            pieces = Texts.of(words)
            counts = [(*lattice.best_edits(pieces, *gold), len(gold.spans)) for gold in golds]
            yield *max(counts, key=self._measure), len(original)

    def _rounded_measure(self, counts: tuple[int, int, int]) -> float:
        """In single precision, so that annotators tie as they do in Moses."""
        correct, proposed, gold = map(np.float32, counts)
        one, square = np.float32(1), np.float32(self._beta) * np.float32(self._beta)
        precision, recall = correct / proposed if proposed else one, correct / gold if gold else one
        denominator = square * precision + recall
        return float((one + square) * precision * recall / denominator) if denominator else 0.0
