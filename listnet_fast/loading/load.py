"""Reads tuning sets, and decides where their shards are kept."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product

import numpy as np

from .._support.parallel import each, thread_count
from .._support.progress import Progress, quiet
from ..checks.model import profiles_of
from ..checks.options import InputOptions
from ..errors import InputError
from ..executors.base import Shards
from ..executors.budget import Budget
from ..executors.threads import MemoryShards
from ..features.base import Feature
from ..features.feature_set import FeatureSet
from ..features.models.filling import scoring_progress
from ..formats.input import Input
from ..lists.container import Lists
from ..lists.expectations import Expectations
from .assembly import assemble
from .building import Job, ShardReport, build_shard
from .inspection import Inspected
from .opening import prepare
from .options import MetricOptions, Storage
from .voting import FEW_SCORES, check_votes, count_scores, with_answer, with_stand_ins

_SURELY_FITS = 32 << 20  # so little input is read without asking how much memory there is


def load(
    sets: Sequence[Input],
    scoring: MetricOptions,
    options: InputOptions,
    features: Sequence[Feature],
    with_total: bool,
    threads: int | None = None,
    progress: Progress = quiet,
    storage: Storage = Storage(),
) -> Lists:
    """The lists with `features` computed.

    `with_total` allows the decoder's total as one more or, where the lists have no score at all,
    the features that stand in for one.
    """
    threads, specs = thread_count(threads), tuple(feature.spec for feature in features)
    if (storage.cache or storage.scheduler) and any(files.in_memory for files in sets):
        raise InputError("a cache or a scheduler needs lists in files, not Candidates")
    if storage.cache is not None:
        from .cache import cached

        def read() -> Lists:
            uncached = replace(storage, cache=None)
            return load(sets, scoring, options, features, with_total, threads, progress, uncached)

        return cached(
            read, sets, scoring, (options.settings(), specs, with_total), storage, threads
        )
    with ExitStack() as closing:
        openers = Budget.of(storage.max_memory).threads(threads) if storage.max_memory else threads
        opened, metric, preprocessing = prepare(
            sets, scoring, options, closing, openers, bounded=storage.max_memory is not None
        )
        scores = count_scores(opened[0].sample, opened[0].source.has_total)
        if with_total:
            features = with_stand_ins(features, scores)
        features = with_answer(features, options)
        if "answer" in sets[0].fields:
            check_votes("--field answer", features, options)
        for feature in features:
            feature.settle([inspected.source for inspected in opened])
        preprocessing = preprocessing._replace(features=tuple(x.spec for x in features))
        feature_set = FeatureSet(features, opened[0].source.schema, preprocessing)
        sources = [feature_set.weighed(inspected.source) for inspected in opened]
        progress = scoring_progress(features, sources, progress)
        for feature, source in product(features, sources):
            feature.check_tuning_set(source)
        job = Job(sources, feature_set, metric)
        shards, reports = _build(job, sets, storage, threads, progress)
    groups = list(job.feature_set.groups)
    # To Moses a label such as comet_qe is sparse. Where no feature comes and goes, it is not.
    if not sources[0].omits_zeros and not any(report.features_vary for report in reports):
        in_lists = sources[0].groups
        groups[: len(in_lists)] = [group._replace(required=True) for group in in_lists]
    # Pooled runs were decoded with different weights, so their totals cannot be compared.
    pooled = any(source.schema.pooled or not source.has_total for source in sources)
    lists = assemble(shards, reports, groups, metric, preprocessing, threads, with_total, pooled)
    sizes = [np.diff(source.references.texts.offsets) for source in sources if source.references]
    empty = sum(int(np.count_nonzero(size == 0)) for size in sizes)
    spare = sum(inspected.spare_references for inspected in opened)
    counts = lists.counts._replace(
        spare_references=spare, empty_references=empty, few_scores=scores <= FEW_SCORES
    )
    return replace(lists, counts=counts, expectations=_expectations(opened[0]))


def _expectations(inspected: Inspected) -> Expectations:
    source, schema = inspected.source, inspected.source.schema
    profiles = profiles_of(inspected.sample, schema)
    return Expectations(source.first_id or 0, schema.total_sign, inspected.shapes(), profiles)


def _build(
    job: Job, sets: Sequence[Input], storage: Storage, threads: int, progress: Progress
) -> tuple[Shards, Sequence[ShardReport]]:
    if storage.scheduler is not None:
        from .cluster import build_on_workers

        return build_on_workers(job, sets, storage, progress)
    if (
        storage.max_memory is not None
        or sum(source.work[-1] for source in job.sources) > _SURELY_FITS
    ):
        from .bounded import build_within

        return build_within(job, Budget.of(storage.max_memory), threads, progress)
    return build_in_memory(job, threads, progress)


def build_in_memory(
    job: Job, threads: int, progress: Progress = quiet
) -> tuple[Shards, Sequence[ShardReport]]:
    batches = job.reader(progress)
    built = each(lambda part: build_shard(batches(part), job.metric), job.parts(threads), threads)
    return MemoryShards([shard for shard, _ in built], threads), [report for _, report in built]
