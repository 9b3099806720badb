"""BLEU statistics and BLEU+1, for all hypotheses of a list at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Doubles


def statistics(hyps: Sequence[list[str]], refs: Sequence[list[str]]) -> Doubles:
    """Both lengths, four match counts and four n-gram counts for each of a list's hypotheses."""
    texts = [*refs, *hyps]
    lengths = np.array([len(text) for text in texts])
    known = {word: k for k, word in enumerate({word for ref in refs for word in ref}, 1)}
    words = np.array([known.get(word, 0) for text in texts for word in text], np.int64)
    owner = np.repeat(np.arange(len(texts)), lengths)
    grams, matches = words, []
    for order in range(4):
        if order:  # an n-gram is the (n-1)-gram before a word, and that word; 0 never matches
            before = np.where(np.diff(owner, prepend=-1), 0, np.roll(grams, 1))
            pairs = np.where(before * words, before * (len(known) + 1) + words, 0)
            grams = np.unique(np.append(0, pairs), return_inverse=True)[1][1:]
        kinds = grams.max(initial=0) + 1
        counts = np.bincount(owner * kinds + grams, minlength=len(texts) * kinds).reshape(-1, kinds)
        matches.append(
            np.minimum(counts[len(refs) :], counts[: len(refs)].max(axis=0))[:, 1:].sum(axis=1)
        )
    hyp_len, ref_lens = lengths[len(refs) :], np.sort(lengths[: len(refs)])
    closest = ref_lens[np.abs(hyp_len[:, None] - ref_lens).argmin(axis=1)]
    totals = [np.maximum(hyp_len - n, 0) for n in range(4)]
    return np.array([hyp_len, closest, *matches, *totals], float)


def plus_one(stats: Doubles, smooth_unigrams: bool = False) -> Doubles:
    added = np.array([[smooth_unigrams], [1], [1], [1]])
    precision = (stats[2:6] + added) / np.maximum(stats[6:10] + added, 1)
    brevity = np.exp(np.minimum(0, 1 - stats[1] / np.maximum(stats[0], 1e-9)))
    values: Doubles = 100 * brevity * precision.prod(axis=0) ** 0.25
    return values
