"""The classifiers' and the layer's kernels against NumPy, and their checks of their arguments."""

import numpy as np
import pytest

from listnet_fast._kernels import maxent, word_alignment
from listnet_fast._kernels.layer import Layer
from listnet_fast._kernels.numbering import Numbering
from listnet_fast.features.corpus.models.maxent import Examples
from listnet_fast.features.corpus.ragged import Ragged


def log_softmax(scores):
    return scores - np.log(np.exp(scores).sum())


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_step_of_a_classifier_follows_the_gradient_of_its_loss(exclusive):
    random = np.random.default_rng(0)
    features, candidates = np.array([3, 20, 2**31 - 2], np.int32), np.array([0, 1, 4], np.int32)
    priors, truths = random.normal(size=3), np.array([False, True, False])
    importances = np.ones(3) if exclusive else np.array([3.0, 1.0, 2.0])
    examples = Examples(
        *(Ragged.of_table(x[None]) for x in (features, candidates)), priors, exclusive
    )
    places = (features[:, None].astype(np.int64) + candidates) % 32
    start = random.normal(size=32).astype(np.float32)

    def scores(weights):
        sums = priors + weights[places].sum(axis=0)
        return log_softmax(sums) if exclusive else sums

    def loss(weights):
        s = scores(weights)
        losses = -s * truths if exclusive else np.log1p(np.exp(np.where(truths, -s, s)))
        return losses @ importances + 0.1 / 2 * (weights[places] ** 2).sum()

    np.testing.assert_allclose(maxent.scores(examples, start), scores(start), rtol=1e-6)
    gradient = np.array([loss(start + h) - loss(start - h) for h in 1e-5 * np.eye(32)]) / 2e-5
    weights, squares = start.copy(), np.full(32, 2, np.float32)
    maxent.descend(examples, truths, importances, weights, squares, 0.3, 0.1)
    np.testing.assert_allclose(squares, 2 + gradient**2, rtol=1e-5)
    np.testing.assert_allclose(weights, start - 0.3 * gradient / np.sqrt(squares), atol=1e-6)


@pytest.mark.parametrize(("units", "inputs"), [(1, 1), (7, 19), (50, 32)])
def test_a_layer_of_any_size_multiplies_and_normalises(units, inputs):
    random = np.random.default_rng(0)
    weights, biases, vectors = (
        random.normal(size=size).astype(np.float32)
        for size in ((units, inputs), units, (9, inputs))
    )
    layer, expected = Layer(weights, biases), vectors.astype(float) @ weights.T + biases
    np.testing.assert_allclose(layer.outputs(vectors), expected, atol=1e-5)
    starts, chosen, lasts = np.sort(random.integers(units, size=(3, 9)), axis=0)
    found = layer.log_softmax(vectors, starts, lasts + 1, chosen)
    for k, row in enumerate(expected):
        wanted = log_softmax(row[starts[k] : lasts[k] + 1])[chosen[k] - starts[k]]
        assert found[k] == pytest.approx(wanted, abs=1e-5)


def test_keys_are_numbered_in_order_of_appearance():
    table, keys = Numbering(), np.random.default_rng(0).integers(-300, 300, 5000) << 40
    assert table.find(keys[:3]).tolist() == [0, 0, 0]
    numbers = np.concatenate([table.add(part) for part in np.split(keys, 50)])
    assert table.keys().tolist() == list(dict.fromkeys(keys.tolist()))
    assert (table.keys()[numbers - 1] == keys).all()
    assert table.find(np.array([1, keys[7]])).tolist() == [0, numbers[7]]


def test_kernels_refuse_what_would_reach_outside_an_array():
    pairs, words = Numbering(), Ragged.of_table(np.array([[1, 5]], np.int32))
    cells = word_alignment.cells(pairs, words, words, True)
    short, enough, counts = np.ones(9, np.float32), np.ones(10, np.float32), np.zeros(10, np.int64)
    layer, vector = Layer(np.ones((2, 3), np.float32), short), np.ones((1, 3), np.float32)
    for call in (
        lambda: word_alignment.cells(pairs, words, Ragged(words.values, np.array([0, 3])), True),
        lambda: word_alignment.add_counts(cells, words, words, False, True, short, counts),
        lambda: word_alignment.add_counts(cells[:8], words, words, False, True, enough, counts),
        lambda: word_alignment.normalise(counts, cells, 9),
        lambda: word_alignment.align(pairs, words, words, False, True, short, np.ones(6), 0.1),
        lambda: word_alignment.align(pairs, words, words, False, True, enough, np.ones(5), 0.1),
        lambda: maxent.scores(Examples(words, words, np.ones(2), True), short),
        lambda: maxent.scores(Examples(words, words, np.ones(1), True), short[:8]),
        lambda: layer.outputs(vector[:, :2]),
        lambda: layer.log_softmax(vector, *np.array([[0], [3], [1]])),
        lambda: layer.log_softmax(vector, *np.array([[0], [1], [1]])),
    ):
        with pytest.raises((ValueError, IndexError)):
            call()
