"""Metrics of plain strings, many at a time and on all cores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Doubles, Floats, offsets_of
from .._support.options import Choice
from .._support.parallel import each, thread_count
from .._support.texts import TextLists
from .._support.tokenizers import TEXT_NORMS, Tokenizer, suitable_tokenizer
from ..errors import InputError, counted
from ..formats.candidates import encoded, items_of, reference_lists
from . import METRICS
from .base import Metric

References = Sequence[str | Sequence[str]]

_PIECE = 2000  # hypotheses per task


def _measure(
    hypotheses: Sequence[str],
    references: References,
    name: str,
    tokenize: str | None,
    lowercase: bool,
    text_norm: str,
    threads: int | None,
) -> tuple[Metric, Floats]:
    hypotheses = items_of(hypotheses, "hypotheses")
    by_hypothesis = reference_lists(items_of(references, "references"))
    if len(hypotheses) != len(by_hypothesis):
        raise InputError(
            f"there are {counted(len(hypotheses), 'hypothesis', 'hypotheses')} but "
            f"{counted(len(by_hypothesis), 'item')} of references; "
            "give a reference, or a list of them, for each hypothesis"
        )
    if not all(by_hypothesis):
        raise InputError(f"hypothesis {by_hypothesis.index(())} has no reference")
    # Neighbours with the same references form a list, for which those are prepared once.
    starts = [
        k for k, refs in enumerate(by_hypothesis) if k % _PIECE == 0 or refs != by_hypothesis[k - 1]
    ]
    hyps = TextLists(encoded(hypotheses, "hypotheses"), np.array([*starts, len(hypotheses)]))
    refs = TextLists(
        encoded((ref for k in starts for ref in by_hypothesis[k]), "references"),
        offsets_of([len(by_hypothesis[k]) for k in starts]),
    ).without_blanks()
    kind = METRICS[name]
    metric = kind(
        Tokenizer(
            tokenize or kind.usual_tokenizer(suitable_tokenizer(refs.texts)),
            lowercase,
            Choice(TEXT_NORMS).check("text_norm", text_norm),
        )
    )
    cuts = [*np.searchsorted(starts, range(0, len(hypotheses), _PIECE)).tolist(), len(starts)]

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
    text_norm: str = "none",
    threads: int | None = None,
) -> Doubles:
    """The sentence-level metric of each hypothesis.

    Args:
        hypotheses: The texts to score.
        references: For each hypothesis, its reference or a list of them.
        metric: "bleu" (which is BLEU+1 here), "chrf", "ter", "wer" or another of docs/metrics.md.
        tokenize: By default the tokeniser that suits the metric and the script.
        lowercase: Whether to ignore case.
        text_norm: "basic" ignores case and punctuation; "whisper-english" applies Whisper's rules.
        threads: By default all cores.
    """
    measured, stats = _measure(
        hypotheses, references, metric, tokenize, lowercase, text_norm, threads
    )
    return measured.sentence(stats)


def corpus_score(
    hypotheses: Sequence[str],
    references: References,
    metric: str = "bleu",
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    text_norm: str = "none",
    threads: int | None = None,
) -> float:
    """The metric of all hypotheses together.

    Args:
        hypotheses: As for `sentence_scores`, and so are `references`, `metric`, `tokenize`,
            `lowercase`, `text_norm` and `threads`.
    """
    measured, stats = _measure(
        hypotheses, references, metric, tokenize, lowercase, text_norm, threads
    )
    return measured.corpus(stats.sum(axis=1, dtype=np.float64))
