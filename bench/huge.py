"""100 million hypotheses. It needs 35 GB in the temporary folder, so it runs only by name."""

from __future__ import annotations

from collections.abc import Iterator

from . import data
from .harness import Row, Setup, train
from .scale import repeated


def rows(setup: Setup) -> Iterator[Row]:
    lists = data.made(setup.folder, runs=1, lists=1000, size=100, words=10)
    corpus = repeated(lists, 1000, setup.folder)
    run = setup.process(train(corpus, "--max-memory", "2G"), once=True)
    corpus.nbest.unlink()
    work = f"`train --max-memory 2G`, 100 million hypotheses in {run.seconds:,.0f} s, peak memory"
    yield Row(work, run.megabytes, "the limit", 2000, 1, "MB")
