"""Baselines that bring their own choices: another model, or a file of outputs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from .._kernels.screen import first_highest
from .._support.arrays import Doubles, Floats, Ints
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..checks.belonging import check_references
from ..checks.overlap import fingerprints, were_tuned_on
from ..errors import InputError, counted, note, printable, quoted
from ..features import SELECTORS
from ..features.length import PER_TOKEN
from ..formats.base import Source
from ..formats.batch import Batch, Request
from ..formats.input import Input
from ..formats.memory import without_markers
from ..formats.opening import open_source
from ..formats.schema import feature_name
from ..formats.sentences import read_sentences
from ..formats.speech.output import ids_of
from ..formats.streams import Path, name_of, read_chunks, read_utf8
from ..loading.building import measure
from ..loading.inspection import Inspected
from ..metrics.base import Metric
from ..metrics.targets import Gain
from ..model.model import Model
from ..pipelines.prepared import PreparedModel, as_model
from .baselines import Baseline
from .options import MAJORITY
from .rereading import kept


class Rival:
    """What --baseline names, if that is no rule.

    Args:
        given: A model, the path of one or of a file of outputs, or one of the `SELECTORS`.
        closing: Keeps the copy of a pipe.
        name: What reports call a model that has no file.
        answer: What the majority is of. A model has its own.
    """

    def __init__(
        self,
        given: str | Model,
        closing: ExitStack,
        name: str = "the other model",
        answer: str | None = None,
    ) -> None:
        self.model: Model | None = None
        self.answer = answer if given == MAJORITY else None
        if isinstance(given, Model):
            self.model, self.name = given, name
        elif given in SELECTORS:
            self.model, self.name = as_model(given), f"the choice by {given}"
        else:
            self.path, shown = kept(given, closing), printable(name_of(given).removeprefix("./"))
            if _is_model(self.path):
                self.model, self.name = Model.load(self.path), f"the model {shown}"
            else:
                self.name = f"the output in {shown}"

    def baselines(
        self,
        like: PreparedModel,
        sets: Sequence[Input],
        metrics: Sequence[Metric],
        progress: Progress = quiet,
    ) -> list[Baseline]:
        """One for each metric. The lists are read with the options of `like`."""
        parts: list[tuple[Texts, list[Floats]]] = []
        for files in sets:
            with ExitStack() as closing:
                if self.model is not None:
                    options = replace(like.options, answer=self.answer)
                    model = PreparedModel(self.model, like.runtime, options)
                    # The model that it is set against may have further columns.
                    known = {x: path for x, path in files.features.items() if self._weighs(x)}
                    lists = model.open(
                        files._replace(features=known), closing, with_references=True
                    )
                    parts += self._choices_of_model(model, lists, metrics, progress)
                elif len(sets) == 1:
                    lists = like.open(files, closing, with_references=True)
                    parts += self._choices_in_file(like, lists, files, metrics)
                else:
                    raise InputError("a file of outputs cannot be the baseline of several sets")
        texts = Texts.concatenate([texts for texts, _ in parts])
        by_metric = zip(*(stats for _, stats in parts), strict=True)
        return [Baseline(self.name, np.concatenate(x, axis=1), texts=texts) for x in by_metric]

    def _weighs(self, name: str) -> bool:
        assert self.model is not None
        return any(x + feature_name(name) in self.model.weights for x in ("", PER_TOKEN))

    def _choices_of_model(
        self, model: PreparedModel, lists: Inspected, metrics: Sequence[Metric], progress: Progress
    ) -> list[tuple[Texts, list[Floats]]]:
        prints: list[Ints] = []

        def choose(batch: Batch, scores: Doubles) -> tuple[Texts, list[Floats]]:
            prints.append(fingerprints(batch))
            rows = first_highest(scores, batch.bounds)
            texts = texts_of(batch, rows)
            targets = None if batch.targets is None else batch.targets[rows]
            return texts, [_measure(batch, texts, targets, metric) for metric in metrics]

        try:
            parts = list(model.scored(lists, choose, progress, targets=need_targets(metrics)))
        except InputError as error:
            raise InputError(f"{error} (for the baseline, {self.name})") from None
        if seen := int(were_tuned_on(np.concatenate(prints), model.model.tuned_on).sum()):
            note(f"{self.name} was tuned on {seen:,} of these sentences, which flatters it")
        return parts

    def _choices_in_file(
        self, like: PreparedModel, lists: Inspected, files: Input, metrics: Sequence[Metric]
    ) -> list[tuple[Texts, list[Floats]]]:
        source, parts = lists.source, []
        files = files._replace(encoding=_encoding_of(self.path, files))
        outputs = _records(self.path, source, files) if source.format.writes_records else None
        if outputs is None:
            outputs = _lines(self.path, lists, files.encoding, like.options.trust_refs)
        outputs = without_markers(outputs, source.subwords)
        for batch in source.batches(Request(targets=need_targets(metrics))):
            texts = outputs.part(batch.first, batch.first + len(batch))
            targets = None if batch.targets is None else _targets_of(texts, batch, source)
            parts.append((texts, [_measure(batch, texts, targets, metric) for metric in metrics]))
        return parts


def need_targets(metrics: Sequence[Metric]) -> bool:
    return any(isinstance(metric, Gain) for metric in metrics)


def texts_of(batch: Batch, rows: Ints) -> Texts:
    """The texts of some rows; empty ones if the lists have none."""
    if not len(batch.texts):
        return Texts.of([""] * len(rows))
    return batch.texts.texts.take(batch.text_of[rows])


def _measure(batch: Batch, texts: Texts, targets: Doubles | None, metric: Metric) -> Floats:
    """The (statistics, lists) of one text for each of the batch's lists."""
    count = len(batch)
    alone = Batch.from_arrays(
        np.arange(count + 1), np.empty((count, 0)), texts=texts, targets=targets
    )
    alone.references, alone.sources = batch.references, batch.sources
    return measure(alone, metric)[0]


