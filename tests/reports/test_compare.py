import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import planted
import pytest
from planted import write_lines

from listnet_fast.errors import InputError
from listnet_fast.reports import comparison
from listnet_fast.reports.comparison import compare
from listnet_fast.tuners.options import METHODS

DEV = ("--nbest", "dev.nbest", "--ref", "dev.ref")
TEST = ("--test-nbest", "test.nbest", "--test-ref", "test.ref")


@pytest.fixture
def one_range(monkeypatch):
    monkeypatch.setattr(comparison, "RANGES", (1.0,))


def test_each_row_is_what_train_and_rescore_give(run):
    dev, test = planted.make(1, noise=2).write("dev"), planted.make(2, noise=2).write("test")
    found = json.loads(run("compare", *DEV, *TEST, "--json", "--seed", 3).out)
    flags = {"pure": ["--pure"], "paper": ["--preset", "paper"]}
    assert {row["method"] for row in found["rows"]} == {*flags, *METHODS}
    assert found["test"]["first_best"]["value"] == pytest.approx(test.bleu(test.first()))
    for row in found["rows"]:
        how = flags.get(row["method"], ["--method", row["method"]])
        run("train", *DEV, *how, "--seed", 3, "--out", "m.json")
        gains = []
        for side, lists in (("dev", dev), ("test", test)):
            value = lists.bleu(
                run("rescore", "--model", "m.json", "--nbest", f"{side}.nbest").lines
            )
            assert row[side]["value"] == pytest.approx(value), row["method"]
            gains.append(value - lists.bleu(lists.first()))
        assert row["gap"] == pytest.approx(gains[0] - gains[1], abs=1e-9)
        assert row["test"]["outcome"] == "gain" and row["seconds"] > 0


def test_without_a_test_set_it_cross_validates(run, dev):
    table = run("compare", *DEV, "--methods", "pure,listnet", "--cv", 3).out
    summary = run("train", *DEV, "--cv", 3, "--out", "m.json").err
    trained, held_out = re.findall(r"(?:trained|rescored) +(\d\S+)", summary)
    assert "3-fold" in table and re.search(rf"\nlistnet +{trained} +{held_out} ", table)


def test_ablation_finds_the_group_that_matters(run, dev, heldout):
    groups = ("--ablate", "noise", "--ablate", "good,bad", "--ablate", "consensus")
    options = ("--methods", "listnet", "--add", "consensus", "--decoder-only", "--json")
    rows = json.loads(run("compare", *DEV, *TEST, *groups, *options).out)["rows"]
    assert [row["added"] for row in rows] == [[], ["noise"], ["good", "bad"], ["consensus"]]
    assert rows[0]["test"]["changed"] == 0 and rows[0]["versus_before"] is None
    assert [row["versus_before"]["outcome"] for row in rows[1:3]] == ["none", "gain"]
    assert rows[2]["versus_before"]["gain"] == pytest.approx(
        rows[2]["test"]["value"] - rows[1]["test"]["value"]
    )


def test_a_stage_adds_its_group_to_the_base_alone(run, dev, heldout):
    def rows(*groups):
        options = ("--methods", "pure", "--add", "consensus", "--decoder-only", "--json")
        return json.loads(run("compare", *DEV, *TEST, *options, *groups).out)["rows"]

    found = rows("--stage", "good", "--stage", "bad,consensus", "--stage", "good,bad,consensus")
    assert [len(row["added"]) for row in found] == [0, 1, 2, 3]
    in_turn = rows("--ablate", "bad,consensus", "--ablate", "good")
    assert [found[i]["test"] for i in (0, 2, 3)] == [row["test"] for row in in_turn]
    for row in found[1:]:
        gain = row["test"]["value"] - found[0]["test"]["value"]
        assert row["versus_before"]["gain"] == pytest.approx(gain)


