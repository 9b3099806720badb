"""The sentence-level metric of every hypothesis, in input order."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from .arrays import Doubles
from .formats.nbest import Input
from .formats.source import BATCH_BYTES, Source
from .loading import Scoring, measure, prepare
from .parallel import stream, thread_count
from .progress import Progress, quiet


def score(
    files: Input,
    scoring: Scoring = Scoring(),
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Doubles]:
    """The values, a stretch of lines at a time."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        (source,), metric, _, _ = prepare([files], scoring, closing, threads, by_id=False)
        size = source.size

        def work(part: Source) -> Doubles:
            values = []
            for batch in part.batches():
                stats, columns = measure(batch, metric)
                values.append(metric.sentence(stats)[columns[batch.row_of]])
            progress("scoring", part.size, size)
            return np.concatenate(values)

        yield from stream(work, source.split(4 * BATCH_BYTES), threads)
