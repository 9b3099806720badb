"""Metrics of plain strings, many at a time and on all cores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Doubles, Floats
from .._support.parallel import each, thread_count
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..errors import InputError
from . import metric_class
from .base import Metric

References = Sequence[str | Sequence[str]]

_PIECE = 2000  # hypotheses per task


def _measure(
    hypotheses: Sequence[str],
    references: References,
    name: str,
    tokenize: str | None,
    lowercase: bool,
    threads: int | None,
) -> tuple[Metric, Floats]:
    if (
        isinstance(hypotheses, str)
        or isinstance(references, str)
        or len(hypotheses) != len(references)
    ):
        raise InputError(
            "expected a list of hypotheses, and a reference or a list of them for each"
        )
    try:
        own = [(refs,) if isinstance(refs, str) else tuple(refs) for refs in references]
        # Neighbours with the same references form a list, for which those are prepared once.
        starts = [k for k in range(len(own)) if k % _PIECE == 0 or own[k] != own[k - 1]]
        hyps = TextLists(Texts.of(hypotheses), np.array([*starts, len(own)], np.int64))
        refs = TextLists.of([own[k] for k in starts])
    except (TypeError, UnicodeError) as error:
        raise InputError(f"hypotheses and references must be text: {error}") from None
    if not all(own):
        raise InputError(f"hypothesis {own.index(())} has no reference")
    kind = metric_class(name)
    metric = kind(
        Tokenizer(tokenize or kind.usual_tokenizer(suitable_tokenizer(refs.texts)), lowercase)
    )
    cuts = [*np.searchsorted(starts, range(0, len(own), _PIECE)).tolist(), len(starts)]

    def piece(k: int) -> Floats:
        return metric.statistics(
            *(metric.tokenizer.groups(x.part(cuts[k], cuts[k + 1])) for x in (hyps, refs))
        )

    pieces = each(piece, range(len(cuts) - 1), thread_count(threads))
    return metric, np.concatenate([np.empty((metric.width, 0), np.float32), *pieces], axis=1)


def sentence_scores(
    hypotheses: Sequence[str],
    references: References,
    metric: str = "bleu",
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    threads: int | None = None,
) -> Doubles:
    """The value of each hypothesis against its reference, or its list of references."""
    measured, stats = _measure(hypotheses, references, metric, tokenize, lowercase, threads)
    return measured.sentence(stats)


def corpus_score(
    hypotheses: Sequence[str],
    references: References,
    metric: str = "bleu",
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    threads: int | None = None,
) -> float:
    """The value of all hypotheses together; the arguments are those of `sentence_scores`."""
    measured, stats = _measure(hypotheses, references, metric, tokenize, lowercase, threads)
    return measured.corpus(stats.sum(axis=1, dtype=np.float64))
