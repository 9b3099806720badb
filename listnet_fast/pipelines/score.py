"""The sentence-level metric of every hypothesis, and the hypotheses that it likes best."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from .._support.arrays import Bytes, Doubles
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..checks.options import InputOptions
from ..checks.unused import note_counts
from ..errors import OptionError
from ..formats.base import Source
from ..formats.batch import Batch, Request
from ..formats.counts import Counts
from ..formats.input import Input
from ..formats.streaming import streamed
from ..formats.streams import Path
from ..loading.building import measure
from ..loading.opening import prepare
from ..loading.options import MetricOptions
from ..metrics import METRICS
from ..metrics.base import Metric
from .rescore import best_lines, by_line, marked_table, output_of

Result = TypeVar("Result")


def score(
    files: Input,
    scoring: MetricOptions,
    options: InputOptions = InputOptions(),
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Doubles]:
    """The values in input order, a stretch of lines at a time."""
    scoring, threads = replace(scoring, metric=scoring.metric or "bleu"), thread_count(threads)
    is_target = isinstance(scoring.metric, str) and METRICS[scoring.metric].from_targets
    if files.targets is not None or is_target:
        raise OptionError("score computes a metric from references, so it takes no targets")
    with ExitStack() as closing:
        (lists,), metric, _ = prepare([files], scoring, options, closing, threads, by_id=False)
        note_counts(Counts(spare_references=lists.spare_references))
        yield from _measured(lists.source, metric, by_line, threads, progress)


def oracle(
    files: Input,
    scoring: MetricOptions,
    options: InputOptions = InputOptions(),
    threads: int | None = None,
    progress: Progress = quiet,
    with_ids: str | None = None,
    out: Path = "-",
) -> Iterator[Bytes]:
    """The output of the `oracle` command, piece by piece: one line for each reference."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        (lists,), metric, _ = prepare([files], scoring, options, closing, threads)
        source = lists.source
        if source.format.keeps_table and not with_ids:
            values = _measured(source, metric, by_line, threads, progress)
            yield from marked_table(source, (metric.sign * x for x in values), False, out)
            return

        def best(batch: Batch, values: Doubles) -> Texts:
            return best_lines(source, batch, metric.sign * values, with_ids)

        yield from output_of(_measured(source, metric, best, threads, progress), source, with_ids)


def _measured(
    source: Source,
    metric: Metric,
    use: Callable[[Batch, Doubles], Result],
    threads: int,
    progress: Progress,
) -> Iterator[Result]:
    """use(batch, each row's metric) for every batch, computed in threads and yielded in order."""

    def read(part: Source) -> Iterator[Result]:
        for batch in part.batches(Request(targets=metric.from_targets)):
            stats, columns = measure(batch, metric)
            yield use(batch, metric.sentence(stats)[columns])

    return streamed(source, read, "scoring", threads, progress)
