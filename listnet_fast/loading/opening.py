"""Opens tuning sets, and settles how their hypotheses are to be read and measured."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..errors import InputError
from ..formats.text.indexed import Source
from ..formats.text.nbest import Input, open_nbest
from ..lists.container import Preprocessing
from ..metrics import metric_class
from ..metrics.base import Metric
from ..metrics.targets import Gain
from .options import MetricOptions
from .references import SUBWORD_MARKERS, with_references


class Prepared(NamedTuple):
    sources: list[Source]
    metric: Metric
    reading: Preprocessing
    spare_references: int


def prepare(
    sets: Sequence[Input],
    scoring: MetricOptions,
    closing: ExitStack,
    threads: int,
    by_id: bool = True,
) -> Prepared:
    """Opens the files and settles the metric, the tokeniser and the subword markers."""
    choices = {"auto": None, "keep": (), "undo": tuple(SUBWORD_MARKERS)}
    if scoring.subwords not in choices:
        raise InputError(f'--subwords is "{scoring.subwords}"; choose from {", ".join(choices)}')
    subwords, spare = choices[scoring.subwords], 0
    sources: list[Source] = []
    for files in sets:
        required = [group for group in sources[0].groups if group.required] if sources else []
        source = open_nbest(files, closing, threads, required, by_id)
        source, subwords, unused = with_references(
            source, files, subwords, scoring.trust_refs, threads
        )
        if sources:
            if source.given_groups != sources[0].given_groups:
                raise source.error(0, "every tuning set needs the same --feature columns")
            source = replace(
                source,
                groups=sources[0].groups,
                marks=sources[0].marks,
                first=sum(map(len, sources)),
            )
        sources.append(source)
        spare += unused
    first = sources[0]
    metric, tokenize = metric_for(sources, sets[0], scoring)
    reading = Preprocessing(tokenize, scoring.lowercase, subwords or ())
    if first.sources is not None:
        reading = reading._replace(tokenize_source=suitable_tokenizer(first.sources.texts))
    return Prepared(sources, metric, reading, spare)


def metric_for(
    sources: Sequence[Source], files: Input, scoring: MetricOptions
) -> tuple[Metric, str]:
    """The metric, checked against what the input offers, and the tokeniser that suits the text."""
    first = sources[0]
    kind = metric_class(scoring.metric or ("gain" if first.has_targets else "bleu"))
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
    tokenize = scoring.tokenize or suitable_tokenizer(
        first.references.texts if first.references else first.first_texts(128)[1]
    )
    tokenizer = Tokenizer(scoring.tokenize or kind.usual_tokenizer(tokenize), scoring.lowercase)
    return kind(tokenizer), tokenize
