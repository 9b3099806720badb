"""Every format is told apart, read and written."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines
from samples import SAMPLES, read

from listnet_fast.formats import base as source
from listnet_fast.formats.text import index
from listnet_fast.model.model import Model

UNTIDY = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: re.sub("(?<!\n)\n\\Z", "", text),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
}


def written(content, name="lists"):
    Path(name).write_bytes(content.encode())
    return name


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_read_however_it_was_saved(name):
    sample = SAMPLES[name]
    for kind, change in UNTIDY.items():
        if (name, kind) != ("plain", "blank lines"):  # which are empty hypotheses
            path = written(change(sample.content))
            assert read(path, per_source=sample.per_source) == sample.rows, kind


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_read_alike_in_many_pieces(name, monkeypatch):
    monkeypatch.setattr(source, "BATCH_BYTES", 8)
    for size in (1, 7, 50):
        monkeypatch.setattr(index, "SCAN_BYTES", size)
        sample = SAMPLES[name]
        assert read(written(sample.content), per_source=sample.per_source) == sample.rows


@pytest.mark.parametrize("name", SAMPLES)
def test_a_column_of_scores_decides_in_any_format(name, run):
    sample = SAMPLES[name]
    count = len(sample.rows)
    write_lines("late", range(count))
    Model({"late": 1.0}, ("late",)).save("model.json")
    given = ["--nbest", written(sample.content), *sample.options(), "--feature", "late=late"]
    rows = read("lists", per_source=sample.per_source, features={"late": "late"})
    assert sorted(row[2].pop("late", 0) for row in rows) == list(range(count))
    assert rows == sample.rows
    last = {key: text for key, text, _, _ in sample.rows}
    lines = run("rescore", "--model", "model.json", *given).lines
    if name.startswith("json"):
        assert {(x := json.loads(line))["id"]: x["text"] for line in lines} == last
    elif name == "svmlight":
        assert lines == ["2 qid:3 0:1 #x:1", "0 qid:7 1:-3"]
    else:
        assert lines == list(last.values())

    run("rescore", "--model", "model.json", *given, "--reorder", "--out", "reordered")
    again = read("reordered", per_source=sample.per_source)
    backwards = [row[:2] for key in last for row in reversed(sample.rows) if row[0] == key]
    assert [row[:2] for row in again] == backwards

    run("features", *given, "--add", "length", "--tokenize", "none", "--out", "more")
    more = read("more")
    assert [row[1] for row in more] == [row[1] for row in sample.rows]
    assert [row[2].get("length", 0) for row in more] == [len(row[1].split()) for row in more]
    assert sorted(row[2].get("late", 0) for row in more) == list(range(count))


def test_reordered_lines_keep_their_format(run):
    Model({"@scores": -2.0}).save("model.json")

    def reordered(name):
        given = ["--nbest", written(SAMPLES[name].content), *SAMPLES[name].options()]
        return run("rescore", "--model", "model.json", *given, "--reorder").lines

    assert reordered("opennmt") == ["a | door\t2.0", "the red door\t1.0", "Tür\t4.0", "\t0.0"]
    assert reordered("ctranslate2")[0] == "2.0 ||| a | door"
    assert reordered("nematus")[0] == "0 ||| the red door ||| 3 ||| -6.0"
    assert reordered("fairseq") == ["D-0\t2.0\ta", "D-1\t4.0", "D-1\t1.0\tdoor"]
    first = json.loads(reordered("sockeye")[0])
    assert (first["scores"], first["translation"], first["text"]) == ([[1], [2]], "Tür", '{["')


def test_json_gives_the_chosen_object_with_its_score(run):
    Model({"log_p": 2.0}).save("model.json")
    given = ["--model", "model.json", "--nbest", written(SAMPLES["json"].content)]
    objects = list(map(json.loads, SAMPLES["json"].content.splitlines()))
    chosen = list(map(json.loads, run("rescore", *given).lines))
    assert chosen == [objects[0] | {"score": -2}, objects[1] | {"score": -4}]
    written('{"id": 5, "text": "a", "features": {"log_p": -Infinity}}\n')
    assert json.loads(run("rescore", *given, "--reorder").out)["score"] == -np.inf


def test_json_strings_are_those_of_the_json_module():
    rng = random.Random(0)
    alphabet = '"\\/\b\f\n\r\t\0 {}[],:|aé€😀\u2028\ufeff\uffff\U0010ffff'
    texts = ["".join(rng.choices(alphabet, k=rng.randrange(40))) for _ in range(300)]
    lines = [
        json.dumps({"x": [{t: t}], "text": t, "id": f"k{i}{t}"}, ensure_ascii=i % 2)
        for i, t in enumerate(texts)
    ]
    rows = read(write_lines("lists", lines))
    assert [row[:2] for row in rows] == [(f"k{i}{t}", t) for i, t in enumerate(texts)]


def json_objects(planted, **more):
    return [
        {"id": f"doc/{i}", "text": text, "features": {"good": x[0], "bad": x[1], "noise": x[2:]}}
        | {key: make(i, k) for key, make in more.items()}
        for i, texts in enumerate(planted.texts)
        for k, (text, x) in enumerate(zip(texts, planted.features[i].tolist(), strict=True))
    ]


def weights(run, *given):
    run("train", *given, "--out", "model.json")
    return list(Model.load("model.json").weights.values())


def test_json_with_its_own_references_trains_as_moses_lines_do(run, dev):
    lines = [line.rpartition(" |||")[0] for line in dev.lines()]
    moses = ["--nbest", write_lines("moses", lines), "--ref", "dev.ref"]
    # References may stand on any line of a list.
    objects = json_objects(dev, references=lambda i, k: [dev.refs[i]] if k == 2 else None)
    own = ["--nbest", write_lines("json", map(json.dumps, objects))]
    assert weights(run, *own) == weights(run, *moses)
    assert run("evaluate", "--model", "model.json", *own).out == (
        run("evaluate", "--model", "model.json", *moses).out
    )
    values = np.array(run("score", *moses).lines)
    order = np.random.default_rng(0).permutation(len(objects))
    write_lines("json", (json.dumps(objects[k]) for k in order))
    assert run("score", *own).lines == values[order].tolist()


def test_inline_sources_are_those_of_a_file(run, dev):
    objects = json_objects(dev, source=lambda i, k: dev.refs[i][: i + 9])
    write_lines("inline", map(json.dumps, objects))
    write_lines("bare", map(json.dumps, json_objects(dev)))
    write_lines("src", (f"doc/{i}\t{ref[: i + 9]}" for i, ref in enumerate(dev.refs)))
    found = [
        [
            json.loads(line)["features"]
            for line in run("features", "--add", "length-ratio", *given).lines
        ]
        for given in (["--nbest", "inline"], ["--nbest", "bare", "--src", "src"])
    ]
    assert found[0] == found[1]


def test_inline_targets_are_those_of_a_file(run, dev):
    from sklearn.datasets import dump_svmlight_file

    x = np.concatenate(dev.features)
    targets = np.round(x[:, 0] - 2 * x[:, 1], 2)
    queries = np.repeat(np.arange(len(dev.texts)), list(map(len, dev.texts)))
    dump_svmlight_file(x, targets, "svm", query_id=queries + 1, comment="planted")
    objects = json_objects(dev)
    write_lines("bare", map(json.dumps, objects))
    write_lines(
        "json", (json.dumps(o | {"target": t}) for o, t in zip(objects, targets, strict=True))
    )
    given = ["--nbest", "bare", "--targets", write_lines("targets", targets), "--decoder-only"]
    expected = np.hstack(weights(run, *given))
    assert expected[1] / expected[0] == pytest.approx(-2, rel=0.1)
    for name in ("json", "svm"):
        found = np.hstack(weights(run, "--nbest", name, "--decoder-only"))
        assert found == pytest.approx(expected, rel=1e-2, abs=1e-2 * expected[0])


def test_n_lines_with_score_files_train_as_moses_lines_do(run, dev):
    rows = [
        (i, t[k], x[k])
        for i, (t, x) in enumerate(zip(dev.texts, dev.features, strict=True))
        for k in range(6)
    ]
    write_lines("moses", (f"{i} ||| {text} ||| good= {x[0]} bad= {x[1]}" for i, text, x in rows))
    write_lines("hyps", (text for _, text, _ in rows))
    write_lines("good", (x[0] for _, _, x in rows))
    write_lines("bad", (x[1] for _, _, x in rows))
    lines = ["--nbest", "hyps", "--per-source", 6, "--feature", "good=good", "--feature", "bad=bad"]
    assert weights(run, *lines, "--ref", "dev.ref") == weights(
        run, "--nbest", "moses", "--ref", "dev.ref"
    )
    rescore = ["rescore", "--model", "model.json"]
    assert run(*rescore, *lines).out == run(*rescore, "--nbest", "moses").out


def test_numbers_are_those_of_python():
    rng = random.Random(1)
    spellings = ["%g", "%.4f", "%+.2E", "%.15g", "%d", "%r", "%.25f"]
    tokens = [
        rng.choice(spellings) % (rng.uniform(-9, 9) * 10 ** rng.randint(-12, 12))
        for _ in range(3000)
    ] + [".5", "5.", "-.5e1", "1e-300", "1E300", "-inf", "Infinity", "007"]
    rows = read(write_lines("lists", (f"0 ||| t ||| x= {token}" for token in tokens)))
    found = [row[2].get("x", 0) for row in rows]
    assert found == pytest.approx(list(map(float, tokens)), rel=5e-16, abs=0)
