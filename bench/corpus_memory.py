"""The peak memory of `train-feature`, on millions of made pairs and on a tenth of them.

Each run reads the whole corpus and writes its file. To save hours, each IBM model gets one round,
and an epoch of the other kinds ends after `_PARTS` of the parts in which a corpus is shuffled. Of
those, a network learns from every `_STEP`th batch. What is left out works on arrays of the same
size. Both corpora get the largest default network.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import listnet_fast as lf
from listnet_fast.features.corpus.store import Store
from listnet_fast.features.corpus.trainers import ibm

from .corpus_models import made_corpus
from .harness import Row, Setup

_PAIRS, _WORDS, _LENGTHS = 2_000_000, 1_000_000, range(4, 17)
_PARTS, _STEP = 2, 100
_NETWORKS = ("nce", "soul", "rbm")
_SIZES = {"embedding": 96, "hidden": 512}


def _sliced(owner: type, name: str, *bounds: int | None) -> AbstractContextManager[object]:
    """Makes a method give only a slice of its items."""
    method = getattr(owner, name)
    return patch.object(owner, name, lambda *given: islice(method(*given), *bounds))


def train_briefly(kind: str, src: str, tgt: str) -> None:
    sizes = _SIZES if kind in ("nce", "soul") else {}
    with ExitStack() as patches:
        patches.enter_context(patch.object(ibm, "ROUNDS", 1))
        patches.enter_context(_sliced(Store, "shuffled", _PARTS))
        if kind in _NETWORKS:
            from listnet_fast.features.corpus.trainers.descent import NgramLearner

            patches.enter_context(_sliced(NgramLearner, "batches", 0, None, _STEP))
        lf.train_feature(kind, src, tgt, "feature.model", epochs=1, threads=2, **sizes)


def rows(setup: Setup) -> Iterator[Row]:
    large, small = (made_corpus(setup.folder, n, _WORDS, _LENGTHS) for n in (_PAIRS, _PAIRS // 10))
    root = Path(__file__).parents[1]
    module = ["/usr/bin/env", f"PYTHONPATH={root}", sys.executable, "-m", __name__]
    for kind in ["ibm", "dwl", "sdwl", *(_NETWORKS if find_spec("torch") else ())]:
        peak, tenth = (
            setup.process([*module, kind, *files], once=True).megabytes for files in (large, small)
        )
        yield Row(f"`--kind {kind}`, {_PAIRS:,} made pairs", peak, "a tenth", tenth, unit="MB")


if __name__ == "__main__":
    train_briefly(*sys.argv[1:])
