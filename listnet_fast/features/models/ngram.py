"""The log-probability under an n-gram model, in ARPA or KenLM's binary format."""

from __future__ import annotations

import math
import re
from functools import cached_property
from typing import Any

import numpy as np

from ..._support.arrays import Doubles
from ...errors import InputError, note, printable
from ...formats.base import Source
from ...formats.batch import Batch
from ...formats.sample import take_sample
from ...lists.preprocessing import FeatureSpec
from ..base import Context
from .base import one_list
from .extras import require
from .files import FileFeature
from .options import Runtime

_ENOUGH_WORDS = 100  # to judge how many of them are unknown


class Ngram(FileFeature):
    """ln p(words </s> | <s>), where the words are what the spaces of a hypothesis separate."""

    rounds_by_list = False

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        self.fact("loads", lambda: self._model is not None)

    @cached_property
    def _model(self) -> Any:
        return self.runtime.run.once((Ngram, self.checksum), lambda: _load(self.options.path))

    def compute(self, batch: Batch, context: Context) -> Doubles:
        texts, _ = one_list(batch)
        # KenLM gives logarithms to base 10, and would take a NUL for the end of the text.
        values = [self._model.score(text.replace("\0", "\ufffd")) for text in texts]
        return np.array([[math.log(10) * value] for value in values])

    def prefers_lower_case(self, texts: list[str]) -> bool:
        words = " ".join(texts).split()
        return self._unknown([word.lower() for word in words]) < self._unknown(words)

    def check_tuning_set(self, source: Source) -> None:
        texts = list(take_sample(source, broad=True).first_texts)
        words = " ".join(self.as_seen(texts)).split()
        if len(words) < _ENOUGH_WORDS:
            return
        if self.fact(["lacks most of", words], lambda: 2 * self._unknown(words) > len(words)):
            note(
                f"{self.path} lacks most of the words of {source.name}; check that it has the "
                "language, the case and the tokenisation of the hypotheses"
            )

    def _unknown(self, words: list[str]) -> int:
        return sum(word not in self._model for word in words)


def _load(path: str) -> Any:
    require("ngram", f"{path} is not from train-feature, and an n-gram model", "kenlm")
    import kenlm

    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(path, config)
    except (OSError, UnicodeError) as error:  # its message may quote bytes that are no text
        cause = "it is not text"
        if isinstance(error, OSError):
            # KenLM starts with the place in its own source, up to "threw SomeException ...".
            cause = re.sub(r"(?s).* threw \w+( because `.*?')?\.\s*", "", str(error.__cause__))
        raise InputError(
            f"{path} is neither from train-feature nor an n-gram model that KenLM can read "
            f"({printable(' '.join(cause.split())[:200])})"
        ) from None
