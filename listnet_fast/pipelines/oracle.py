"""Oracle selection: the hypothesis of each list that the metric likes best."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack

from .._support.arrays import Bytes
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from ..formats.text.nbest import Input
from ..formats.text.writing import best_lines
from ..loading import MetricOptions
from ..loading.opening import prepare
from .rescore import with_gaps
from .score import measured


def oracle(
    files: Input,
    scoring: MetricOptions = MetricOptions(),
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Bytes]:
    """The output of the `oracle` command, piece by piece: one line for each reference."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        (source,), metric, _, _ = prepare([files], scoring, closing, threads)
        chosen = measured(
            source,
            metric,
            lambda batch, x: best_lines(source, batch, metric.sign * x),
            threads,
            progress,
        )
        yield from with_gaps(chosen, source)
