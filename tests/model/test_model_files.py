"""A model file of every released format opens whole and scores as it did."""

import json
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf

# Each model was written by the release of its format, and scores.json by its `predict`.
RELEASED = Path(__file__).parent / "released"


def test_format_1_by_hand(tmp_path):
    lines = [
        "0 ||| the do@@ or. ||| LM0= -2 TM0= -4 -1 WT_the= 1 ||| -3",
        "0 ||| a gate ||| LM0= -4 TM0= 0 -3 ||| -5",
    ]
    (scores,) = lf.predict(RELEASED / "format-1.json", write_lines(tmp_path / "nbest", lines))
    assert scores.tolist() == [-1 - 1 - 2 + 30 - 300 - 1000 + 10000, -2 - 6 + 20 - 500]


@pytest.mark.parametrize("kind", ["linear", "sparse", "auto", "network"])
def test_format_1_opens_whole_and_scores_as_it_did(kind, tmp_path):
    path = RELEASED / f"format-1-{kind}.json"
    lf.Model.load(path).save(tmp_path / "saved.json")
    old, new = (json.loads(file.read_text()) for file in (path, tmp_path / "saved.json"))
    assert new["format"] == 2
    for member in old.keys() - {"format", "reading"}:
        assert new[member] == old[member]
    for file in (path, tmp_path / "saved.json"):
        found = np.concatenate(lf.predict(file, RELEASED / "lists.nbest"))
        expected = json.loads((RELEASED / "scores.json").read_text())[kind]
        np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize(
    "unknown", [{"note": 1}, {"reading": {"note": 1}}, {"reading": {"features": [{"note": 1}]}}]
)
def test_format_2_refuses_members_that_it_does_not_know(unknown):
    text = json.dumps({"format": 2, "weights": {"x": 1}} | unknown)
    with pytest.raises(lf.InputError, match='member "note", which this release does not know'):
        lf.Model.parse(text.encode(), "m.json")


def test_format_1_ignored_such_members():
    text = json.dumps({"format": 1, "weights": {"x": 1}, "note": 1, "reading": {"note": 1}})
    assert lf.Model.parse(text.encode(), "m.json").weights == {"x": 1}


def test_a_feature_keeps_its_settings():
    spec = lf.neural("folder/model", name="lm", prompt="say: {}")
    data = {"format": 2, "weights": {"@lm": 1}, "reading": {"features": [spec.to_json()]}}
    model = lf.Model.parse(json.dumps(data).encode(), "m.json")
    assert lf.Model.parse(model.to_json().encode(), "m.json").preprocessing.features == (spec,)


def test_numpys_numbers_are_saved_as_plain_weights(tmp_path):
    lf.Model({"a": np.float32(0.5), "b": np.arange(2), "c": (np.int8(1), 2)}).save(tmp_path / "m")
    assert lf.Model.load(tmp_path / "m").weights == {"a": 0.5, "b": [0, 1], "c": [1, 2]}


@pytest.mark.parametrize("weight", [np.nan, np.inf, "1", None, [], [1, np.nan], np.ones((2, 2))])
def test_a_model_that_could_not_be_read_back_cannot_be_made(weight):
    with pytest.raises(lf.InputError, match="the weight of a is not a finite number"):
        lf.Model({"a": weight})
