"""What every method must do, whatever its algorithm."""

import json

import numpy as np
import planted
import pytest

import listnet_fast as lf
from listnet_fast.formats.input import Input
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.tuners.options import METHODS
from listnet_fast.tuners.run import tune

every_method = pytest.mark.parametrize("method", METHODS)


def train(run, lists, method, *options, out="model.json"):
    files = ("--nbest", lists.files.nbest, "--ref", lists.files.refs, "--out", out)
    return run("train", *files, "--method", method, *options)


def assert_recovers(run, heldout):
    chosen = run("rescore", "--model", "model.json", "--nbest", heldout.files.nbest).lines
    first, ideal = heldout.bleu(heldout.first()), heldout.bleu(heldout.chosen())
    assert heldout.bleu(chosen) - first > 0.85 * (ideal - first) > 10


@every_method
@pytest.mark.parametrize("metric", ["bleu", "chrf", "wer"])
def test_recovers_a_planted_ranking(run, dev, heldout, method, metric):
    train(run, dev, method, "--metric", metric)
    assert_recovers(run, heldout)


@every_method
@pytest.mark.parametrize(("metric", "factor"), [("gain", 1e-4), ("cost", -1e5)])
def test_recovers_it_from_targets_of_any_scale(run, dev, heldout, method, metric, factor):
    targets = np.concatenate(dev.features) @ planted.WEIGHTS * factor
    planted.write_lines("targets", targets.tolist())
    files = ("--nbest", dev.files.nbest, "--targets", "targets", "--out", "model.json")
    run("train", *files, "--metric", metric, "--method", method)
    assert_recovers(run, heldout)


@every_method
def test_same_bytes_for_any_threads_and_shards(run, dev, tmp_path, monkeypatch, method):
    train(run, dev, method, "--threads", 1, "--seed", 5, out="one.json")
    monkeypatch.setattr("listnet_fast.loading.building._SHARD_BYTES", (4000, 4000))
    monkeypatch.setattr("listnet_fast.executors.threads._WORTH_A_THREAD", 1)
    monkeypatch.setattr("listnet_fast.tuners.kbmira._WORTH_A_THREAD", 1)
    train(run, dev, method, "--threads", 3, "--seed", 5, out="three.json")
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "three.json").read_bytes()


@pytest.mark.parametrize("method", ["mert", "kbmira", "pro"])
def test_the_seed_matters(dev, method):
    lists = lf.read(dev.files)
    one, two = (tune(lists, tuner_options(method, seed=seed)).weights for seed in (1, 2))
    assert not np.array_equal(one, two)


@every_method
def test_the_free_weights_adapt_to_a_frozen_one(dev, method):
    lists = lf.read(dev.files, decoder_only=True)
    fit = tune(lists, tuner_options(method, init={"good": 1.0}, freeze=["good"]))
    assert fit.weights[0] == 1
    assert fit.weights[1] == pytest.approx(-2, abs=0.7)


@every_method
def test_trains_on_a_fold_alone(dev, method):
    lists = lf.read(dev.files)
    fold = lists.select(lists.ids % 2 == 1)
    fit = tune(fold, tuner_options(method))
    first, ideal = (
        lists.metric.corpus(x.sum(axis=1)) for x in (fold.first_stats(), fold.best_stats())
    )
    assert lists.metric.corpus(fit.best_stats(fold).sum(axis=1)) > first + 0.7 * (ideal - first)


def sparse_lists(stem, seed, lists):
    """Each hypothesis has four of 100 features; its target is the number of even ones."""
    rng = np.random.default_rng(seed)
    terms = np.array([rng.choice(100, 4, replace=False) for _ in range(8 * lists)])
    lines = [
        f"{j // 8} ||| {j} ||| x= {rng.normal():.3f} {' '.join(f'w_{k}= 1' for k in row)}"
        for j, row in enumerate(terms)
    ]
    targets = (terms % 2 == 0).sum(axis=1)
    nbest = planted.write_lines(f"{stem}.nbest", lines)
    return Input(nbest, targets=planted.write_lines(f"{stem}.targets", targets)), targets


@pytest.mark.parametrize("method", [name for name in METHODS if name != "mert"])
def test_learns_sparse_features(run, tmp_path, method):
    (dev, _), (test, targets) = sparse_lists("dev", 1, 300), sparse_lists("test", 2, 100)
    files = ("--nbest", dev.nbest, "--targets", dev.targets, "--out", "model.json")
    assert "100 sparse" in run("train", *files, "--method", method).err
    chosen = run("rescore", "--model", "model.json", "--nbest", test.nbest).lines
    assert targets[list(map(int, chosen))].mean() > targets.reshape(-1, 8).max(axis=1).mean() - 0.1


@every_method
def test_a_frozen_sparse_weight_stays(run, method):
    lists = lf.read(sparse_lists("dev", 1, 60)[0])
    fit = tune(lists, tuner_options(method, init={"w_2": -0.25}, freeze=["w_2"]))
    assert fit.weights[lists.width + list(lists.sparse_names).index("w_2")] == -0.25


def test_mert_says_that_it_leaves_sparse_features_alone(run, tmp_path):
    dev, _ = sparse_lists("dev", 1, 60)
    files = ("--nbest", dev.nbest, "--targets", dev.targets, "--out", "model.json")
    assert "keep their starting weights: MERT" in run("train", *files, "--method", "mert").err
    assert "w_2" not in json.loads((tmp_path / "model.json").read_text())["weights"]


@every_method
def test_reports_progress_and_stops_when_interrupted_there(dev, method):
    stages = []

    def interrupt(stage, done, total):
        stages.append(stage)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(lf.read(dev.files, threads=1), tuner_options(method), interrupt)
    assert len(stages) == 1
