"""N-gram models, and with them what holds for any feature whose model is a file."""

import gzip
import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf

kenlm = pytest.importorskip("kenlm")

TRAIN = ("train", "--nbest", "dev.nbest", "--ref", "dev.ref")


def write_arpa(path, words=(), unknown=-4):
    """It knows the right words of the planted lists, and one bigram."""
    words = words or [f"w{k}" for k in range(200)]
    unigrams = [
        f"{unknown}\t<unk>",
        "-99\t<s>\t-0.5",
        "-1\t</s>",
        *(f"-2\t{x}\t-0.25" for x in words),
    ]
    head = ["\\data\\", f"ngram 1={len(unigrams)}", "ngram 2=1", "", "\\1-grams:"]
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    return write_lines(
        path, [*head, *unigrams, "", "\\2-grams:", f"-0.125\t<s> {words[0]}", "", "\\end\\"]
    )


def scores(run, texts, *flags):
    write_lines("nbest", [f"0 ||| {text} ||| x= 1" for text in texts])
    done = run("features", "--nbest", "nbest", "--feature-model", *flags)
    return [float(line.split()[-1]) / math.log(10) for line in done.lines], done.err


def test_the_value_is_the_natural_logarithm_with_both_ends(run):
    Path("lm.gz").write_bytes(gzip.compress(write_arpa("lm.arpa").read_bytes()))
    texts = ["w0", "w1 w0", "", "other", "w0\0 w0"]
    expected = [-0.125 - 1.25, -2.5 - 2.25 - 1.25, -1.5, -4.5 - 1, -4.5 - 2 - 1.25]
    for path in ("lm.arpa", "lm.gz"):
        assert scores(run, texts, path) == (pytest.approx(expected), "")


@pytest.mark.skipif(not shutil.which("build_binary"), reason="KenLM's build_binary is not on PATH")
@pytest.mark.parametrize("structure", ["probing", "trie"])
def test_a_binary_model_gives_the_same(run, structure):
    subprocess.run(["build_binary", structure, write_arpa("lm.arpa"), "lm.bin"], check=True)
    assert scores(run, ["w1 w0", "x"], "lm.bin") == scores(run, ["w1 w0", "x"], "lm.arpa")


def test_capitals_become_what_the_model_knows(run):
    write_arpa("lower.arpa", ["a", "b"])
    write_arpa("upper.arpa", ["A", "B"])
    known, _ = scores(run, ["a b", "b"], "lower.arpa")
    found, said = scores(run, ["A B", "B"], "lower.arpa")
    assert found == known and "ngram sees them in lower case" in said
    assert scores(run, ["A B", "B"], "upper.arpa") == (known, "")
    assert scores(run, ["A B", "B"], "lower.arpa", "--case", "keep")[0][1] == pytest.approx(-5.5)
    assert scores(run, ["A b", "B"], "lower.arpa")[0] != known
    assert scores(run, ["A b", "B"], "lower.arpa", "--case", "lower") == (known, "")


def test_the_case_is_settled_once_in_training(run, dev):
    write_arpa("lm.arpa")
    for name in ("dev.nbest", "dev.ref"):
        Path(name).write_text(Path(name).read_text().upper())
    run(*TRAIN, "--feature-model", "lm.arpa", "--out", "m.json")
    model = lf.Model.load("m.json")
    alone = lf.Reranker(lf.Model({"@ngram": 1}, preprocessing=model.preprocessing))
    upper, lower, unknown = alone.rank(["W1", "w1", "other"]).scores
    assert upper == lower > unknown


def test_a_model_of_other_words_is_noted(run, dev):
    write_arpa("lm.arpa", ["a"])
    assert (
        "lm.arpa lacks most of the words"
        in run(*TRAIN, "--feature-model", "lm.arpa", "--out", "m").err
    )


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"some text\n", 'first non-empty line was "some text"'),
        (b"\xff\xfe\n", "not text"),
        (b"", ""),
    ],
)
def test_a_file_that_is_no_model(run, dev, contents, cause):
    Path("lm").write_bytes(contents)
    said = run(*TRAIN, "--feature-model", "lm", "--out", "m.json", fails=True).err
    assert "lm is neither from train-feature nor an n-gram model" in said
    assert cause in said and "threw" not in said and said.count("\n") == 1


@pytest.fixture
def trained(run, dev):
    """project/m.json, whose feature is in project/models/lm.arpa, and what it chooses."""
    write_arpa("project/models/lm.arpa")
    run(*TRAIN, "--feature-model", "project/models/lm.arpa", "--out", "project/m.json")
    return run("rescore", "--model", "project/m.json", "--nbest", "dev.nbest").lines


def recorded(text):
    return json.loads(text)["reading"]["features"][1]["options"]


def test_a_folder_can_be_moved(run, dev, trained, monkeypatch):
    checksum = hashlib.sha256(Path("project/models/lm.arpa").read_bytes()).hexdigest()
    options = recorded(Path("project/m.json").read_text())
    assert options == {"path": "models/lm.arpa", "sha256": checksum}
    Path("deep").mkdir()
    os.rename("project", "deep/moved")
    os.symlink("deep/moved/m.json", "link.json")
    for path in ("deep/moved/m.json", "link.json"):
        assert run("rescore", "--model", path, "--nbest", "dev.nbest").lines == trained
    model = lf.Model.load("deep/moved/m.json")
    monkeypatch.chdir("deep")
    assert lf.choose(model, dev.files) == trained
    model.save("../copy.json")
    assert recorded(Path("../copy.json").read_text())["path"] == "deep/moved/models/lm.arpa"
    assert lf.choose("../copy.json", dev.files) == trained


