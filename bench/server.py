"""`Reranker.rank` on 16 hypotheses, against a bare weighted sum of the same Python lists."""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

import listnet_fast as lf

from .harness import Row, Setup, calling

_SIZE, _REQUESTS = 16, 500

Request = tuple[list[str], list[float], dict[str, list[float]]]


def _requests(nbest: Path) -> list[Request]:
    """The texts, totals and features of the lists that are long enough."""
    requests = []
    with gzip.open(nbest, "rt", encoding="utf-8") as file:
        for _, lines in groupby((line.split(" ||| ") for line in file), lambda fields: fields[0]):
            _, texts, fields, totals = zip(*list(lines)[:_SIZE], strict=True)
            columns = list(zip(*map(str.split, fields), strict=True))
            features = {
                names[0][:-1]: list(map(float, values))
                for names, values in zip(columns[::2], columns[1::2], strict=True)
            }
            if len(texts) == _SIZE:
                requests.append((list(texts), list(map(float, totals)), features))
    return requests[:_REQUESTS]


def rows(setup: Setup) -> Iterator[Row]:
    if setup.real is None:
        return
    nbest, ref = setup.real / "t5-en-de/nbest.gz", setup.real / "t5-en-de/ref.gz"
    requests = _requests(nbest)
    weights = np.ones(len(requests[0][2]))

    def weighted_sums() -> None:
        for _, _, features in requests:
            np.argsort(-(weights @ np.array(list(features.values()))))

    for name, add, limit in (("the default model", (), 8), ("an `--add auto` model", "auto", 30)):
        rank = lf.Reranker(lf.fit(lf.read(nbest, ref, add=add))).rank
        runs = setup.race(
            calling(lambda rank=rank: [rank(*request) for request in requests]),
            calling(weighted_sums),
        )
        ours, theirs = (run.times(1e6 / len(requests)) for run in runs)
        yield Row.of(f"`rank`, {name}", ours, "NumPy's sum and argsort", theirs, 1 / limit, "µs")
