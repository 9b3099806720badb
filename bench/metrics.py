"""chrF, chrF consensus and TER against fastchrf and sacreBLEU, from Python strings to scores."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from sacrebleu import TER

from listnet_fast._kernels import formula, overlap
from listnet_fast._support.parallel import each, thread_count
from listnet_fast._support.texts import TextLists
from listnet_fast._support.tokenizers import Tokenizer
from listnet_fast.metrics import METRICS

from .data import Corpus
from .harness import Row, Setup, calling

Strings = list[list[str]]

_SPLIT = Tokenizer("none")
_LISTS_PER_TASK = 32


def _strings(corpus: Corpus) -> tuple[Strings, Strings]:
    """Lists of one size, which fastchrf needs, and their references."""
    lists: dict[int, list[str]] = {}
    for line in corpus.nbest.read_text("utf-8").split("\n")[:-1]:
        number, text, _ = line.split(" ||| ", 2)
        lists.setdefault(int(number), []).append(text)
    refs, size = corpus.ref.read_text("utf-8").split("\n"), max(map(len, lists.values()))
    full = [number for number, texts in lists.items() if len(texts) == size]
    return [lists[number] for number in full], [[refs[number]] for number in full]


def _against(name: str, hyps: Strings, refs: Strings) -> np.ndarray:
    metric = METRICS[name](_SPLIT)
    sides = (metric.tokenizer.groups(TextLists.of(side)) for side in (hyps, refs))
    return metric.sentence(metric.statistics(*sides))


def _consensus(hyps: Strings, pairwise: bool) -> np.ndarray:
    words = _SPLIT.groups(TextLists.of(hyps))
    weights = np.ones((1, len(words.texts)))
    if pairwise:
        return overlap.pairwise_values(words, "chrf", weights)[0]
    return formula.values(formula.CHRF, overlap.aggregate_statistics(words, "chrf", weights)[0])


def _on_all_cores(work: Callable[[slice], np.ndarray], count: int) -> np.ndarray:
    parts = [slice(start, start + _LISTS_PER_TASK) for start in range(0, count, _LISTS_PER_TASK)]
    return np.concatenate(each(work, parts, thread_count(None)))


def _row(
    setup: Setup,
    work: str,
    ours: Callable[[], np.ndarray],
    peer: str,
    theirs: Callable[[], object],
    target: float,
) -> Row:
    """Times both, and fails unless they agree to the single precision that fastchrf has."""
    found, expected = ours(), []
    mine, peers = setup.race(calling(ours), calling(lambda: expected.append(theirs())))
    means = np.reshape(expected[0], (len(found), -1)).mean(axis=1)
    np.testing.assert_allclose(found, means, atol=1e-3)
    return Row.of(f"{work}, {len(found):,} hypotheses", mine, peer, peers, target)


def _chrf_rows(setup: Setup, hyps: Strings, refs: Strings) -> Iterator[Row]:
    from fastchrf import aggregate_chrf, pairwise_chrf

    few = hyps[::7]
    cases = [
        ("chrF", hyps, lambda s: _against("chrf", hyps[s], refs[s]), pairwise_chrf, refs),
        ("Aggregate chrF", hyps, lambda s: _consensus(hyps[s], False), aggregate_chrf, hyps),
        ("Pairwise chrF", few, lambda s: _consensus(few[s], True), pairwise_chrf, few),
    ]
    for work, lists, ours, theirs, others in cases:
        on_all_cores = partial(_on_all_cores, ours, len(lists))
        yield _row(setup, work, on_all_cores, "fastchrf", partial(theirs, lists, others), 10)


def rows(setup: Setup) -> Iterator[Row]:
    hyps, refs = _strings(setup.small)
    if find_spec("fastchrf"):
        yield from _chrf_rows(setup, hyps, refs)
    else:
        print("fastchrf is not installed, so chrF is not timed", file=sys.stderr)
    hyps, refs, ter = [texts[:5] for texts in hyps[::15]], refs[::15], TER()
    pairs = [(text, ref) for texts, ref in zip(hyps, refs, strict=True) for text in texts]
    yield _row(
        setup,
        "TER on one core",
        partial(_against, "ter", hyps, refs),
        "sacreBLEU",
        lambda: [ter.sentence_score(*pair).score for pair in pairs],
        100,
    )
