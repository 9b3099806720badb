"""From files to `Lists`: each part is parsed, scored and packed at once; its text is dropped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._kernels import passes
from .._kernels.names import Names
from ..arrays import Codes, Doubles, Floats, Ints
from ..errors import InputError
from ..executors.base import Shards
from ..executors.threads import MemoryShards
from ..features import LEARNT, completed
from ..features.extend import Extender
from ..formats.batch import Batch, total_sign
from ..formats.nbest import Input, open_nbest
from ..formats.schema import TOTAL, Group, width_of
from ..formats.source import Source
from ..formats.streams import Path
from ..lists import spread
from ..lists.container import Lists, Reading
from ..lists.shard import Shard
from ..metrics import metric_class
from ..metrics.base import Metric
from ..metrics.references import SUBWORD_MARKERS, suitable_tokenizer, with_references
from ..metrics.targets import Gain
from ..parallel import each, thread_count
from ..progress import Progress, quiet
from ..texts import Texts, Tokenizer

if TYPE_CHECKING:
    from distributed import Client

_SHARD_BYTES = (1 << 20, 64 << 20)  # the least and the most input that makes one shard
_SHARDS_PER_THREAD = 4
_SURELY_FITS = 32 << 20  # so little input is read without asking how much memory there is
FEW_SPARSE = 64  # so few sparse features are better off as dense columns


class Scoring(NamedTuple):
    """How hypotheses are measured."""

    metric: str | None = None  # bleu, or gain if there are targets
    tokenize: str | None = None  # by default what suits the metric and the script
    lowercase: bool = False
    subwords: str = "auto"  # undo, keep, or undo those that the references lack
    trust_refs: bool = False  # do not check whether the references are shifted


class Storage(NamedTuple):
    """Where the lists are kept; docs/scale.md explains each. None of it changes the result."""

    max_memory: int | str | None = None  # bytes, or text such as "300M"
    cache: Path | None = None  # a folder
    scheduler: str | Client | None = None  # Dask's


class Notes(NamedTuple):
    """What reading a shard showed."""

    counts: Counter[str]
    sparse_names: Texts
    missed: bool  # whether a line lacked a dense feature


class Prepared(NamedTuple):
    sources: list[Source]
    metric: Metric
    reading: Reading
    spare_references: int


def prepare(
    sets: Sequence[Input], scoring: Scoring, closing: ExitStack, threads: int, by_id: bool = True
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
    reading = Reading(tokenize, scoring.lowercase, subwords or ())
    if first.sources is not None:
        reading = reading._replace(tokenize_source=suitable_tokenizer(first.sources.texts))
    return Prepared(sources, metric, reading, spare)


def metric_for(sources: Sequence[Source], files: Input, scoring: Scoring) -> tuple[Metric, str]:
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


def measure(batch: Batch, metric: Metric) -> tuple[Floats, Ints]:
    """Metric statistics, and the column of them that each row has."""
    if isinstance(metric, Gain):
        assert batch.targets is not None
        return metric.of(batch.targets), np.arange(len(batch.targets))
    assert batch.references is not None
    references = metric.tokenizer.groups(batch.references)
    return metric.statistics(batch.words(metric.tokenizer), references), batch.text_of


def build_shard(batches: Iterable[Batch], metric: Metric) -> tuple[Shard, Notes]:
    pieces = []
    counts: Counter[str] = Counter()
    for batch in batches:
        stats, columns = measure(batch, metric)
        pieces.append(Shard.of(batch, stats, metric.sign * metric.sentence(stats), columns))
        counts.update(batch.tally, lists=len(batch), lines=len(batch.row_of), rows=pieces[-1].rows)
        counts.update(
            repeats=len(batch.row_of) - len(batch.dense),
            unusable=len(batch.dense) - pieces[-1].rows,
        )
    return Shard.concatenate(pieces), Notes(counts, batch.names.texts(), bool(batch.missed.any()))


class Job(NamedTuple):
    """The lists to be read, and what turns them into shards."""

    sources: Sequence[Source]
    extender: Extender
    metric: Metric

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    def parts(self, threads: int) -> list[Source]:
        """Enough parts to keep so many threads busy."""
        step = int(np.clip(self.size // (_SHARDS_PER_THREAD * threads) + 1, *_SHARD_BYTES))
        return [part for source in self.sources for part in source.split(step)]

    def reader(self, progress: Progress) -> Callable[[Source], Iterator[Batch]]:
        size = self.size

        def batches(part: Source) -> Iterator[Batch]:
            for batch in self.extender.batches(part):
                yield batch
                progress("reading", len(batch.data), size)

        return batches


def _build(
    job: Job, sets: Sequence[Input], storage: Storage, threads: int, progress: Progress
) -> tuple[Shards, Sequence[Notes]]:
    if storage.scheduler is not None:
        from .cluster import build_on_workers

        return build_on_workers(job, sets, storage, progress)
    if storage.max_memory is not None or job.size > _SURELY_FITS:
        from ..executors.budget import Budget
        from .bounded import build_within

        return build_within(job, Budget.of(storage.max_memory), threads, progress)
    batches = job.reader(progress)
    built = each(lambda part: build_shard(batches(part), job.metric), job.parts(threads), threads)
    return MemoryShards([shard for shard, _ in built], threads), [notes for _, notes in built]


def load(
    sets: Sequence[Input],
    scoring: Scoring = Scoring(),
    features: Sequence[str] = ("length",),
    total: bool = True,
    threads: int | None = None,
    progress: Progress = quiet,
    storage: Storage = Storage(),
) -> Lists:
    """Reads tuning sets. `features` are the built-in ones; `total` allows the decoder's total."""
    threads = thread_count(threads)
    if storage.cache is not None:
        from .cache import cached

        def read() -> Lists:
            uncached = storage._replace(cache=None)
            return load(sets, scoring, features, total, threads, progress, uncached)

        return cached(read, sets, scoring, (list(features), total), storage, threads)
    with ExitStack() as closing:
        sources, metric, reading, spare = prepare(sets, scoring, closing, threads)
        reading = reading._replace(features=completed(features))
        extender = Extender.of(sources[0], reading)
        shards, notes = _build(Job(sources, extender, metric), sets, storage, threads, progress)
    groups = list(extender.groups)
    # To Moses a label such as comet_qe is sparse. Where no feature comes and goes, it is not.
    if not sources[0].omits_zeros and not any(n.missed or len(n.sparse_names) for n in notes):
        own = sources[0].groups
        groups[: len(own)] = [group._replace(required=True) for group in own]
    # Pooled runs were decoded with different weights, so their totals cannot be compared.
    comparable = all(source.has_total and len(source.files) == 1 for source in sources)
    notes[0].counts.update(pooled=not comparable)
    empty = sum(
        np.count_nonzero(np.diff(s.references.texts.offsets) == 0) for s in sources if s.references
    )
    notes[0].counts.update(spare_references=spare, empty_references=int(empty))
    return assemble(shards, notes, groups, metric, reading, total, threads)


