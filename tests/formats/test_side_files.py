"""LightGBM's sizes of lists, comet-score's output, and references in another form of Unicode."""

import unicodedata
from pathlib import Path

import planted
import pytest
from planted import write_lines
from samples import read

import listnet_fast as lf

RANKED = ["2 1:0.5 3:1", "", "0 1:0.25", "1 2:4 # a text", "0 1:1", "1 3:2"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("piece", [5, 1 << 20])
def test_lightgbms_lists_equal_those_with_qid(run, monkeypatch, piece):
    monkeypatch.setattr("listnet_fast.formats.speech.archive._CHUNK", piece)
    write_lines("rank.query", [2, 3, ""])
    queries = zip([0, 0, 1, 1, 1], filter(None, RANKED), strict=True)
    write_lines("svm", (line.replace(" ", f" qid:{k} ", 1) for k, line in queries))
    assert read(write_lines("rank", ["# a comment", *RANKED, "#"])) == read("svm")
    assert lf.fit(lf.read("rank")).weights == lf.fit(lf.read("svm")).weights
    lf.Model({"1": 1.0}).save("model.json")
    assert run("rescore", "--model", "model.json", "--nbest", "rank").lines == RANKED[::4]
    assert "also an input" in run("train", "--nbest", "rank", "--out", "rank.query", fails=True).err


@pytest.mark.parametrize(
    ("sizes", "options", "cause"),
    [
        ([2, 2], {}, "add up to 4, but rank has 5 hypotheses"),
        ([2, 0, 3], {}, 'rank.query:2: found "0"'),
        ([2, 3], {"per_source": 5}, "leave out --per-source"),
    ],
)
def test_sizes_that_do_not_fit_are_named(sizes, options, cause):
    write_lines("rank.query", sizes)
    with pytest.raises(lf.InputError, match=cause):
        read(write_lines("rank", RANKED), **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["my hyp\tSegment 0\tscore: 0.5", "my hyp\tSegment 1\tscore: -2", "my hyp\tscore: -0.75"],
        [
            "Global seed set to 1",
            "Segment 0\tscore: 0.5000\tvariance: 0.1",
            "Segment 1\tscore: -2.0000\tvariance: 0.2",
            "System score: -0.75",
        ],
    ],
)
def test_each_release_of_comet_score(lines):
    lists = write_lines("lists", ["0 ||| a", "0 ||| b"])
    rows = read(lists, features={"qe": write_lines("qe", lines)})
    assert [values for _, _, values, _ in rows] == [{"qe": 0.5}, {"qe": -2}]


def test_comet_scores_of_two_files_are_refused():
    write_lines("qe", ["a\tSegment 0\tscore: 0.5", "b\tSegment 0\tscore: 0.7"])
    with pytest.raises(lf.InputError, match="found segment 0, expected 1"):
        read(write_lines("lists", ["0 ||| a", "0 ||| b"]), features={"qe": "qe"})


def test_accents_that_only_one_side_decomposes_are_refused():
    files = planted.make(seed=1).write("dev").files
    for path, form in ((files.nbest, "NFC"), (files.refs, "NFD")):
        text = Path(path).read_text().replace("w1", "é1")
        Path(path).write_text(unicodedata.normalize(form, text), "utf-8")
    with pytest.raises(lf.InputError, match="references have accents as separate characters"):
        lf.read(files)
    assert len(lf.read(files, trust_texts=True)) == 60
