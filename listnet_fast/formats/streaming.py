"""One pass over a source on all cores, holding only a few batches at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from .._support.parallel import Result, stream
from .._support.progress import Progress
from .base import BATCH_BYTES, Source

_SECTION = 256 * BATCH_BYTES  # divided into parts at one time, so that those do not pile up


def streamed(
    source: Source,
    read: Callable[[Source], Iterable[Result]],
    stage: str,
    threads: int,
    progress: Progress,
    part_bytes: int = BATCH_BYTES,
) -> Iterator[Result]:
    """All that read(part) yields for each part of the source, in order."""
    size = source.size

    def work(part: Source) -> list[Result]:
        results = list(read(part))
        progress(stage, part.size, size)
        return results

    for section in source.split(_SECTION):
        for results in stream(work, section.split(part_bytes), threads):
            yield from results
