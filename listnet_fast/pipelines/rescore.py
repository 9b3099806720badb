"""Applies a model to n-best lists, a few at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from .._kernels import screen
from .._kernels.names import Names
from .._support.arrays import Bytes, Doubles, Ints
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..errors import InputError
from ..features.extend import SUITABLE, FeatureSet
from ..features.length import PER_TOKEN
from ..formats.batch import Batch
from ..formats.schema import TOTAL, ColumnGroup
from ..formats.streaming import streamed
from ..formats.text import writing
from ..formats.text.indexed import BATCH_BYTES, Source
from ..formats.text.nbest import Input, open_nbest
from ..lists.container import Preprocessing
from ..model import Model

MAX_MISSING_IDS = 1_000_000
_ENOUGH_LISTS = 16

Result = TypeVar("Result")


class Scorer:
    """A model's weights, laid out for batches that have these dense `groups`."""

    def __init__(self, model: Model, groups: tuple[ColumnGroup, ...]) -> None:
        columns = [np.zeros(0)]
        for group in groups:
            columns.append(np.ravel(model.weights.get(group.name, np.zeros(group.width))))
            if len(columns[-1]) != group.width:
                raise InputError(
                    f"{group.name} has {group.width} values, expected {len(columns[-1])}"
                )
        self._dense = np.concatenate(columns, dtype=np.float64)
        single = [item for item in model.weights.items() if not isinstance(item[1], list)]
        self._names = Names()
        self._names.add(Texts.of([name for name, _ in single]))
        # The last is for names that the model lacks.
        self._by_name = np.array([value for _, value in single] + [0.0])
        self._network, self._groups = model.network, groups

    def __call__(self, batch: Batch) -> Doubles:
        """Each row's score; minus infinity for one with an infinite value or a filler."""
        scores = screen.dense_scores(batch.dense, self._dense)
        usable = batch.screen()[0]
        if batch.sparse is not None:
            weights = self._by_name[self._names.find(batch.names.texts())]
            with np.errstate(invalid="ignore"):
                terms = weights[batch.sparse.indices] * batch.sparse.values
                scores += np.bincount(batch.sparse.entry_rows(), terms, len(scores))
        if self._network:
            scores += self._network.scores(batch, self._groups, usable)
        return np.where(usable & ~np.isnan(scores), scores, -np.inf)


def consensus_model(name: str) -> Model:
    """The model that chooses by one of `features.SELECTORS` alone."""
    return Model({f"@{name}": 1.0}, reading=Preprocessing(SUITABLE, features=(name,)))


def open_for(model: Model, files: Input, closing: ExitStack, threads: int) -> Source:
    """The lists, read as the model's own were."""
    # Only dense scores get a per-token version, so those that had one must be dense again.
    dense = {
        name.removeprefix(PER_TOKEN): np.size(value)
        for name, value in model.weights.items()
        if name.startswith(PER_TOKEN) and name != PER_TOKEN + TOTAL
    }
    optional = [ColumnGroup(*item) for item in dense.items() if item[0] not in model.required]
    source = open_nbest(files, closing, threads, model.required_groups + optional)
    # In a few lists even the features on every line may be sparse ones that are simply unseen.
    steady = [g.name for g in source.groups if g.required or len(source) >= _ENOUGH_LISTS]
    found = (group.name in model.weights for group in source.groups + source.given_groups)
    if steady and not any(found) and not all(name.startswith("@") for name in model.weights):
        raise source.error(0, f"the lists have none of the model's features, but {steady[0]}")
    return replace(source, cleaning=source.cleaning + model.reading.subwords)


def scored(
    model: Model,
    source: Source,
    use: Callable[[Batch, Doubles], Result],
    threads: int,
    progress: Progress = quiet,
    marked: bool = False,
) -> Iterator[Result]:
    """use(batch, scores) for every batch, computed in threads and yielded in order."""
    feature_set = FeatureSet.of(source, model.reading)
    try:
        score = Scorer(model, feature_set.groups)
    except InputError as error:
        raise source.error(0, str(error)) from None
    needs_total = model.needs_total

    def read(part: Source) -> Iterator[Result]:
        return (
            use(batch, score(batch)) for batch in feature_set.batches(part, needs_total, marked)
        )

    part_bytes = BATCH_BYTES // 2 if marked else BATCH_BYTES
    yield from streamed(source, read, "rescoring", threads, progress, part_bytes)


def output_lines(source: Source) -> Ints:
    """The line of the output, from 0, that belongs to each list."""
    ids, first_id = source.ids, source.first_id
    if source.keys is not None or source.layout.whole_lines:
        return np.arange(len(source))
    if first_id is None and ids[0] == 1:
        raise source.error(
            0,
            "the ids start at 1: give --first-id 1 if they count from 1, "
            "or --first-id 0 if sentence 0 is missing",
        )
    lines = ids - (first_id or 0)
    if lines[0] < 0:
        raise source.error(0, f"id {ids[0]} is below --first-id {first_id}")
    too_far = lines - np.arange(len(lines)) > MAX_MISSING_IDS
    if too_far.any():
        position = int(too_far.argmax())
        raise source.error(
            position,
            f"the gaps before id {ids[position]} are past the limit of {MAX_MISSING_IDS:,} missing "
            "ids; renumber the lists or give --first-id",
        )
    return lines


def with_gaps(chosen: Iterator[Texts], source: Source) -> Iterator[Bytes]:
    """A line for each list, with an empty line for each missing id."""
    lines = output_lines(source)
    gaps = np.diff(lines, prepend=-1) - 1
    for texts in chosen:
        before, gaps = np.repeat(texts.offsets[:-1], gaps[: len(texts)]), gaps[len(texts) :]
        yield np.insert(texts.joined(), before, ord("\n"))
    if source.keys is None and not source.layout.whole_lines:
        yield np.full(max(0, source.sentences - 1 - lines[-1]), ord("\n"), np.uint8)


def rescore(
    model: Model,
    files: Input,
    reorder: bool = False,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Bytes]:
    """The output of the `rescore` command, piece by piece."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        source = open_for(model, files, closing, threads)
        if reorder:
            whole = partial(writing.reordered, source)
            yield from scored(model, source, whole, threads, progress, marked=True)
            return
        chosen = scored(model, source, partial(writing.best_lines, source), threads, progress)
        yield from with_gaps(chosen, source)
