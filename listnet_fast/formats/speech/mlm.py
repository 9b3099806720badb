"""mlm-scoring's JSON: {"utterance": {"ref": "...", "hyp_1": {"score": -3.2, "text": "..."}}}."""

from __future__ import annotations

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.names import Names
from ..._kernels.numbers import table_of
from ..._support.arrays import Doubles, Ints
from ..._support.texts import TextLists, Texts
from ...errors import InputError, at, quoted
from ..base import FileFormat, Opening, Source
from ..head import Head
from ..streams import NOT_UTF8
from .output import KeyedOutput
from .ranked import Hypotheses, ranked_source

_STRING = rb'"(?:[^"\\]|\\.)*"'
_START = re.compile(
    rb'\s*\{\s*%b\s*:\s*\{\s*(?:%b\s*:\s*%b\s*,\s*)*"hyp_\d+"\s*:' % (_STRING, _STRING, _STRING)
)
_RANK = re.compile(r"hyp_([0-9]{1,9})")


def is_mlm_scoring(start: bytes) -> bool:
    """Whether a file that starts so is in this format."""
    return _START.match(start.removeprefix(BOM_UTF8)) is not None


class Document(NamedTuple):
    """A file's utterances, and its hypotheses in the order in which they stand."""

    name: str
    keys: Texts
    references: list[Any]  # by utterance
    owners: Ints  # by hypothesis: its utterance
    ranks: Ints
    hypotheses: list[Any]

    @classmethod
    def of(cls, data: bytes, name: str) -> Document:
        utterances = _parsed(data, name)
        references, sizes = [], []
        labels: list[str] = []
        hypotheses: list[Any] = []
        for key, members in utterances.items():
            references.append(members.pop("ref", None) if isinstance(members, dict) else None)
            if not isinstance(members, dict) or not members:
                raise InputError(f'{name}: utterance {quoted(key)} has no "hyp_1"')
            sizes.append(len(members))
            labels += members
            hypotheses += members.values()
        rank_of = {label: _rank(label, name) for label in dict.fromkeys(labels)}
        ranks = np.fromiter(map(rank_of.__getitem__, labels), np.int64, len(labels))
        owners = np.repeat(np.arange(len(sizes)), sizes)
        return cls(name, _encoded(list(utterances), name), references, owners, ranks, hypotheses)

    def texts(self) -> Texts:
        texts = self._members("text", (str,), "a string")
        return _encoded(list(map(str.strip, texts)), self.name)

    def scores(self) -> Doubles:
        """Minus infinity stands for a missing one."""
        scores = self._members("score", (int, float, type(None)), "a number")
        try:
            return table_of([scores], len(scores))[0][:, 0]
        except ValueError:
            raise InputError(f'{self.name}: a "score" is NaN or out of range') from None

    def _members(self, member: str, types: tuple[type, ...], expected: str) -> list[Any]:
        try:
            values = list(map(itemgetter(member), self.hypotheses))
        except (KeyError, TypeError):
            values = [x.get(member, ...) if isinstance(x, dict) else ... for x in self.hypotheses]
        if not set(map(type, values)) <= set(types):
            k = next(k for k, value in enumerate(values) if type(value) not in types)
            place = f"hyp_{self.ranks[k]} of {quoted(self.keys[self.owners[k]])}"
            raise InputError(f'{self.name}: {place} needs {expected} as its "{member}"')
        return values


def _parsed(data: bytes, name: str) -> dict[str, Any]:
    try:
        utterances = json.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise at(name, data.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
    except json.JSONDecodeError as error:
        raise at(name, error.lineno, f"this is not whole, valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: the JSON nests too deeply, or has an endless number") from None
    if not isinstance(utterances, dict) or not utterances:
        raise InputError(f"{name}: expected one JSON object with a member for each utterance")
    return utterances


def _rank(label: str, name: str) -> int:
    if not (found := _RANK.fullmatch(label)):
        raise InputError(f'{name}: an utterance has {quoted(label)}, expected "ref" or "hyp_N"')
    return int(found[1])


def _encoded(strings: list[str], name: str) -> Texts:
    try:
        return Texts.of(strings)
    except UnicodeError:
        raise InputError(f"{name}: a string has an escape that is half of a character") from None


class MlmScoring(KeyedOutput, FileFormat):
    def detect(self, head: Head) -> bool:
        return is_mlm_scoring(head.data)

    def open(self, heads: Sequence[Head], opening: Opening) -> Source:
        names, parts, references = Names(), [], {}
        for run, file in enumerate(head.file for head in heads):
            os.lseek(file.handle.fileno(), 0, os.SEEK_SET)
            with open(file.handle.fileno(), "rb", closefd=False) as whole:
                found = Document.of(whole.read(), file.name)
            ids = names.add(found.keys).astype(np.int64)
            parts.append(
                Hypotheses(
                    file.name, run, ids[found.owners], found.ranks, found.texts(), found.scores()
                )
            )
            for number, reference in zip(ids.tolist(), found.references, strict=True):
                if not isinstance(reference, str | None):
                    raise InputError(f'{file.name}: a "ref" is no string')
                if reference is not None:
                    references[number] = reference
        source = ranked_source(parts, names.texts(), heads[0].file.name, self)
        if not references:
            return source
        numbers = sorted(references)
        texts = _encoded([references[number] for number in numbers], source.name)
        held = TextLists(texts, np.searchsorted(numbers, np.arange(len(source) + 1)))
        return replace(source, held_sentences={"references": held})
