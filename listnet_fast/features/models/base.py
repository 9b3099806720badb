"""What the features that come from a model have in common."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ... import __version__
from ..._support.arrays import Doubles
from ..._support.texts import TextLists
from ...errors import InputError, note
from ...formats.base import Source
from ...formats.batch import Batch
from ...formats.sample import take_sample
from ...lists.preprocessing import FeatureSpec
from ..base import Context, Feature
from .labels import is_reserved
from .options import ModelOptions, Runtime
from .top import ranking_of

if TYPE_CHECKING:
    from .store import Store

_IN_CAPITALS = 0.95  # the share of their letters that shows the lists to be written so
_CHANGE_NO_VALUE = ("top", "top_by", "case", "path")  # of a text as the model sees it


class Hypotheses(NamedTuple):
    """Those of one list that a model is to score."""

    texts: list[str]
    source: str | None  # None if the model needs none


class ModelFeature(Feature):
    """A model's values for each hypothesis and its source, which are worth keeping.

    Its `compute` is given one list at a time, so no value depends on how the input is divided,
    unless it `takes_several_lists`. That batch has only the sources and the texts that are still to
    be scored, in the model's case.
    """

    Options: ClassVar[type[ModelOptions]] = ModelOptions
    rounds_by_list: ClassVar[bool] = True  # whether the last digits depend on the other texts
    sees_whole_list = False  # whether the values themselves do
    takes_several_lists: ClassVar[bool] = False  # for a model whose time goes into its calls

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        if is_reserved(spec.label):
            raise InputError(f'"{spec.label}" is the label of a built-in feature; choose another')

    @property
    def label(self) -> str:
        return self.spec.name[1:]

    def record(self, **found: Any) -> None:
        """Adds to the settings that the model file holds."""
        self.options = replace(self.options, **found)
        self.spec = self.spec._replace(options=self.options.settings())

    def identity(self) -> dict[str, Any]:
        """All that a text's value depends on, besides that text and its source."""
        return {name: x for name, x in self.spec.options.items() if name not in _CHANGE_NO_VALUE}

    def prefers_lower_case(self, texts: list[str]) -> bool:
        """Whether the model's vocabulary suits these texts in capitals less than in lower case."""
        return False

    def settle(self, sources: Sequence[Source]) -> None:
        if self.options.top and self.options.top_by is None:
            self.record(top_by=ranking_of(sources))
        if self.options.case is None:
            texts = list(take_sample(sources[0]).first_texts)
            question = ["prefers lower case", texts]
            if _in_capitals(texts) and self.fact(question, lambda: self.prefers_lower_case(texts)):
                self.record(case="lower")
                note(
                    f"the lists are in capitals, so {self.label} sees them in lower case; "
                    "--case keep prevents that"
                )

    def as_seen(self, texts: list[str]) -> list[str]:
        return [text.lower() for text in texts] if self.options.case == "lower" else texts

    def fact(self, question: object, answer: Callable[[], bool]) -> bool:
        """Something about the model. It is kept, so that a run with nothing to score loads none."""
        store = self.store()
        if store is None:
            return answer()
        keys = self._keys({"question": question}, [""])
        (known,) = store.find(keys, b"")
        if known is None:
            known = bytes([answer()])
            store.add([(keys[0], known)], b"")
            store.save()
        return bool(known[0])

    def cache(self) -> str | None:
        """The folder that keeps its values for later runs."""
        return None if self.runtime.cache is None else os.fspath(self.runtime.cache)

    def store(self) -> Store | None:
        folder, run = self.cache(), self.runtime.run
        if folder is None and not run.rereads:
            return None
        from .store import Store

        return run.once((Store, folder), lambda: Store(folder))

    def values(self, lists: Sequence[Hypotheses], context: Context) -> list[Doubles]:
        """The (texts, width) values of each list. Only those that are not kept are computed."""
        seen = [self.as_seen(each.texts) for each in lists]
        places = [{text: i for i, text in enumerate(dict.fromkeys(texts))} for texts in seen]
        distinct = [each._replace(texts=list(x)) for each, x in zip(lists, places, strict=True)]
        found = self._distinct_values(distinct, context)
        return [
            values[[place[text] for text in texts]]
            for values, place, texts in zip(found, places, seen, strict=True)
        ]

    def _distinct_values(self, lists: list[Hypotheses], context: Context) -> list[Doubles]:
        store = self.store()
        if store is None:
            return self._computed(lists, context)
        found, gaps, unscored = [], [], []
        for texts, source in lists:
            keys = self._keys([source, texts if self.sees_whole_list else None], texts)
            company = _hash(b"".join(keys)) if self.rounds_by_list else b""
            found.append(store.find(keys, company))
            if missing := [place for place, value in enumerate(found[-1]) if value is None]:
                gaps.append((found[-1], missing, keys, company))
                unscored.append(Hypotheses([texts[place] for place in missing], source))
        computed = self._computed(unscored, context) if unscored else []
        for (values, missing, keys, company), rows in zip(gaps, computed, strict=True):
            for place, row in zip(missing, rows.astype("<f8"), strict=True):
                values[place] = row.tobytes()
            store.add([(keys[place], values[place] or b"") for place in missing], company)
        joined = (b"".join(filter(None, values)) for values in found)
        return [np.frombuffer(data, "<f8").reshape(-1, self.width) for data in joined]

    def _computed(self, lists: list[Hypotheses], context: Context) -> list[Doubles]:
        texts = TextLists.of([each.texts for each in lists])
        batch = Batch.from_arrays(texts.bounds, np.empty((len(texts.texts), 0)), texts=texts.texts)
        if lists[0].source is not None:
            batch.sources = TextLists.of([[each.source or ""] for each in lists])
        return np.split(np.asarray(self.compute(batch, context), np.float64), texts.bounds[1:-1])

    def _keys(self, given: object, texts: list[str]) -> list[bytes]:
        common = [__version__, self.spec.kind, self.identity(), given]
        start = _hash(json.dumps(common, sort_keys=True).encode())
        return [_hash(start + text.encode()) for text in texts]


def one_list(batch: Batch) -> tuple[list[str], str]:
    """The texts and the source of a batch that `compute` is given; "" if it needs no source."""
    return list(batch.texts.texts), "" if batch.sources is None else batch.sources.texts[0]


def _hash(data: bytes) -> bytes:
    from hashlib import blake2b

    return blake2b(data, digest_size=16).digest()


def _in_capitals(texts: list[str]) -> bool:
    """Whether nearly all letters are capitals. An acronym in a script without case is not that."""
    letters = [character for text in texts for character in text if character.isalpha()]
    return sum(map(str.isupper, letters)) > _IN_CAPITALS * len(letters)
