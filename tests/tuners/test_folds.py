"""The folds on which a tuner tries its own choices, where the lists are many or large."""

import numpy as np
import pytest

import listnet_fast as lf
from listnet_fast.executors import threads
from listnet_fast.tuners import folds

TRUTH = np.array([1.0, -2.0, 0.5])


def lists_of(count, **options):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 4, 3))
    targets = x @ TRUTH + rng.normal(size=(count, 4))
    features = {name: x[:, :, k].tolist() for k, name in enumerate("abc")}
    candidates = lf.Candidates([list("wxyz")] * count, features=features, targets=targets.tolist())
    return lf.read(candidates, decoder_only=True, **options)


@pytest.mark.parametrize(
    ("count", "worth_halving", "expected"), [(600, 7200, 2), (600, 7201, 3), (499, 1, 3)]
)
def test_large_inputs_are_halved(monkeypatch, count, worth_halving, expected):
    monkeypatch.setattr(folds, "_WORTH_HALVING", worth_halving)
    found = folds.Folds(lists_of(count))
    assert len(found) == expected
    for known, unseen in zip(found.known, found.unseen, strict=True):
        assert sorted([*known.ids, *unseen.ids]) == list(range(count))


def test_ample_lists_are_all_measured_on_but_not_all_learnt_from(monkeypatch):
    monkeypatch.setattr(folds, "_AMPLE", 100)
    lists = lists_of(3000)
    found = folds.Folds(lists)
    assert sorted(np.concatenate([x.ids for x in found.unseen])) == list(range(3000))
    for known, unseen in zip(found.known, found.unseen, strict=True):
        assert 300 <= len(known) < 600 and not set(known.ids) & set(unseen.ids)
    weights = np.array([lf.fit(lists).weights[name] for name in "abc"])
    assert weights @ TRUTH > 0.99 * np.linalg.norm(weights) * np.linalg.norm(TRUTH)


def test_folds_side_by_side_give_the_same_model(monkeypatch):
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 1)
    alone, abreast = (lists_of(300, threads=count) for count in (1, 6))
    assert abreast.shards.abreast(3)[0] == 3
    assert lf.fit(alone).to_json() == lf.fit(abreast).to_json()
