"""train, score, rescore and SGD against Moses, sacreBLEU and the NumPy reference."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from listnet_fast._kernels import bleu
from listnet_fast._kernels.descent import Descent
from listnet_fast.checks.options import InputOptions
from listnet_fast.formats.batch import Batch
from listnet_fast.formats.input import Input
from listnet_fast.lists.shard import Shard
from listnet_fast.loading.opening import prepare
from listnet_fast.loading.options import MetricOptions
from listnet_fast.reference import passes as reference
from listnet_fast.solvers.sgd import schedule

from .harness import Row, Setup, extractor, kbmira, ours, train

_SACREBLEU = """
import sys
from sacrebleu import BLEU
bleu = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
refs = open(sys.argv[2]).readlines()
for line in open(sys.argv[1]):
    number, text, _ = line.split("|||", 2)
    print(bleu.sentence_score(text, [refs[int(number)]]).score)
"""


def _training(setup: Setup) -> Iterator[Row]:
    large = setup.process(train(setup.large))
    if setup.moses:
        for name, corpus, target in (("large", setup.large, 40), ("small", setup.small, 15)):
            steps = extractor(setup.moses, corpus), kbmira(setup.moses, setup.folder, corpus.width)
            theirs, mine = setup.process(*steps, once=True), setup.process(train(corpus))
            yield Row(
                f"`train`, {name} list",
                mine.seconds,
                "Moses extractor + kbmira",
                theirs.seconds,
                target,
            )
            auto = setup.process(train(corpus, "--add", "auto")).seconds
            yield Row(f"`train --add auto`, {name} list", auto, "the same", theirs.seconds, 1)
    yield Row("`train`, large list, peak memory", large.megabytes, "the limit", 250, 1, "MB")
    numpy = setup.process(train(setup.large, "--backend", "numpy"), once=True)
    yield Row(
        "`train`, large list", large.seconds, "`--backend numpy`", numpy.seconds, 40, binding=True
    )
    tokenised = setup.process(train(setup.large, "--tokenize", "13a"))
    large = setup.process(train(setup.large))
    yield Row(
        "`train --tokenize 13a`, large list", tokenised.seconds, "`none`", large.seconds, 1 / 1.3
    )
    rescore = partial(ours, "rescore", "--model", "model.json", "--nbest")
    small, rescored = (
        setup.process(rescore(setup.small.nbest)),
        setup.process(rescore(setup.large.nbest)),
    )
    yield Row("`rescore`, large list", rescored.seconds, "`train`", large.seconds, 1)
    yield Row(
        "`rescore`, large list, peak memory",
        rescored.megabytes,
        "the small list",
        small.megabytes,
        None,
        "MB",
    )


def _scoring(setup: Setup) -> Iterator[Row]:
    nbest, ref, _ = setup.large
    mine = setup.process(
        ours("score", "--nbest", nbest, "--ref", ref, "--tokenize", "none")
    ).seconds
    if setup.moses:
        theirs = setup.process([setup.moses / "sentence-bleu-nbest", ref], stdin=nbest, once=True)
        yield Row("`score`, large list", mine, "Moses sentence-bleu-nbest", theirs.seconds, 25)
    theirs = setup.process([sys.executable, "-c", _SACREBLEU, nbest, ref], once=True)
    yield Row("`score`, large list", mine, "sacreBLEU", theirs.seconds, 100)
    with ExitStack() as closing:
        prepared = prepare(
            [Input(setup.small.nbest, setup.small.ref)],
            MetricOptions(tokenize="none"),
            InputOptions(),
            closing,
            1,
        )
        split = prepared.metric.tokenizer
        pairs = [
            (b.words(split), split.groups(b.references)) for b in prepared.sets[0].source.batches()
        ]
    reused, full = (
        setup.call(lambda reuse=reuse: [bleu.statistics(*pair, reuse=reuse) for pair in pairs])
        for reuse in (True, False)
    )
    yield Row("BLEU counts with prefixes reused, small list", reused, "a full recount", full)


def _descent(setup: Setup) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for lists, size, width, target in ((900, 100, 14, 10), (2000, 300, 30, 4)):
        dense = random.uniform(-1, 1, (lists * size, width))
        batch = Batch.from_arrays(np.arange(lists + 1) * size, dense)
        gains = batch.dense @ random.normal(size=width) + 3 * random.normal(size=lists * size)
        shard = Shard.of(batch, gains[None].astype(np.float32), gains, np.arange(len(gains)))

        def descend(kind: type, shard: Shard = shard) -> None:
            state = kind(shard, np.zeros(len(shard.dense)), np.empty(0, np.int64), 1.0)
            for batches, rates in schedule(len(shard.ids), 100_000, 10, 0.1, 0, 2000):
                state.run(batches, rates, 0.0)

        mine, theirs = (
            setup.call(partial(descend, Descent)),
            setup.call(partial(descend, reference.Descent), once=True),
        )
        yield Row(
            f"100,000 SGD batches, {lists:,} × {size} × {width}",
            mine,
            "float32 NumPy",
            theirs,
            target,
            binding=True,
        )


def rows(setup: Setup) -> Iterator[Row]:
    yield from _training(setup)
    yield from _scoring(setup)
    yield from _descent(setup)
