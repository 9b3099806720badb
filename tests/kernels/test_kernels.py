"""The numerical kernels against known answers, finite differences and the NumPy reference."""

from dataclasses import replace

import numpy as np
import pytest

from listnet_fast._kernels import block, descent, passes
from listnet_fast.formats.batch import Batch, Sparse
from listnet_fast.lists import container
from listnet_fast.lists.shard import Shard
from listnet_fast.reference import passes as reference

SIZES = [1, 2, 5, 15, 16, 17, 31, 32, 33, 48, 100, 257, 600]


@pytest.fixture(params=block.instruction_sets())
def instruction_set(request, monkeypatch):
    monkeypatch.setenv("LISTNET_FAST_SIMD", request.param)


def shard_of(dense, gains, sizes, sparse=None):
    batch = Batch.from_arrays(np.cumsum([0, *sizes]), np.array(dense, float), sparse=sparse)
    gains = np.array(gains, float)
    return Shard.of(batch, gains[None].astype(np.float32), gains, np.arange(len(gains)))


def random_shard(seed, width=7, vocabulary=0):
    rng = np.random.default_rng(seed)
    rows, sparse = sum(SIZES), None
    if vocabulary:
        x = rng.normal(size=(rows, vocabulary)) * (rng.random((rows, vocabulary)) < 0.3)
        indptr = np.append(0, np.count_nonzero(x, axis=1).cumsum())
        sparse = Sparse(
            indptr, x.nonzero()[1].astype(np.int32), x[x != 0].astype(np.float32), vocabulary
        )
    shard = shard_of(rng.normal(size=(rows, width)) - 50, 5 * rng.random(rows), SIZES, sparse)
    return shard.scaled(rng.uniform(0.5, 2, width), 1), rng.normal(size=width + vocabulary) / 2


def test_the_worked_example(instruction_set):
    shard = shard_of(np.eye(4), [24.4, 24.2, 24.5, 24.1], [4])
    scores = np.array([7.4, 7.8, 7.2, 7.1])
    model, target = np.array([[0.2468, 0.3682, 0.2021, 0.1829], [0.2729, 0.2234, 0.3016, 0.2021]])
    np.testing.assert_allclose(passes.moments(shard, scores)[1:], model, atol=5e-5)
    np.testing.assert_allclose(passes.moments(shard, np.zeros(4), 1)[1:], target, atol=5e-5)
    expected = [-target @ np.log(model), *(model - target)]
    np.testing.assert_allclose(descent.cross_entropy(shard, scores, 1), expected, atol=2e-4)


def test_softmax_is_accurate_over_its_whole_range(instruction_set):
    for gap in np.linspace(0, 45, 301, dtype=np.float32):
        shard = shard_of([[0, 0], [-gap, 1]], [0, 0], [2]).scaled(
            np.array([1, np.exp(min(gap, 39))]), 1
        )
        found = passes.moments(shard, np.array([1.0, 0]))[2] / shard.scale[1]
        assert found == pytest.approx(1 / (1 + np.exp(float(gap))), rel=1e-6, abs=5e-18)


@pytest.mark.parametrize("vocabulary", [0, 6])
@pytest.mark.parametrize("score_range", [0, 3])
def test_gradients_agree_with_finite_differences(instruction_set, score_range, vocabulary):
    shard, weights = random_shard(1, vocabulary=vocabulary)

    def slopes(cross_entropy, step):
        moves = step * np.eye(len(weights))
        up, down = (
            [cross_entropy(shard, weights + s * m, 0.7, score_range)[0] for m in moves]
            for s in (1, -1)
        )
        return (np.array(up) - down) / (2 * step)

    gradient = descent.cross_entropy(shard, weights, 0.7, score_range)[1:]
    np.testing.assert_allclose(gradient, slopes(reference.cross_entropy, 1e-6), atol=5e-5)
    np.testing.assert_allclose(gradient, slopes(descent.cross_entropy, 1e-3), atol=1e-2)


@pytest.mark.parametrize(("width", "vocabulary"), [(1, 0), (2, 0), (3, 5), (4, 0), (17, 0), (0, 9)])
def test_every_pass_equals_its_twin(instruction_set, width, vocabulary):
    shard, weights = random_shard(2, width, vocabulary)
    shard = shard.select(np.arange(len(SIZES)) != 3)
    for module, name, args in [
        (passes, "moments", (weights, 0.3, True)),
        (passes, "variances", ()),
        (descent, "cross_entropy", (weights, 0.7, 0)),
        (descent, "cross_entropy", (weights, 0.7, 2)),
        (container, "best_stats", (weights,)),
        (container, "best_stats", (None,)),
    ]:
        found, expected = (
            getattr(module, name)(shard, *args),
            getattr(reference, name)(shard, *args),
        )
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=5e-5, err_msg=name)


