"""The sentence-level metric of every hypothesis, in input order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from .._support.arrays import Doubles
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from ..formats.batch import Batch
from ..formats.streaming import streamed
from ..formats.text.indexed import Source
from ..formats.text.nbest import Input
from ..loading import MetricOptions
from ..loading.building import measure
from ..loading.opening import prepare
from ..metrics.base import Metric

Result = TypeVar("Result")


def measured(
    source: Source,
    metric: Metric,
    use: Callable[[Batch, Doubles], Result],
    threads: int,
    progress: Progress = quiet,
) -> Iterator[Result]:
    """use(batch, each row's metric) for every batch, computed in threads and yielded in order."""

    def read(part: Source) -> Iterator[Result]:
        for batch in part.batches():
            stats, columns = measure(batch, metric)
            yield use(batch, metric.sentence(stats)[columns])

    return streamed(source, read, "scoring", threads, progress)


def score(
    files: Input,
    scoring: MetricOptions = MetricOptions(),
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Doubles]:
    """The values, a stretch of lines at a time."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        (source,), metric, _, _ = prepare([files], scoring, closing, threads, by_id=False)
        yield from measured(source, metric, lambda batch, x: x[batch.row_of], threads, progress)
