"""Gives a source its references, settles what its input leaves open, and checks its texts."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._support.texts import Texts
from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..checks.belonging import check_joined_lists, check_references
from ..checks.options import InputOptions
from ..checks.texts import check_hypotheses, check_spelling, check_texts
from ..checks.unused import listed, refuse_unused
from ..errors import note
from ..formats.base import Source
from ..formats.input import Input, as_paths
from ..formats.memory import without_markers
from ..formats.sample import Sample, take_sample
from ..formats.sentences import References, read_reference_files
from ..formats.shapes import common_shapes
from ..lists.expectations import Expectations
from ..lists.preprocessing import SUBWORD_MARKERS, SUITABLE, Preprocessing
from .subwords import markers_to_undo, segmentation

_LINES = 64  # that are looked at as Python's strings
ANY_TEXT = Preprocessing(subwords=SUBWORD_MARKERS)  # where no model says how to read it


class Inspected(NamedTuple):
    source: Source
    sample: Sample  # with the source's subword markers undone
    kept_markers: tuple[str, ...]  # those that the references are segmented with
    spare_references: int  # those without a list

    def resolved(self, preprocessing: Preprocessing) -> Preprocessing:
        """With the tokenisers that suit these lists, where that was left open."""
        source = self.source
        if preprocessing.tokenize == SUITABLE:
            texts = source.references.texts if source.references else self.sample.first_texts
            preprocessing = preprocessing._replace(tokenize=suitable_tokenizer(texts))
        if preprocessing.tokenize_source == SUITABLE:
            sources = source.source_sentences.texts if source.source_sentences else Texts.of([])
            preprocessing = preprocessing._replace(tokenize_source=suitable_tokenizer(sources))
        return preprocessing

    def shapes(self) -> tuple[str, ...]:
        return tuple(common_shapes(_some(self.sample.first_texts)))

    def check_spelling(self, tokenizer: Tokenizer, options: InputOptions) -> None:
        """The part of check 2 that depends on the metric."""
        if self.source.references is not None and not options.trust_texts:
            firsts = self.source.references.bounds[self.sample.positions]
            references = _some(self.source.references.texts.take(firsts))
            check_spelling(_some(self.sample.first_texts), references, tokenizer)


def read_references(source: Source, files: Input, threads: int) -> tuple[Source, References | None]:
    """Files take the place of the references and targets that the lists have of their own."""
    paths = as_paths(files.refs)
    if paths or files.targets is not None:
        source = replace(source, has_own_targets=False)
    if paths:
        found = read_reference_files(paths, source, files.encoding)
        return source.placed(found.places, len(found.sentences)), found
    held = source.own_sentences("references", threads) if files.targets is None else None
    if held is None:
        return source.with_known_targets(), None
    if not (counts := np.diff(held.bounds)).all():
        raise source.error(int(counts.argmin()), 'the list has no "references", as others have')
    return source, References(held, np.arange(len(source)), [source.name])


def inspect(
    source: Source,
    references: References | None,
    files: Input,
    options: InputOptions,
    known: Preprocessing = ANY_TEXT,
    expects: Expectations | None = None,
) -> Inspected:
    """`known` and `expects` are those of the model that the lists are for, if there is one."""
    if files.first_id is not None and (source.keys is not None or not source.format.has_ids):
        refuse_unused("--first-id needs ids that are numbers", options.allow_unused)
    sample = take_sample(source, broad=references is not None or source.ids_recur)
    if source.unused_columns:
        note(f"{source.name}: the numbers in {listed(source.unused_columns)} are not used")
    kept: tuple[str, ...] = ()
    if references is not None:
        texts = references.sentences.texts
        kept = segmentation(texts.take(np.arange(0, len(texts), len(texts) // 512 + 1)))
        known = known._replace(subwords=tuple(set(known.subwords) - set(kept)))
    subwords = markers_to_undo(options.subwords, sample.texts, known)
    if subwords:
        sample = sample._replace(texts=without_markers(sample.texts, subwords))
    source = replace(source, subwords=subwords)
    if source.has_total and source.total_sign is None:
        source = replace(source, total_sign=expects.total_sign if expects else sample.total_sign())
    if references is None:
        if not options.trust_texts and not source.format.delimits_texts:
            check_hypotheses(source.name, _some(sample.texts), expects.shapes if expects else ())
        if not options.trust_refs:
            check_joined_lists(source, sample)
        return Inspected(source, sample, kept, 0)
    check_against_references(source, sample, references, options)
    sentences, places, _ = references
    spare = len(sentences) - int(np.count_nonzero(np.bincount(places)))
    source = replace(source, references=sentences.take(places).without_blanks())
    return Inspected(source, sample, kept, spare)


def check_against_references(
    source: Source, sample: Sample, references: References, options: InputOptions
) -> None:
    """Checks 2 and 1, in that order, since ids or markup would make references seem foreign."""
    sentences, places, names = references
    if not options.trust_texts:
        hypotheses, firsts = _some(sample.first_texts), sentences.bounds[places[sample.positions]]
        for k, name in enumerate(names):
            check_texts((source.name, hypotheses), (name, _some(sentences.texts.take(firsts + k))))
    if not options.trust_refs:
        check_references(source, sample, sentences, places, names)


def _some(texts: Texts) -> list[str]:
    return list(texts.take(np.arange(0, len(texts), len(texts) // _LINES + 1)))
