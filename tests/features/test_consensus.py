"""The consensus kernels against sacreBLEU and plain counting."""

from collections import Counter

import generated_text
import numpy as np
import pytest
from sacrebleu import BLEU, CHRF

from listnet_fast._kernels import overlap
from listnet_fast._support.texts import TextLists
from listnet_fast._support.tokenizers import Tokenizer

ORACLES = {
    "bleu": BLEU(tokenize="none", smooth_method="add-k", effective_order=True),
    "chrf": CHRF(),
}


def weighted_lists(count):
    lists = generated_text.lists(14, count)[0] + generated_text.lists(15, count, 2)[0]
    lists += [[], [""], ["a a a a a a a", "a a", "a a a a a a a a a", "a a"]]
    hyps = Tokenizer("none").groups(TextLists.of(lists))
    size = len(hyps.texts)
    weights = np.stack([np.ones(size), np.random.default_rng(16).exponential(size=size) ** 4])
    spans = [slice(*hyps.bounds[g : g + 2]) for g in range(len(lists))]
    return hyps, weights, [pair for pair in zip(lists, spans, strict=True) if pair[0]]


def grams(text, utility, order):
    units = text.split() if utility == "bleu" else "".join(text.split())
    return Counter(tuple(units[i : i + order]) for i in range(len(units) - order + 1))


def against_mean(texts, shares, utility, order):
    """Per text: its n-grams, the mean number of them, and the matches clipped at the mean."""
    counts, mean = [grams(text, utility, order) for text in texts], Counter()
    for count, share in zip(counts, shares, strict=True):
        mean.update({gram: share * n for gram, n in count.items()})
    rows = [(c.total(), mean.total(), sum(min(n, mean[g]) for g, n in c.items())) for c in counts]
    return np.transpose(rows)


@pytest.mark.parametrize("utility", ORACLES)
def test_aggregate_clips_at_the_mean_counts(utility):
    hyps, weights, lists = weighted_lists(30)
    found = overlap.aggregate_statistics(hyps, utility, weights)
    for stats, row in zip(found, weights, strict=True):
        for texts, span in lists:
            orders = [
                against_mean(texts, row[span] / row[span].sum(), utility, n) for n in range(1, 7)
            ]
            if utility == "bleu":
                expected = [
                    *orders[0][:2],
                    *(o[2] for o in orders[:4]),
                    *(o[0] for o in orders[:4]),
                ]
            else:
                expected = np.concatenate(orders)
            np.testing.assert_allclose(stats[:, span], expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("utility", ORACLES)
def test_pairwise_is_the_mean_of_sacrebleus_scores(utility):
    hyps, weights, lists = weighted_lists(15)
    found = overlap.pairwise_values(hyps, utility, weights)
    for texts, span in lists:
        scores = [[ORACLES[utility].sentence_score(h, [r]).score for h in texts] for r in texts]
        shares = weights[:, span] / weights[:, span].sum(axis=1, keepdims=True)
        np.testing.assert_allclose(found[:, span], shares @ scores, rtol=0, atol=1e-7)


@pytest.mark.parametrize("utility", ORACLES)
@pytest.mark.parametrize("kernel", [overlap.aggregate_statistics, overlap.pairwise_values])
def test_equal_texts_tie_exactly_and_the_scale_of_weights_is_free(kernel, utility):
    hyps = Tokenizer("none").groups(TextLists.of([["a b c", "b c d e", "c a b", "a", "a b c"]]))
    weights = np.array([[0.3, 0.7, 0.11, 0.13, 0.01], [1] * 5, [0] * 5, [1e308] * 5, [1e-320] * 5])
    found = kernel(hyps, utility, weights)
    np.testing.assert_array_equal(found[..., 0], found[..., 4])
    assert (found[2:] == found[1]).all()
    assert (found[0] != found[1]).any()


@pytest.mark.parametrize("weights", [[[1.0]], [[1.0, -1.0]], [[1.0, np.nan]], [1.0, 1.0]])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(ValueError, match="one finite weight"):
        overlap.pairwise_values(TextLists.of([["a ", "b "]]), "bleu", np.array(weights))
