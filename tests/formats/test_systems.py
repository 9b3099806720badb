"""--systems: one file of output per system."""

import json
from pathlib import Path

import planted
import pytest
import sacrebleu
from planted import write_lines

import listnet_fast as lf
from listnet_fast.formats import store, streams
from listnet_fast.formats.systems import system_names

NAMES = ["north", "south", "west"]


def write_systems(folder, seed):
    lists = planted.make(seed=seed)
    Path(folder).mkdir()
    write_lines(f"{folder}.ref", lists.refs)
    for k, name in enumerate(NAMES):
        write_lines(f"{folder}/{folder}.{name}.txt", [texts[k] for texts in lists.texts])
    return [f"{folder}/{folder}.{name}.txt" for name in NAMES]


def lines_of(path):
    return Path(path).read_text().splitlines()


@pytest.fixture
def files(run):
    dev, test = write_systems("dev", 1), write_systems("test", 2)
    run("train", "--systems", *dev, "--ref", "dev.ref", "--out", "m.json")
    return dev, test


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("a.txt b.txt.gz", "a b"),
        ("dev/news21.de-en.Online-A.en dev/news21.de-en.Online-B.en", "Online-A Online-B"),
        ("runs/big/dev.out runs/small/dev.out", "big small"),
        ("x/gpt-3.5.txt y/gpt-3.7.txt", "gpt-3.5 gpt-3.7"),
        ("hyp.1 hyp.2", "1 2"),
    ],
)
def test_names(paths, names):
    assert system_names(paths.split()) == names.split()


def test_they_train_as_json_lines_with_a_feature_per_system(run, files):
    records = [
        {"id": k, "text": text, "features": {f"system:{x}": int(x == name) for x in NAMES}}
        for k, texts in enumerate(zip(*map(lines_of, files[0]), strict=True))
        for name, text in zip(NAMES, texts, strict=True)
    ]
    write_lines("dev.jsonl", map(json.dumps, records))
    assert lf.Model.load("m.json").weights == lf.fit(lf.read("dev.jsonl", "dev.ref")).weights


def test_they_are_matched_by_name(run, files):
    rescore, test = ["rescore", "--model", "m.json", "--systems"], files[1]
    chosen = run(*rescore, *test).lines
    assert run(*rescore, *reversed(test)).lines == chosen
    assert lf.choose("m.json", lf.Input(systems=dict(zip(NAMES, test, strict=True)))) == chosen
    Path(test[0]).rename("other")
    assert "training had north, south, west" in run(*rescore, "other", *test[1:], fails=True).err
    named = ["north=other", f"west={test[2]}", f"south={test[1]}"]
    assert run(*rescore, *named).lines == chosen
    assert "systems here are south, west" in run(*rescore, *test[1:], fails=True).err


def test_equal_lines_are_votes(run):
    for name, line in zip("abcd", ["one two", "one three", "four", "four"], strict=True):
        write_lines(name, [line])
    assert run("rescore", "--select", "pairwise-chrf", "--systems", *"abcd").lines == ["four"]


def test_numbers_run_file_after_file(run, files):
    texts, references = [x for path in files[0] for x in lines_of(path)], lines_of("dev.ref")
    given = ["--systems", *files[0]]
    found = run("score", *given, "--ref", "dev.ref", "--metric", "chrf").lines
    pairs = zip(texts, references * 3, strict=True)
    expected = [sacrebleu.sentence_chrf(text, [reference]).score for text, reference in pairs]
    assert list(map(float, found)) == pytest.approx(expected, abs=1e-4)
    write_lines("chrf", found)
    oracle = run("oracle", *given, "--ref", "dev.ref", "--metric", "chrf").lines
    assert run("oracle", *given, "--targets", "chrf").lines == oracle


def test_whole_lists_are_written_as_moses_lines(run, files):
    rescore = ["rescore", "--model", "m.json"]
    chosen = run(*rescore, "--systems", *files[1]).lines
    run(*rescore, "--systems", *files[1], "--reorder", "--out", "all")
    assert [line.split(" ||| ")[1] for line in lines_of("all")[::3]] == chosen
    run("features", "--systems", *files[1], "--add", "length", "--out", "more")
    assert run(*rescore, "--nbest", "more").lines == chosen


def test_files_that_do_not_fit(run, files):
    (dev, test), train = files, ["train", "--ref", "dev.ref", "--out", "x.json", "--systems"]
    assert "first-best" in run(*train, *dev, "--test-systems", *test, "--test-ref", "test.ref").err
    assert "two or more" in run(*train, dev[0], fails=True).err
    assert "NAME=FILE" in run(*train, dev[0], dev[0], fails=True).err
    assert "--per-source" in run(*train, *dev, "--per-source", 3, fails=True).err
    lines = lines_of(dev[1])
    write_lines(dev[1], lines[1:])
    assert f"{dev[1]} has {len(lines) - 1} lines" in run(*train, *dev, fails=True).err
    write_lines(dev[1], [*lines[1:], lines[0]])
    assert "--trust-refs" in run(*train, *dev, fails=True).err


def test_they_give_the_same_model_through_disk(run, monkeypatch):
    given = lf.Input(systems=write_systems("dev", 1), refs="dev.ref")
    expected = lf.fit(lf.read(given)).weights
    monkeypatch.setattr(store, "IN_MEMORY", 500)
    monkeypatch.setattr(streams, "_CHUNK", 300)
    assert lf.fit(lf.read(given)).weights == expected


def test_on_a_cluster(run):
    distributed = pytest.importorskip("distributed")
    given = lf.Input(systems=write_systems("dev", 1), refs="dev.ref")
    settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        assert lf.fit(lf.read(given, scheduler=cluster)).weights == lf.fit(lf.read(given)).weights