def assemble(
    shards: Shards,
    notes: Sequence[Notes],
    groups: Sequence[Group],
    metric: Metric,
    reading: Reading,
    total: bool,
    threads: int,
) -> Lists:
    """Settles what no shard can know alone: the total's use, sparse numbering and scales."""
    counts: Counter[str] = Counter()
    for note in notes:
        counts.update(note.counts)
    unfit = counts["pooled"] or counts["disagreements"] or counts["no_total"]
    if groups and groups[-1].name == TOTAL and (unfit or not total):
        groups, counts["total_left_out"] = groups[:-1], total
    sparse_names, numbers = _numbered(notes)
    densify = len(sparse_names) <= FEW_SPARSE and LEARNT.keys().isdisjoint(reading.features)
    shards = shards.apply_each(
        Shard.settled, [(width_of(groups), own, len(sparse_names), densify) for own in numbers]
    )
    if densify:
        groups, sparse_names = [*groups, *map(Group, sparse_names)], Texts.of([])
    unknown = np.ones(width_of(groups))
    lists = Lists(
        shards=shards,
        ids=np.arange(counts["lists"]),
        groups=tuple(groups),
        sparse_names=sparse_names,
        metric=metric,
        reading=reading,
        counts=counts,
        total_sign=total_sign(counts),
        spread=unknown,
        gain_spread=1.0,
        extent=unknown,
        scale=unknown,
        unit=1.0,
        threads=threads,
    )
    return surveyed(lists)


def _numbered(notes: Sequence[Notes]) -> tuple[Texts, list[Codes]]:
    """The names of all sparse features, and the numbers that those of each shard have among them.

    Names of one kind, the files' or a built-in feature's, appear in the same order however the
    input is divided. The kinds take turns batch by batch, so they are put apart.
    """
    names = Names()
    numbers = [names.add(note.sparse_names) for note in notes]
    texts = names.texts()
    starts = texts.offsets[:-1]
    kinds = np.where(texts.data[starts] == ord("@"), texts.data[starts + 1], 0)
    if (kinds == kinds[:1]).all():
        return texts, numbers
    order = np.argsort(kinds, kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return texts.take(order), [places[own] for own in numbers]


def surveyed(lists: Lists) -> Lists:
    """The lists with their spreads measured, and scaled by them."""
    variances = lists.shards.implementation(passes.variances)
    spreads = spread.spreads(lists.sum(_histogram, variances), len(lists))
    lows, highs = zip(*lists.map(_range), strict=True)
    return replace(
        lists,
        spread=spreads[:-1],
        gain_spread=float(spreads[-1]),
        extent=np.max(highs, axis=0) - np.min(lows, axis=0),
        unit=2.0 ** np.frexp(spreads[-1])[1] if isinstance(lists.metric, Gain) else 1.0,
    ).scaled(1 / np.where(spreads[:-1] > 0, spreads[:-1], 1))


def _histogram(shard: Shard, variances: Callable[[Shard], Doubles]) -> Doubles:
    return spread.histogram(variances(shard))


def _range(shard: Shard) -> tuple[Doubles, Doubles]:
    return shard.low, shard.high