def test_no_tuner_sees_an_ablated_feature(dev, heldout):
    found = compare([dev.files], heldout.files, add=["per-token"], ablate=[["good", "bad"]])
    for row in found.rows:
        assert (row.result.test.difference.outcome == "gain") == bool(row.added), row.method


def test_a_column_is_absent_before_its_stage(run, dev):
    write_lines("qe", np.concatenate(dev.features) @ planted.WEIGHTS)
    write_lines("dev.nbest", [re.sub("good.*noise", "noise", line) for line in dev.lines()])
    options = (*DEV, "--methods", "pure", "--json")
    before, after = json.loads(run("compare", *options, "--feature", "qe=qe").out)["rows"]
    assert before["test"] == json.loads(run("compare", *options).out)["rows"][0]["test"]
    assert after["added"] == ["qe"] and after["versus_before"]["outcome"] == "gain"


def test_a_tuner_that_cannot_run_gets_a_row(dev):
    found = compare([dev.files], methods="mlp,listnet", add="hit-rates", ablate=[])
    assert re.search(r"\nmlp +did not run: .* need a linear model", str(found))
    assert found.rows[1].result.test.difference.outcome == "gain"
    with pytest.raises(InputError, match="need a linear model"):
        compare([dev.files], methods=["mlp"], add="hit-rates", ablate=[])


def test_a_pipe_serves_as_a_file(run, dev):
    options = ["--ref", "dev.ref", "--methods", "pure", "--add", "consensus", "--json"]
    command = [sys.executable, "-m", "listnet_fast.compare", "--nbest", "-", *options]
    piped = subprocess.run(command, input=Path("dev.nbest").read_bytes(), capture_output=True)
    filed = run("compare", "--nbest", "dev.nbest", *options).out
    assert json.loads(piped.stdout)["rows"][1]["test"] == json.loads(filed)["rows"][1]["test"]


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--methods listnet,mira", "choose from listnet, pure, paper"),
        ("--ablate god", "names god, but the lists have no such feature"),
        ("--stage good --stage god", "names god, but the lists have no such feature"),
        ("--stage good,bad --stage bad,good", "twice"),
        ("--stage good --ablate bad", "not both"),
        ("--ablate good --ablate good", "twice"),
        ("--cv 1", "expected from 2"),
        ("--cv 2 " + " ".join(TEST), "not both"),
        ("--test-nbest test.ref --test-ref test.ref", "test.ref:1"),
        ("--plots dev.ref", "dev.ref: File exists"),
    ],
)
def test_bad_options_are_refused(run, dev, heldout, options, cause):
    assert cause in run("compare", *DEV, *options.split(), fails=True).err


def test_curves_and_pictures(run, dev, heldout, one_range):
    image = pytest.importorskip("matplotlib.image")
    name = r"$\frac{x$_<b>"  # as mathematics, this would not even parse
    write_lines("qe", np.zeros(len(dev.lines())))
    write_lines("test.qe", np.zeros(len(heldout.lines())))
    columns = ("--feature", f"{name}=qe", "--test-feature", f"{name}=test.qe")
    options = ("--methods", "paper", "--plots", "a/b", "--json")
    found = json.loads(run("compare", *DEV, *TEST, *columns, *options).out)
    row, curves = found["rows"][-1], found["curves"]
    assert curves["ranges"]["features"] == [[1, row["dev"]["value"], row["test"]["value"]]]
    for points in curves["convergence"].values():
        seen, values = np.transpose(points)
        assert seen[0] == 0 and seen[-1] == 1e6 and (np.diff(seen) > 0).all()
        assert values[-1] > values[0] + 10
    for picture in ("tuners", "convergence", "range"):
        assert image.imread(f"a/b/{picture}.png").std() > 0


def test_the_missing_extra_is_named(run, dev, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "listnet_fast.reports.plots", raising=False)
    assert ".[plot]" in run("compare", *DEV, "--plots", "a", fails=True).err