def test_links_move_along(run, dev):
    write_arpa("big/lm.arpa")
    Path("real").mkdir()
    os.symlink("real", "project")
    os.symlink(os.path.abspath("big"), "real/models")
    run(*TRAIN, "--feature-model", "project/models/lm.arpa", "--out", "project/m.json")
    assert recorded(Path("real/m.json").read_text())["path"] == "models/lm.arpa"
    run(*TRAIN, "--feature-model", "project/models/../big/lm.arpa", "--out", "m.json")
    assert recorded(Path("m.json").read_text())["path"] == "big/lm.arpa"


def test_standard_streams_count_as_the_files_behind_them(run, trained):
    def command(*arguments, **streams):
        program = [sys.executable, "-m", "listnet_fast"]
        return subprocess.run([*program, *arguments], check=True, text=True, **streams).stdout

    train = (*TRAIN, "--feature-model", "project/models/lm.arpa", "--out", "-")
    piped = command(*train, stdout=subprocess.PIPE)
    assert recorded(piped)["path"] == "project/models/lm.arpa"
    with open("project/again.json", "w") as output:
        command(*train, stdout=output)
    assert Path("project/again.json").read_text() == Path("project/m.json").read_text()
    rescore = ("rescore", "--model", "-", "--nbest", "dev.nbest")
    with open("project/m.json") as model:
        assert command(*rescore, stdin=model, stdout=subprocess.PIPE).splitlines() == trained
    assert command(*rescore, input=piped, stdout=subprocess.PIPE).splitlines() == trained


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (os.remove, "models/lm.arpa is missing, and the feature ngram needs it"),
        (
            lambda path: write_arpa(path, unknown=-5),
            "lm.arpa has changed since the weight of ngram",
        ),
    ],
)
def test_a_changed_or_missing_file_is_refused_by_name(run, trained, damage, cause):
    files = ("--model", "project/m.json", "--nbest", "dev.nbest", "--cache", "cache")
    run("rescore", *files)
    damage("project/models/lm.arpa")
    assert cause in run("rescore", *files, fails=True).err
    assert cause in run("evaluate", *files, "--ref", "dev.ref", fails=True).err
    with pytest.raises(lf.InputError, match=cause):
        lf.Reranker("project/m.json")


def test_no_output_replaces_the_file(run, trained):
    path = "project/models/lm.arpa"
    before = Path(path).read_bytes()
    os.symlink(path, "link")
    for command in (
        (*TRAIN, "--feature-model", path),
        ("features", "--nbest", "dev.nbest", "--feature-model", "link"),
        ("rescore", "--nbest", "dev.nbest", "--model", "project/m.json"),
    ):
        for output in (path, "link"):
            assert "is also an input" in run(*command, "--out", output, fails=True).err
    with pytest.raises(lf.InputError, match="is also an input"):
        lf.Model.load("project/m.json").save(path)
    assert Path(path).read_bytes() == before
    lf.Model.load("project/m.json").save(path, overwrite=True)
    Path(path).write_bytes(before)
    run(*TRAIN, "--feature-model", path, "--out", path, "--overwrite")
    assert "@ngram" in lf.Model.load(path).weights


def test_a_run_loads_it_once_and_not_at_all_if_the_cache_has_its_values(
    run, dev, heldout, monkeypatch
):
    loads, load = [], kenlm.Model
    monkeypatch.setattr(kenlm, "Model", lambda *given: loads.append(given) or load(*given))
    write_arpa("lm.arpa")
    model, test = (
        ("--feature-model", "lm.arpa"),
        ("--test-nbest", "test.nbest", "--test-ref", "test.ref"),
    )
    compared = run("compare", *TRAIN[1:], *model, *test, "--methods", "listnet,mert").out
    assert "ngram" in compared and len(loads) == 1
    run(*TRAIN, *model, *test, "--cv", 2, "--out", "m.json", "--cache", "cache")
    assert len(loads) == 2
    run(*TRAIN, *model, "--metric", "wer", "--out", "wer.json", "--cache", "cache")
    run("compare", *TRAIN[1:], *model, *test, "--methods", "listnet", "--cache", "cache")
    run("features", "--nbest", "test.nbest", *model, "--cache", "cache")
    run(
        "evaluate",
        "--model",
        "m.json",
        "--nbest",
        "test.nbest",
        "--ref",
        "test.ref",
        "--cache",
        "cache",
    )
    assert len(loads) == 2
    write_arpa("lm.arpa", unknown=-7)
    run(*TRAIN, *model, "--out", "other.json", "--cache", "cache")
    assert lf.Model.load("other.json").weights != lf.Model.load("m.json").weights


@pytest.mark.parametrize("suffix", ["nbest", "jsonl"])
def test_lists_written_with_top_train_the_same(run, dev, suffix):
    write_arpa("lm.arpa")
    records = [
        {"id": i, "text": text, "score": total, "features": {"x": len(text)}}
        for i, own in enumerate(zip(dev.texts, dev.totals, strict=True))
        for text, total in zip(*own, strict=True)
    ]
    write_lines("dev.jsonl", map(json.dumps, records))
    model = ("--feature-model", "lm.arpa", "--top", 3)
    run("features", "--nbest", f"dev.{suffix}", *model, "--out", "more")
    written = lf.fit(lf.read("more", "dev.ref")).weights["ngram"]
    spec = lf.feature_model("lm.arpa", top=3)
    computed = lf.fit(lf.read(f"dev.{suffix}", "dev.ref", add=spec)).weights["@ngram"]
    np.testing.assert_allclose(written, computed, rtol=1e-3)
