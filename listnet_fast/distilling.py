"""Oracle selection: the hypothesis of each list that the metric likes best."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from .arrays import Bytes
from .formats.nbest import Input
from .formats.writing import best_lines
from .loading import Scoring, prepare
from .parallel import thread_count
from .progress import Progress, quiet
from .rescoring import output_lines, with_gaps
from .scoring import measured


def oracle(
    files: Input,
    scoring: Scoring = Scoring(),
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Bytes]:
    """The output of the `oracle` command, piece by piece: one line for each reference."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        (source,), metric, _, spare = prepare([files], scoring, closing, threads)
        lines, sentences = output_lines(source), len(source) + spare
        chosen = measured(
            source,
            metric,
            lambda batch, x: best_lines(source, batch, metric.sign * x),
            threads,
            progress,
        )
        yield from with_gaps(chosen, lines)
        if source.keys is None and not source.layout.whole_lines:
            yield np.full(max(0, sentences - 1 - lines[-1]), ord("\n"), np.uint8)