@pytest.mark.parametrize(("width", "vocabulary"), [(7, 0), (7, 6), (3, 0), (16, 0), (37, 0)])
@pytest.mark.parametrize(("score_range", "l2"), [(0, 0), (0, 30), (2, 0.1)])
def test_descent_equals_its_twin(instruction_set, score_range, l2, width, vocabulary):
    # With a range the gradient jumps where two top scores tie, and this seed comes near no tie.
    shard, weights = random_shard(9, width, vocabulary)
    batches = np.random.default_rng(0).integers(len(SIZES), size=(60, 3))
    frozen = np.array([1, len(weights) - 1])
    ends = []
    for kind in (descent.Descent, reference.Descent):
        state = kind(shard, weights, frozen, 0.7, score_range)
        state.run(batches, np.linspace(0.03, 0.01, 60), l2)
        ends.append(state.weights())
    np.testing.assert_allclose(*ends, atol=1e-4)
    np.testing.assert_allclose(ends[0][frozen], weights[frozen], rtol=1e-6)
    assert np.abs(ends[0] - weights).max() > 0.05


def test_every_instruction_set_gives_the_same_bits(monkeypatch):
    results = set()
    for name in block.instruction_sets():
        monkeypatch.setenv("LISTNET_FAST_SIMD", name)
        shard, weights = random_shard(4, 19, 5)
        state = descent.Descent(shard, weights, np.empty(0, np.int64), 1)
        state.run(np.arange(len(SIZES))[:, None], np.full(len(SIZES), 0.1), 0)
        sums = (
            passes.moments(shard, weights, 0.3, True),
            descent.cross_entropy(shard, weights, 1, 2),
            state.weights(),
        )
        results.add(np.concatenate(sums).tobytes())
    assert len(results) == 1


def test_sums_do_not_depend_on_the_division_into_shards():
    shard, weights = random_shard(5, 9, 5)
    odd = np.arange(len(SIZES)) % 2 == 1
    halves = [passes.moments(shard.select(keep), weights, 0.3, True) for keep in (odd, ~odd)]
    np.testing.assert_array_equal(sum(halves), passes.moments(shard, weights, 0.3, True))


@pytest.mark.parametrize("weight", [1.0, -1.0])
def test_extreme_scores_stay_finite(instruction_set, weight):
    shard = shard_of([[1e4], [0], [-1e4]], [0, 100, 0], [3])
    loss, gradient = descent.cross_entropy(shard, np.array([weight]), 1)
    assert (loss, gradient) == (1e4, 1e4 * weight)


def test_ties_go_to_the_earliest_row(instruction_set):
    values = np.zeros(70)
    values[[37, 38, 53, 69]] = 1
    assert passes.best_rows(shard_of(values[:, None], values, [70]), np.ones(1)).tolist() == [37]


@pytest.mark.parametrize(
    "damage",
    [
        lambda s: {"dense": s.dense.astype(float)},
        lambda s: {"dense": np.asfortranarray(s.dense)},
        lambda s: {"gain": s.gain[:-1]},
        lambda s: {"stats": s.stats[:, 1:].copy()},
        lambda s: {"scale": s.scale[1:]},
        lambda s: {"stop": s.stop + 1},
        lambda s: {"stop": s.start},
        lambda s: {"start": s.start - 1},
        lambda s: {"start": s.start.astype(np.int32)},
        lambda s: {"sparse": s.sparse._replace(width=2)},
        lambda s: {"sparse": s.sparse._replace(indptr=s.sparse.indptr[::-1].copy())},
        lambda s: {"sparse": s.sparse._replace(values=s.sparse.values[1:])},
    ],
)
def test_a_malformed_shard_never_reaches_a_kernel(damage):
    shard, weights = random_shard(6, vocabulary=4)
    with pytest.raises((TypeError, ValueError, IndexError)):
        passes.moments(replace(shard, **damage(shard)), weights)


@pytest.mark.parametrize(
    "weights", [np.zeros(6), np.zeros(7, np.float32), np.zeros(14)[::2], [0.0] * 7]
)
def test_malformed_weights_are_refused(weights):
    with pytest.raises((TypeError, ValueError)):
        passes.moments(random_shard(7)[0], weights)
