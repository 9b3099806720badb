"""What the references say about the input: its script, its subword markers, and their own order."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from .._support.arrays import Doubles, Ints
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..errors import InputError
from ..formats.base import Source
from ..formats.input import Input, as_paths
from ..formats.sentences import read_sentences
from ..formats.streams import name_of
from ..metrics.bleu import Bleu

SUBWORD_MARKERS = {"bpe": re.compile(rb"@@(?<=\S@@)\s"), "sentencepiece": re.compile("▁".encode())}

_AT_A_TIME = 1 << 14  # references that are copied to be searched
_SHIFT_SAMPLE = 128


def absent_markers(references: Texts) -> tuple[str, ...]:
    """The kinds of subword marker that no reference has, and so are to be undone."""
    absent = tuple(SUBWORD_MARKERS)
    for some in np.array_split(np.arange(len(references)), len(references) // _AT_A_TIME + 1):
        text = references.take(some, b"\n").joined().tobytes()
        absent = tuple(name for name in absent if not SUBWORD_MARKERS[name].search(text))
    return absent


def with_references(
    source: Source, files: Input, subwords: tuple[str, ...] | None, trust: bool, threads: int = 1
) -> tuple[Source, tuple[str, ...], int]:
    """The source with its references, the markers it undoes, and the number of spare references.

    Without `subwords` the references decide on the markers. Files take the place of the
    references and targets that the lines have of their own.
    """
    paths = as_paths(files.refs)
    if not paths and files.targets is None:
        source = _with_own_references(source, threads)
    else:
        source = replace(source, has_own_targets=False)
    if paths:
        everything, positions = read_sentences(paths, source, files.encoding)
        source = source.placed(positions, len(everything))
    elif source.references is not None:
        everything, positions = source.references, np.arange(len(source))
    else:
        return replace(source, subwords=subwords or ()), subwords or (), 0
    if subwords is None:
        subwords = absent_markers(everything.texts)
    source = replace(source, references=everything.take(positions), subwords=subwords)
    if paths and not trust and source.keys is None:
        _refuse_shifted(source, everything, positions, name_of(paths[0]))
    return source, subwords, len(everything) - int(np.count_nonzero(np.bincount(positions)))


def _with_own_references(source: Source, threads: int) -> Source:
    references = source.own_sentences("references", threads)
    if references is not None and not (counts := np.diff(references.bounds)).all():
        raise source.error(int(counts.argmin()), 'the list has no "references", as others have')
    return replace(source, references=references)


def _refuse_shifted(source: Source, references: TextLists, positions: Ints, name: str) -> None:
    """Refuses references if those a line or two away suit the first hypotheses far better."""
    sampled, texts = source.first_texts(_SHIFT_SAMPLE)
    metric = Bleu(Tokenizer(suitable_tokenizer(texts), lowercase=True))
    hyps = metric.tokenizer.groups(TextLists.singletons(texts))

    def scores(shift: int) -> np.ndarray:
        refs = references.take((positions[sampled] + shift) % len(references))
        return metric.sentence(metric.statistics(hyps, metric.tokenizer.groups(refs)))

    own = scores(0)
    for shift in (1, -1, 2, -2):
        other = scores(shift)
        # A line too many in the middle of the file shifts only the sentences after it.
        for start in (0, len(own) // 2, len(own) * 3 // 4):
            if _far_better(other[start:], own[start:]):
                part = f"in the last {'half' if 2 * start <= len(own) else 'quarter'} of the file, "
                raise InputError(
                    f"{name}: the references seem to belong to other sentences: "
                    f"{part * (start > 0)}those {abs(shift)} line{'s' * (abs(shift) > 1)} "
                    f"{'later' if shift > 0 else 'earlier'} score BLEU+1 "
                    f"{other[start:].mean():.1f} against {own[start:].mean():.1f}. Look for a "
                    "missing or extra line, give --first-id, or pass --trust-refs"
                )


def _far_better(other: Doubles, own: Doubles) -> bool:
    wins, losses = np.count_nonzero(other > own), np.count_nonzero(other < own)
    # A few sentences are evidence only if the gap is vast; for many, a sign test decides.
    vast = wins >= 4 and not losses and other.mean() > 3 * own.mean() + 25
    steady = wins - losses > 3 * (wins + losses) ** 0.5
    return bool(vast or (steady and other.mean() > 2 * own.mean() + 1))