def _is_model(path: Path) -> bool:
    """Whether it is a JSON object with a format number and, unless it is cut off, weights."""
    text = b"".join(read_chunks(path, "latin-1")).decode("latin-1")  # which takes any bytes
    if not re.match(r"[^ -~]*\s*\{", text) or not re.search(r'"format"\s*:\s*\d', text):
        return False
    return '"weights"' in text or os.fspath(path).endswith(".json")


def _encoding_of(path: Path, files: Input) -> str:
    """`rescore` writes UTF-8 whatever it reads. Any other output is encoded as the lists are."""
    try:
        read_utf8(path)
    except InputError:
        return files.encoding
    return "utf-8"


def _lines(path: Path, lists: Inspected, encoding: str, trusted: bool) -> Texts:
    """Each list's line of a file that is laid out as a file of references is."""
    source, name = lists.source, name_of(path)
    sentences, places = read_sentences([path], source, encoding, "output")
    expected = max(source.sentences, int(places.max()) + 1)
    if (filled := len(sentences.texts.without_blank_ending())) > expected:
        raise InputError(
            f"{name} has {counted(filled, 'line')}, but there are {counted(expected, 'sentence')}"
        )
    if not trusted:
        try:
            check_references(
                source, lists.sample, sentences.part(0, int(places.max()) + 1), places, [name]
            )
        except InputError as error:
            raise InputError(str(error).replace("the references", "the outputs")) from None
    return sentences.texts.take(places)


def _records(path: Path, source: Source, files: Input) -> Texts | None:
    """Each list's text in a file such as `rescore` writes for it; None for any other file."""
    alone = files._replace(
        nbest=path, refs=(), src=None, targets=None, features={}, systems=(), format=None
    )
    with ExitStack() as closing:
        try:
            records = open_source(alone, closing, 1)
        except InputError:
            return None
        if type(records.format) is not type(source.format):
            return None
        if len(records) < records.line_bounds[-1]:
            raise InputError(f"{records.name}: a baseline has one output for each id, not a list")
        texts = [x for batch in records.batches() for x in texts_of(batch, batch.bounds[:-1])]
    by_id = dict(zip(ids_of(records), texts, strict=True))
    for position, key in enumerate(ids_of(source)):
        if key not in by_id:
            raise source.error(position, f"{records.name} has no output for this id")
    return Texts.of(by_id[key] for key in ids_of(source))


def _targets_of(texts: Texts, batch: Batch, source: Source) -> Doubles:
    """The target of each output, which only a hypothesis with the same words can supply."""
    assert batch.targets is not None
    found = np.empty(len(batch))
    for i, text in enumerate(texts):
        rows = np.arange(batch.bounds[i], batch.bounds[i + 1])
        same = rows[[x.split() == text.split() for x in texts_of(batch, rows)]]
        if not len(same) or (len(same) > 1 and not text.strip()):
            cause = f"the baseline's output {quoted(text)} is not one hypothesis of this list"
            raise source.error(batch.first + i, f"{cause}, so it has no target")
        found[i] = batch.targets[same].mean()
    return found
