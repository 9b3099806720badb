"""What the tests of the metrics share."""

import gzip

import numpy as np
import pytest

from listnet_fast._support.texts import TextLists
from listnet_fast._support.tokenizers import Tokenizer
from listnet_fast.metrics import METRICS


def measured(name, hyps, refs):
    metric = METRICS[name](Tokenizer("none"))
    split = metric.tokenizer.groups
    stats = metric.statistics(split(TextLists.of(hyps)), split(TextLists.of(refs)))
    assert len(stats) == metric.width
    return metric, stats


def pairs(hyps, refs):
    return [(hyp, ref) for group, ref in zip(hyps, refs, strict=True) for hyp in group]


def assert_equals_sacrebleu(name, oracle, hyps, refs):
    """Compares every sentence, and the corpus of each list's first hypothesis."""
    metric, stats = measured(name, hyps, refs)
    expected = [oracle.sentence_score(*pair).score for pair in pairs(hyps, refs)]
    np.testing.assert_allclose(metric.sentence(stats), expected, rtol=0, atol=1e-9)
    streams = [[r[k] if k < len(r) else None for r in refs] for k in range(max(map(len, refs)))]
    corpus = oracle.corpus_score([group[0] for group in hyps], streams).score
    sums = stats[:, TextLists.of(hyps).bounds[:-1]].sum(axis=1, dtype=np.float64)
    assert metric.corpus(sums) == pytest.approx(corpus, abs=1e-9)


def real_lists(folder, count):
    """The hypotheses and references of the first lists in a folder of real ones."""

    def lines(path):
        return gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]

    hyps = [[] for _ in range(count)]
    for number, text, *_ in (line.split("|||") for line in lines(folder / "nbest.gz")):
        if int(number) < count:
            hyps[int(number)].append(text)
    return hyps, list(zip(*map(lines, sorted(folder.glob("ref*"))), strict=True))[:count]
