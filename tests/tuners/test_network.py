"""The non-linear scorer."""

import json
from pathlib import Path

import numpy as np
import planted
import pytest

import listnet_fast as lf
from listnet_fast._kernels.block import instruction_sets
from listnet_fast.errors import InputError
from listnet_fast.estimator import Ranker
from listnet_fast.formats.input import Input
from listnet_fast.model.model import Model
from listnet_fast.objectives.network import NetworkLoss
from listnet_fast.pipelines.train import model_of, tuner_options
from listnet_fast.tuners.base import Fit
from listnet_fast.tuners.run import tune

SIZE = 8


def xor_lists(stem, seed, lists, extra=lambda rng: ""):
    """A hypothesis is good if exactly one of a and b is above its offset. Its text is its row."""
    rng = np.random.default_rng(seed)
    x = rng.choice([-1, 1], (lists * SIZE, 3)) + 0.2 * rng.normal(size=(lists * SIZE, 3))
    targets = (x[:, 0] * x[:, 1] < 0).astype(int)
    lines = [
        f"{j // SIZE} ||| {j} ||| a= {1000 * a - 5e4:.6g} rest= {b:.4f} {c:.4f}{extra(rng)}"
        for j, (a, b, c) in enumerate(x)
    ]
    nbest = planted.write_lines(f"{stem}.nbest", lines)
    return Input(nbest, targets=planted.write_lines(f"{stem}.targets", targets)), targets


def train(run, files, *options):
    run("train", "--nbest", files.nbest, "--targets", files.targets, "--out", "m.json", *options)


def chosen(run, nbest):
    return list(map(int, run("rescore", "--model", "m.json", "--nbest", nbest).lines))


@pytest.mark.parametrize("seed", range(3))
def test_learns_an_xor_ranking_that_the_linear_model_cannot(run, seed):
    (dev, _), (test, targets) = xor_lists("dev", 1, 300), xor_lists("test", 2, 300)

    def share_of_pairs_in_order(*options):
        train(run, dev, *options)
        lines = run("rescore", "--model", "m.json", "--nbest", test.nbest, "--reorder").lines
        ranked = targets[[int(line.split("|||")[1]) for line in lines]].reshape(-1, SIZE)
        above = np.triu(ranked[:, :, None] - ranked[:, None, :])
        return np.count_nonzero(above > 0) / np.count_nonzero(above)

    assert share_of_pairs_in_order("--method", "mlp", "--seed", seed) > 0.95
    assert share_of_pairs_in_order() < 0.6


def sparse_terms(count):
    return lambda rng: f" s_{rng.integers(count)}= {rng.normal():.3f}"


def test_the_loss_is_the_cross_entropy_and_its_gradient_equals_finite_differences(run, monkeypatch):
    lists = lf.read(xor_lists("dev", 1, 20, sparse_terms(200))[0], decoder_only=True)
    shard, size, units = lists.merged(), lists.size, 5
    x = np.zeros((len(shard.gain), size))
    x[:, :3] = shard.dense.T * lists.scale
    x[shard.sparse.entry_rows(), 3 + shard.sparse.indices] = shard.sparse.values
    x, gain = x[: shard.rows].reshape(-1, SIZE, size), shard.gain[: shard.rows].reshape(-1, SIZE)
    target = np.exp(2.0 * gain) / np.exp(2.0 * gain).sum(axis=1, keepdims=True)

    def loss(point):
        *hidden, bias, output = point[size:].reshape(-1, units)
        z = (x - x.mean(axis=1, keepdims=True))[..., :3] @ hidden + bias
        scores = x @ point[:size] + z / (1 + abs(z)) @ output
        return (np.logaddexp.reduce(scores, axis=1) - (target * scores).sum(axis=1)).mean()

    point = np.random.default_rng(0).normal(size=size + 5 * units)
    value, gradient = NetworkLoss(lists, 2)(point)
    slopes = [(loss(point + h) - loss(point - h)) / 2e-6 for h in 1e-6 * np.eye(len(point))]
    assert value == pytest.approx(loss(point), abs=1e-5)
    assert gradient == pytest.approx(slopes, abs=1e-5)
    for name in instruction_sets():
        monkeypatch.setenv("LISTNET_FAST_SIMD", name)
        assert np.array_equal(NetworkLoss(lists.scaled(lists.scale), 2)(point)[1], gradient)


@pytest.mark.parametrize(
    "extra",
    [
        sparse_terms(5),  # stored densely in training, and sparsely in rescore
        sparse_terms(200),
        lambda rng: f" lm= {rng.choice(['-inf', '-1e9', '-1', '-2', '-3', '-4', '-5', '-6'])}",
    ],
)
def test_rescore_chooses_what_the_trainer_does(run, extra):
    files, _ = xor_lists("dev", 1, 60, extra)
    targets = np.random.default_rng(0).random(60 * SIZE).astype(np.float32)
    planted.write_lines(files.targets, targets.tolist())
    lists, options = lf.read(files), tuner_options("mlp", l2=1e-4)
    fit = tune(lists, options)
    model_of(lists, fit, options).save("m.json")
    assert np.array_equal(targets[chosen(run, files.nbest)], fit.best_stats(lists)[0])
    assert not np.array_equal(fit.best_stats(lists), Fit(fit.weights, ()).best_stats(lists))


@pytest.mark.parametrize(
    "damage",
    [
        None,
        {},
        {"bias": []},
        {"bias": [0.0] * 257},
        {"output": [1]},
        {"output": [1, "2"]},
        {"output": [1, float("nan")]},
        {"output": [1, [2]]},
        {"hidden": []},
        {"hidden": {"unknown": [[1, 2]]}},
        {"hidden": {"b": [[1, 2]]}},
        {"hidden": {"b": [1, 2]}},
        {"hidden": {"a": 3}},
    ],
)
def test_a_damaged_network_is_refused(tmp_path, damage):
    network = {"hidden": {"a": [[1, 2]], "b": [[1, 2], [3, 4]]}, "bias": [0, 0], "output": [1, 1]}
    model, path = {"format": 1, "weights": {"a": 1, "b": [1, 2]}}, tmp_path / "m.json"
    path.write_text(json.dumps(model | {"network": network}))
    assert Model.load(path).scorer.hidden.shape == (3, 2)
    path.write_text(json.dumps(model | {"network": damage and network | damage}))
    with pytest.raises(InputError, match=r"damaged.*network"):
        Model.load(path)


def test_a_network_gives_no_weights_for_a_decoder(run):
    train(run, xor_lists("dev", 1, 20)[0], "--method", "mlp", "--decoder-only", "--hidden", 3)
    assert len(json.loads(Path("m.json").read_text())["network"]["bias"]) == 3
    assert "only linear weights" in run("weights", "--model", "m.json", fails=True).err


def test_the_ranker_applies_it_and_needs_the_groups_for_that():
    x, groups = np.random.default_rng(0).normal(size=(2000, 2)), np.arange(2000) // 10
    y = x[:, 0] * x[:, 1] < 0
    ranker = Ranker("mlp").fit(x, y, groups)
    assert ranker.score(x, y, groups) > 0.95
    with pytest.raises(InputError, match="groups is missing"):
        ranker.predict(x)
