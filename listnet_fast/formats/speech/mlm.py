"""mlm-scoring's JSON: {"utterance": {"ref": "...", "hyp_1": {"score": -3.2, "text": "..."}}}."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._kernels import mlm_scoring
from ..._kernels.names import Names
from ..._support.arrays import Doubles, Ints
from ..._support.texts import TextLists, Texts
from ...errors import at, quoted
from ..base import FileFormat, Opening, Source
from ..head import Head
from .archive import check_utf8
from .output import KeyedOutput
from .ranked import Hypotheses, ranked_source

_STRING = rb'"(?:[^"\\]|\\.)*"'
_START = re.compile(
    rb'\s*\{\s*%b\s*:\s*\{\s*(?:%b\s*:\s*%b\s*,\s*)*"hyp_\d+"\s*:' % (_STRING, _STRING, _STRING)
)


def is_mlm_scoring(start: bytes) -> bool:
    """Whether a file that starts so is in this format."""
    return _START.match(start.removeprefix(BOM_UTF8)) is not None


class Document(NamedTuple):
    """A file's utterances, and its hypotheses in the order in which they stand."""

    keys: Texts
    references: Texts
    referenced: Ints  # by reference: its utterance
    texts: Texts
    owners: Ints  # by hypothesis: its utterance
    ranks: Ints
    scores: Doubles  # minus infinity for a missing one

    @classmethod
    def of(cls, data: bytes, name: str) -> Document:
        data = data.removeprefix(BOM_UTF8)
        check_utf8(data, name)
        try:
            return cls(*mlm_scoring.walk(data))
        except mlm_scoring.Malformed as error:
            place, expected = error.args
            found = quoted(b" ".join(data[place : place + 200].split()))
            line = data.count(b"\n", 0, place) + 1
            raise at(name, line, f"at or after {found}, expected {expected}") from None


class MlmScoring(KeyedOutput, FileFormat):
    def detect(self, head: Head) -> bool:
        return is_mlm_scoring(head.data)

    def open(self, heads: Sequence[Head], opening: Opening) -> Source:
        names, parts, references, referenced = Names(), [], [], []
        for run, file in enumerate(head.file for head in heads):
            file.handle.seek(0)
            found = Document.of(file.handle.read(), file.name)
            ids = names.add(found.keys).astype(np.int64)
            owners = ids[found.owners]
            parts.append(Hypotheses(file.name, run, owners, found.ranks, found.texts, found.scores))
            references.append(found.references)
            referenced.append(ids[found.referenced])
        source = ranked_source(parts, names.texts(), heads[0].file.name, self)
        lists, firsts = np.unique(np.concatenate(referenced), return_index=True)
        if not len(lists):
            return source
        bounds = np.searchsorted(lists, np.arange(len(source) + 1))
        held = TextLists(Texts.concatenate(references).take(firsts), bounds)
        return replace(source, held_sentences={"references": held})
