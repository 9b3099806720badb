import csv
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import planted
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast.errors import InputError
from listnet_fast.reports import comparison
from listnet_fast.reports.comparison import compare
from listnet_fast.tuners.options import METHODS

DEV = ("--nbest", "dev.nbest", "--ref", "dev.ref")
TEST = ("--test-nbest", "test.nbest", "--test-ref", "test.ref")
FIRST = ("--baseline", "first")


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
        assert row["test"]["gain_over_first"] == pytest.approx(gains[1]) and row["seconds"] > 0
        assert gains[1] > 5
        baseline = found["test"]["baseline"]["value"]
        assert row["test"]["gain"] == pytest.approx(row["test"]["value"] - baseline)


def test_without_a_test_set_it_cross_validates(run, dev):
    table = run("compare", *DEV, "--methods", "pure,listnet", "--cv", 3).out
    summary = run("train", *DEV, "--cv", 3, "--out", "m.json").err
    trained, held_out = re.findall(r"(?:trained|rescored) +(\d\S+)", summary)
    assert "3-fold" in table and re.search(rf"\nlistnet +{trained} +{held_out} ", table)


def test_ablation_finds_the_group_that_matters(run, dev, heldout):
    groups = ("--ablate", "noise", "--ablate", "good,bad", "--ablate", "consensus")
    options = ("--methods", "listnet", "--add", "consensus", "--decoder-only", "--json", *FIRST)
    rows = json.loads(run("compare", *DEV, *TEST, *groups, *options).out)["rows"]
    assert [row["added"] for row in rows] == [[], ["noise"], ["good", "bad"], ["consensus"]]
    assert rows[0]["test"]["changed"] == 0 and rows[0]["versus_before"] is None
    assert [row["versus_before"]["outcome"] for row in rows[1:3]] == ["none", "gain"]
    assert rows[2]["versus_before"]["gain"] == pytest.approx(
        rows[2]["test"]["value"] - rows[1]["test"]["value"]
    )


def test_a_stage_adds_its_group_to_the_base_alone(run, dev, heldout):
    def rows(*groups):
        options = ("--methods", "pure", "--add", "consensus", "--decoder-only", "--json", *FIRST)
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
    options = (*DEV, "--methods", "pure", "--baseline", "first", "--json")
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
        ("--plots a --plot-format jpg", "expected one of png, pdf, svg"),
        ("--plot-format svg", "needs --plots"),
        ("--csv dev.ref", "also an input"),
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
        assert Path(f"a/b/{picture}.pdf").read_bytes().startswith(b"%PDF")


def test_the_missing_extra_is_named(run, dev, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "listnet_fast.reports.plots", raising=False)
    assert ".[plot]" in run("compare", *DEV, "--plots", "a", fails=True).err


def test_the_curves_are_only_for_the_published_method(run, dev):
    pytest.importorskip("matplotlib")
    options = ("--methods", "pure", "--plots", "a", "--plot-format", "svg", "--json")
    assert json.loads(run("compare", *DEV, *options).out)["curves"] is None
    assert [path.name for path in Path("a").iterdir()] == ["tuners.svg"]
    assert ElementTree.parse("a/tuners.svg").getroot().tag.endswith("svg")


def test_the_range_of_normalised_features_changes_nothing(dev):
    lists = lf.read(dev.files, decoder_only=True)
    narrow, wide = (lf.fit(lists, preset="paper", range=r, batches=2000) for r in (0.1, 30))
    for name, weights in narrow.weights.items():
        assert wide.weights[name] == pytest.approx(weights, rel=0.01, abs=1e-3)


def test_no_figure_depends_on_the_threads(dev):
    found = [compare([dev.files], methods="mert,pro,pure", threads=n).as_dict() for n in (1, 3)]
    for row in found[0]["rows"] + found[1]["rows"]:
        del row["seconds"]
    assert found[0] == found[1]


@pytest.mark.parametrize("held_out", [TEST, ("--cv", 2)])
def test_the_tables_hold_the_figures(run, dev, heldout, held_out):
    name = r"+a_b&c%\d"
    for stem, lists in (("dev", dev), ("test", heldout)):
        write_lines(f"{stem}.nbest", [line.replace("bad=", f"{name}=") for line in lists.lines()])
    options = ("--methods", "pure,pro", "--ablate", name, "--also-metric", "ter", "--json")
    tables = ("--csv", "t.csv", "--latex", "t.tex")
    rows = json.loads(run("compare", *DEV, *held_out, *options, *tables).out)["rows"]
    records = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    tuned = [record for record in records if record["gain"]]
    expected = [row["test"] for row in rows] + [row["also"][0] for row in rows]
    assert [(float(x["test"]), float(x["gain"]), x["outcome"]) for x in tuned] == [
        (x["value"], x["gain"], x["outcome"]) for x in expected
    ]
    assert tuned[-1]["added"] == "'" + name and tuned[-1]["metric"].startswith("ter|")
    latex = Path("t.tex").read_text()
    assert r"\textit{+ +a\_b\&c\%\textbackslash{}d}" in latex
    last = [line for line in latex.splitlines() if line.startswith("pro &")][-1].split(" & ")
    assert last[2] == f"${rows[-1]['test']['value']:.2f}$" and len(last) == 7
    assert last[3] == f"${rows[-1]['test']['gain']:+.2f}^{{*}}$"
