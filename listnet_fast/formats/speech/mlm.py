"""mlm-scoring's JSON: {"utterance": {"ref": "...", "hyp_1": {"score": -3.2, "text": "..."}}}."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._kernels import mlm_scoring
from ..._support.arrays import Doubles, Ints
from ..._support.texts import TextLists, Texts
from ...errors import at, quoted
from ..base import FileFormat, Opening, Source
from ..head import Head
from .archive import check_utf8, chunks_of
from .output import KeyedOutput
from .ranked import Collector, Hypotheses

_STRING = rb'"(?:[^"\\]|\\.)*"'
_START = re.compile(
    rb'\s*\{\s*%b\s*:\s*\{\s*(?:%b\s*:\s*%b\s*,\s*)*"hyp_\d+"\s*:\s*\{' % ((_STRING,) * 3)
)


def is_mlm_scoring(start: bytes) -> bool:
    """Whether a file that starts so is in this format."""
    return _START.match(start.removeprefix(BOM_UTF8)) is not None


class Utterances(NamedTuple):
    """Some utterances, and their hypotheses in the order in which they stand."""

    keys: Texts
    references: Texts
    referenced: Ints  # by reference: its utterance
    texts: Texts
    owners: Ints  # by hypothesis: its utterance
    ranks: Ints
    scores: Doubles  # minus infinity for a missing one


def read_utterances(chunks: Iterable[bytes], name: str) -> Iterator[Utterances]:
    """Those of the file `name`, some at a time."""
    rest, line, is_start = b"", 1, True
    chunks = iter(chunks)
    while True:
        # At least doubling what is left keeps the time linear, however long an utterance is.
        added: list[bytes] = []
        while sum(map(len, added)) <= len(rest) and (chunk := next(chunks, b"")):
            added.append(chunk)
        data = b"".join([rest, *added])
        data = data.removeprefix(BOM_UTF8) if is_start else data
        try:
            used, members = mlm_scoring.walk(data, is_start, not added)
        except mlm_scoring.Malformed as error:
            place, expected = error.args
            found = quoted(b" ".join(data[place : place + 200].split()))
            line += data.count(b"\n", 0, place)
            raise at(name, line, f"at or after {found}, expected {expected}") from None
        if used:
            check_utf8(data[:used], name, line)
            yield Utterances(*members)
        if not added:
            return
        rest, line, is_start = data[used:], line + data.count(b"\n", 0, used), is_start and not used


class MlmScoring(KeyedOutput, FileFormat):
    def detect(self, head: Head) -> bool:
        return is_mlm_scoring(head.data)

    def open(self, heads: Sequence[Head], opening: Opening) -> Source:
        collector, references, referenced = Collector(opening), [], []
        for run, file in enumerate(head.file for head in heads):
            for found in read_utterances(chunks_of(file), file.name):
                ids = collector.keys.add(found.keys)
                columns = ids[found.owners], found.ranks, found.texts, found.scores
                collector.add(Hypotheses(file.name, run, *columns))
                references.append(found.references)
                referenced.append(ids[found.referenced])
        source = collector.source(heads[0].file.name, self)
        lists, firsts = np.unique(np.concatenate(referenced), return_index=True)
        if not len(lists):
            return source
        bounds = np.searchsorted(lists, np.arange(len(source) + 1))
        held = TextLists(Texts.concatenate(references).take(firsts), bounds)
        return replace(source, held_references=held)
