"""Opens tuning sets, and settles how their hypotheses are to be read and measured."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..errors import InputError
from ..formats.base import Source
from ..formats.input import Input
from ..formats.opening import open_source
from ..lists.preprocessing import SUBWORD_MARKERS, Preprocessing
from ..metrics import METRICS
from ..metrics.base import Metric
from ..metrics.function import FunctionMetric
from ..metrics.targets import Gain
from .options import MetricOptions
from .references import with_references


class Prepared(NamedTuple):
    sources: list[Source]
    metric: Metric
    preprocessing: Preprocessing
    spare_references: int


def prepare(
    sets: Sequence[Input],
    scoring: MetricOptions,
    closing: ExitStack,
    threads: int,
    by_id: bool = True,
) -> Prepared:
    """Opens the files and settles the metric, the tokeniser and the subword markers."""
    choices = {"auto": None, "keep": (), "undo": SUBWORD_MARKERS}
    subwords, spare = choices[scoring.subwords], 0
    sources: list[Source] = []
    for files in sets:
        required = [group for group in sources[0].groups if group.required] if sources else []
        source = open_source(files, closing, threads, required, by_id)
        source, subwords, unused = with_references(
            source, files, subwords, scoring.trust_refs, threads
        )
        if sources:
            if source.given_groups != sources[0].given_groups:
                raise source.error(0, "every tuning set needs the same --feature columns")
            source = replace(
                source,
                groups=sources[0].groups,
                first=sum(map(len, sources)),
            )
        sources.append(source)
        spare += unused
    first = sources[0]
    metric, tokenize = metric_for(sources, sets[0], scoring)
    preprocessing = Preprocessing(tokenize, scoring.lowercase, subwords or ())
    if first.source_sentences is not None:
        preprocessing = preprocessing._replace(
            tokenize_source=suitable_tokenizer(first.source_sentences.texts)
        )
    return Prepared(sources, metric, preprocessing, spare)


def metric_for(
    sources: Sequence[Source], files: Input, scoring: MetricOptions
) -> tuple[Metric, str]:
    """The metric, checked against what the input offers, and the tokeniser that suits the text."""
    first = sources[0]
    tokenize = scoring.tokenize or suitable_tokenizer(
        first.references.texts if first.references else first.first_texts(128)[1]
    )
    if isinstance(scoring.metric, FunctionMetric):
        return scoring.metric.for_lists(sources, scoring.tokenize, scoring.lowercase), tokenize
    kind = METRICS[scoring.metric or ("gain" if first.has_targets else "bleu")]
    for source in sources:
        if issubclass(kind, Gain) and not source.has_targets:
            raise InputError(
                f"--metric {kind.name} needs one number per hypothesis: give --targets"
            )
        if not issubclass(kind, Gain) and source.references is None:
            raise InputError(
                f"{kind.label} needs references: give --ref, or --targets and no --metric"
            )
        if not issubclass(kind, Gain) and files.targets is not None:
            raise InputError(
                f"--targets takes the place of --metric {kind.name}; they are a gain or a cost"
            )
    tokenizer = Tokenizer(scoring.tokenize or kind.usual_tokenizer(tokenize), scoring.lowercase)
    return kind(tokenizer), tokenize
