"""A weighted mean of metrics, as in Moses. An error rate counts as 100 less its value."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import formula
from .._support.arrays import Floats, offsets_of
from .._support.registry import Registry
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer
from ..errors import InputError, OptionError, quoted
from .base import Metric

_PART = re.compile(r"([a-z-]+(?:\+\+)?)(?::([\d.]+(?:e[-+]\d+)?))?(?:[+,](?!$)|$)")


class _LeftToParts(Tokenizer):
    """Its name joins those of the parts' tokenisers with "+". Each part splits for itself."""

    def __call__(self, texts: Texts) -> Texts:
        return texts


class Interpolated(Metric):
    """The statistics are those of the parts, one after another. Higher is always better."""

    def __init__(
        self, parts: Sequence[Metric], weights: Sequence[float], tokenizer: Tokenizer
    ) -> None:
        super().__init__(tokenizer)
        self.parts, starts = parts, offsets_of([part.width for part in parts]).tolist()
        self.name = _spelled([part.name for part in parts], weights)
        self.label = "+".join(part.label for part in parts)
        self.width = starts.pop()
        if self.width > formula.MAX_STATISTICS:
            raise InputError(
                f"{self.label} needs {self.width} statistics for each hypothesis, "
                f"and the limit is {formula.MAX_STATISTICS}; leave a part out"
            )
        shares = [weight / math.fsum(weights) for weight in weights]
        placed = list(zip(parts, starts, shares, strict=True))
        self.sentence_formula = tuple(_term(x.sentence_formula, x, k, w) for x, k, w in placed)
        self.corpus_formula = tuple(_term(x.corpus_formula, x, k, w) for x, k, w in placed)
        # BLEU's lengths matter most, because of its brevity penalty.
        part, start, _ = min(placed, key=lambda found: found[0].label != "BLEU")
        self.lengths = part.lengths and (start + part.lengths[0], start + part.lengths[1])

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        return np.vstack(
            [x.statistics(x.tokenizer.groups(hyps), x.tokenizer.groups(refs)) for x in self.parts]
        )


def _term(terms: formula.Formula, part: Metric, start: int, share: float) -> formula.Term:
    (term,) = terms
    offset = 0 if part.sign > 0 else 100 * share
    return term._replace(start=start, width=part.width, weight=part.sign * share, offset=offset)


def _spelled(names: Sequence[str], weights: Sequence[float]) -> str:
    if len(set(weights)) == 1:
        return "+".join(names)
    return "+".join(f"{name}:{weight!r}" for name, weight in zip(names, weights, strict=True))


class Interpolation(NamedTuple):
    """Stands for the class of an `Interpolated` metric, where a name leads to a metric's class."""

    kinds: tuple[type[Metric], ...]
    weights: tuple[float, ...]

    @classmethod
    def parse(cls, text: str, metrics: Registry[type[Metric]]) -> Interpolation | None:
        """From "ter+bleu" or "ter:0.3+bleu:0.7", also in capitals or with commas, as in Moses."""
        found = list(_PART.finditer(text.lower()))
        if len(found) < 2 or "".join(match[0] for match in found) != text.lower():
            return None
        names, weights = zip(*(match.groups() for match in found), strict=True)
        if any(name not in metrics or metrics[name].from_targets for name in names):
            return None
        if len(set(names)) < len(names):
            raise OptionError(f"--metric {quoted(text)} names a metric twice")
        kinds = tuple(metrics[name] for name in names)
        if not any(weights):
            return cls(kinds, (1.0,) * len(names))
        try:
            if all(0 < float(weight) < 1e9 for weight in weights):
                return cls(kinds, tuple(map(float, weights)))
        except (TypeError, ValueError):
            pass
        raise OptionError(f"--metric {quoted(text)} needs a weight above 0 for every part, or none")

    @property
    def name(self) -> str:
        return _spelled([kind.name for kind in self.kinds], self.weights)

    @property
    def label(self) -> str:
        return "+".join(kind.label for kind in self.kinds)

    @property
    def from_targets(self) -> bool:
        return False

    def usual_tokenizer(self, suitable: str) -> str:
        return "+".join(kind.usual_tokenizer(suitable) for kind in self.kinds)

    def __call__(self, tokenizer: Tokenizer) -> Interpolated:
        """`tokenizer` names one for all parts, or one for each."""
        splitters = tokenizer.name.split("+")
        if len(splitters) != len(self.kinds):
            splitters = [tokenizer.name] * len(self.kinds)
        pairs = zip(self.kinds, splitters, strict=True)
        parts = [kind(tokenizer._replace(name=split)) for kind, split in pairs]
        joined = _LeftToParts("+".join(splitters), tokenizer.lowercase, tokenizer.text_norm)
        return Interpolated(parts, self.weights, joined)
