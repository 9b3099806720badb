"""Python functions as features. They also show what all models share: --top, cache and progress."""

import json
import pickle
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import planted
import pytest
from large import shrink
from planted import write_lines

import listnet_fast as lf
from listnet_fast.reports.comparison import compare


def errors(text):
    """The planted lists write a wrong word with x, y or z."""
    return sum(word[0] in "xyz" for word in text.split())


class Counted:
    """`errors`, which remembers what it was asked."""

    def __init__(self):
        self.texts = Counter()

    def __call__(self, text):
        self.texts[text] += 1
        return errors(text)


def noise_only(data):
    """The planted lists without the features that show their quality."""
    return lf.Candidates(data.texts, data.totals, references=data.refs)


def test_a_function_is_learnt_from_and_chooses(dev, heldout):
    model = lf.fit(lf.read(noise_only(dev), add=errors))
    assert model.weights["@errors"] < 0
    chosen = lf.choose(model, noise_only(heldout))
    assert heldout.bleu(chosen) > heldout.bleu(heldout.first()) + 15


def values(spec, texts, **request):
    model = lf.fit(lf.read(TRAINING, add=spec))
    alone = lf.Model({spec.name: 1.0}, preprocessing=model.preprocessing)
    return lf.Reranker(alone).rank(texts, **request).scores.tolist()


TRAINING = lf.Candidates([["a", "bb"]] * 9, targets=[[0, 1]] * 9, sources=["s"] * 9)


def test_the_ways_to_be_called():
    texts, request = ["x y", "", "x y", "w"], {"source": " w v \n"}
    for spec, expected in [
        (lf.function(len), [3, 0, 3, 1]),
        (lf.function(partial(lambda text, by: len(text) * by, by=2)), [6, 0, 6, 2]),
        (lf.function(lambda text, source: len(source) - len(text)), [0, 3, 0, 2]),
        (lf.function(lambda texts: np.arange(len(texts)), batched=True), [0, 1, 0, 2]),
        (lf.function(lambda text: len(text) or None), [3, -np.inf, 3, 1]),
    ]:
        assert values(spec, texts, **request) == expected
    assert values(lf.function(lambda x: x.count("a"), case="lower"), ["A", "a", "B"]) == [1, 1, 0]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (lf.function(lambda text, src: 0), "has the parameter src; .* can be given: source"),
        (lf.function(lambda text: "1"), 'returned "\'1\'" for "a", expected a number'),
        (lf.function(lambda text: np.nan), "expected a number"),
        (lf.function(lambda text: [1, 2]), "expected a number"),
        (lf.function(lambda texts: [1], batched=True), "returned 1 value for 2 texts"),
        (lf.function(len, "word_count"), "the label of a built-in feature"),
        (lf.function(len, "total"), "the label of a built-in feature"),
    ],
)
def test_a_function_that_cannot_be_used(spec, cause):
    with pytest.raises(lf.InputError, match=cause):
        lf.read(TRAINING, add=spec)


def test_functions_get_labels_that_no_other_feature_has():
    def word_count(text):
        return len(text)

    lists = lf.read(TRAINING, add=[lambda x: len(x), lambda x: -len(x), word_count])
    names = ["@length", "@lambda", "@lambda-2", "@function-word_count"]
    assert [group.name for group in lists.groups][: len(names)] == names


def test_a_model_file_names_a_function_and_never_finds_it(run, dev):
    model = lf.fit(lf.read(dev.files, add=[errors, lf.function(len, "size", version="2")]))
    model.save("m.json")
    recorded = json.loads(Path("m.json").read_text())["reading"]["features"][1]
    assert recorded == {"kind": "function", "label": "errors", "options": {"function": "errors"}}
    refusal = run("rescore", "--model", "m.json", "--nbest", "dev.nbest", fails=True).err
    assert "the feature errors is a Python function" in refusal
    with pytest.raises(lf.InputError, match="the feature size is a Python function"):
        lf.Reranker(lf.Model.load("m.json", errors))
    expected = np.concatenate(lf.predict(model, dev.files))
    for functions in (
        [len, errors],
        {"size": len, "errors": errors},
        [errors, lf.function(len, "size", version="2")],
    ):
        loaded = lf.Model.load("m.json", functions)
        assert np.array_equal(np.concatenate(lf.predict(loaded, dev.files)), expected)
    assert pickle.loads(pickle.dumps(lf.Reranker(loaded))).model == model
    with pytest.raises(lf.InputError, match=r"abs does not name one function .* errors, size"):
        lf.Model.load("m.json", [abs])
    with pytest.raises(
        lf.InputError, match=r"size has changed .* version='2', and has version='3'"
    ):
        lf.Model.load("m.json", lf.function(len, "size", version="3"))


def test_a_function_is_never_called_from_two_threads_at_once(dev, monkeypatch):
    shrink(monkeypatch)
    busy, threads = threading.Lock(), set()

    def unsafe(texts):
        assert busy.acquire(blocking=False)
        threads.add(threading.get_ident())
        time.sleep(0.001)
        busy.release()
        return list(map(errors, texts))

    lf.read(dev.files, add=lf.function(unsafe, batched=True), threads=4)
    assert len(threads) > 1


def test_a_failure_ends_the_other_threads_work(dev, monkeypatch):
    shrink(monkeypatch)
    calls = []

    def failing(text):
        calls.append(text)
        time.sleep(0.05)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        lf.read(dev.files, add=failing, threads=4)
    assert len(calls) == 1


def test_the_same_model_on_threads_and_from_disk(dev, monkeypatch):
    spec = lf.function(errors, top=5)
    expected = lf.fit(lf.read(dev.files, add=spec, threads=1))
    shrink(monkeypatch)
    assert lf.fit(lf.read(dev.files, add=spec, threads=3)) == expected
    monkeypatch.setattr("listnet_fast.executors.budget.Budget.holds", lambda *_: False)
    lists = lf.read(dev.files, add=spec, max_memory="1G")
    assert lists.counts.on_disk and lf.fit(lists) == expected


def test_progress_moves_list_by_list_to_the_end(dev, heldout, monkeypatch):
    shrink(monkeypatch)
    calls = []
    lf.read(
        dev.files, extra=[heldout.files], add=[errors, len], progress=lambda *x: calls.append(x)
    )
    sizes = list(map(len, dev.texts + heldout.texts))
    assert sorted(calls) == sorted(("scoring", size, sum(sizes)) for size in sizes)


class TestTop:
    def cut(self, data, count):
        texts = [list(dict.fromkeys(own))[:count] for own in data.texts]
        totals = [own[: len(kept)] for own, kept in zip(data.totals, texts, strict=True)]
        return lf.Candidates(texts, totals, references=data.refs)

    def test_it_is_as_if_the_lists_ended_there(self, dev, heldout):
        counted = Counted()
        model = lf.fit(lf.read(noise_only(dev), add=lf.function(counted, "errors", top=4)))
        assert set(counted.texts) == {text for own in dev.texts for text in own[:4]}
        short = lf.fit(lf.read(self.cut(dev, 4), add=errors))
        assert model.weights == pytest.approx(short.weights, rel=1e-4)
        # The weight is negative, so any low stand-in for the missing values would win.
        assert model.weights["@errors"] < 0
        assert lf.choose(model, noise_only(heldout)) == lf.choose(short, self.cut(heldout, 4))

    @pytest.mark.parametrize(
        ("total", "recorded", "scored"),
        [
            (" ||| {falling}", "highest-total", "b c"),
            (" ||| {rising}", "lowest-total", "a d"),
            ("", "order", "a b"),
        ],
    )
    def test_the_best_are_found_as_in_training(self, tmp_path, dev, total, recorded, scored):
        lines = [
            f"{i} ||| {text} ||| x= 1{total.format(falling=-place, rising=place)}"
            for i, own in enumerate(dev.texts)
            for place, text in enumerate(own)
        ]
        nbest = write_lines(tmp_path / "nbest", lines)
        lf.fit(lf.read(nbest, dev.files.refs, add=lf.function(errors, top=2))).save(tmp_path / "m")
        model = lf.Model.load(tmp_path / "m", errors)
        assert model.preprocessing.features[1].options["top_by"] == recorded
        texts = ["a", "b", "b", "c", "d"]  # a repeated text is one of the best, not two
        scores = lf.Reranker(model).rank(texts, [1, 5, 4, 3, 2], {"x": [1, 1, 2, 1, 1]}).scores
        assert set(np.compress(np.isfinite(scores), texts)) == set(scored.split())

    def test_lists_without_one_ranking_are_refused(self, dev, heldout):
        spec = lf.function(errors, top=2)
        with pytest.raises(lf.InputError, match="pooled files"):
            lf.read([dev.files.nbest] * 2, dev.files.refs, add=spec)
        model = lf.fit(lf.read(dev.files, add=spec, decoder_only=True))
        with pytest.raises(lf.InputError, match="by their total, which these lack"):
            lf.Reranker(model).rank(["a"], features={"good": [1], "bad": [1], "noise": [[1, 1]]})


class TestCache:
    def test_no_value_is_computed_twice(self, dev, heldout, tmp_path):
        counted, cache = Counted(), tmp_path / "cache"
        spec = lf.function(counted, version="1")
        uncached = lf.fit(lf.read(dev.files, add=lf.function(Counted(), version="1")))
        lf.read(dev.files, add=lf.function(counted, version="1", top=3), cache=cache)
        model = lf.fit(lf.read(dev.files, add=spec, cache=cache))
        assert model == uncached
        lf.evaluate_model(model, heldout.files, cache=cache)
        lf.choose(model, heldout.files, cache=cache)
        lf.read(noise_only(dev), add=spec, cache=cache)
        compare([dev.files], heldout.files, methods="listnet,mert", add=spec, cache=cache)
        assert counted.texts == Counter({x: 1 for own in dev.texts + heldout.texts for x in own})

    @pytest.mark.parametrize("held_out", [True, False])
    def test_a_comparison_needs_none(self, dev, heldout, held_out):
        counted, stages = Counted(), []
        compare(
            [dev.files],
            heldout.files if held_out else None,
            methods="listnet,mert",
            add=[counted, "consensus"],
            progress=lambda stage, *_: stages.append(stage),
        )
        assert set(counted.texts.values()) == {1}
        assert stages == ["scoring"] * 60 * (1 + held_out) + ["comparing"] * 6

    def test_another_version_source_or_list_is_another_value(self, tmp_path):
        def read(function, texts=("a", "bb"), source="s", **settings):
            lists = lf.Candidates([list(texts)], targets=[range(len(texts))], sources=[source])
            spec = lf.function(function, "f", **{"version": "1"} | settings)
            return lf.read(lists, add=spec, cache=tmp_path).extent[1]

        assert read(lambda text: len(text)) == read(lambda text: 5 * len(text)) == 1
        assert read(lambda text: 5 * len(text), version="2") == 5
        for source in ("ab", "abc"):
            by_source = read(lambda text, source: len(text * len(source)), source=source)
            assert by_source == len(source)
        for texts in (["a", "bb"], ["a", "bb", "b"]):
            by_list = read(lambda xs: [len(x) * len(xs) for x in xs], texts, batched=True)
            assert by_list == len(texts)

    def test_a_function_without_a_version_is_not_kept(self, dev, tmp_path):
        with pytest.warns(lf.InputWarning, match="give it a version"):
            first, second = (
                lf.read(dev.files, add=lambda text, by=by: by * errors(text), cache=tmp_path / "c")
                for by in (1, 2)
            )
        assert 2 * first.extent[-2] == second.extent[-2] > 0

    def test_what_an_interrupted_run_has_computed_is_kept(self, dev, tmp_path):
        counted = Counted()

        def interrupted(text):
            if text == dev.texts[30][0]:
                raise KeyboardInterrupt
            return errors(text)

        interrupted.__name__ = "Counted"
        with pytest.raises(KeyboardInterrupt):
            lf.read(dev.files, add=lf.function(interrupted, version="1"), cache=tmp_path)
        lf.read(dev.files, add=lf.function(counted, version="1"), cache=tmp_path)
        assert set(counted.texts) == {text for own in dev.texts[30:] for text in own}


def test_workers_take_functions_that_cannot_be_imported(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    shrink(monkeypatch)
    files, log = planted.make(seed=1).write(tmp_path / "dev").files, tmp_path / "log"

    def logged(text):
        with open(log, "a") as file:
            file.write(text + "\n")
        return text.count("x")

    options = {"add": logged, "metric": lambda text, reference: -abs(len(text) - len(reference))}
    settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        steps = []
        watch = {"progress": lambda *step: steps.append(step)}
        compare([files], methods="listnet,xbleu", scheduler=client, **options, **watch)
        scoring = [(done, total) for stage, done, total in steps if stage == "scoring"]
        assert len(scoring) == 60 and sum(done for done, _ in scoring) == scoring[0][1]
        assert set(Counter(log.read_text().splitlines()).values()) == {1}
        assert lf.fit(lf.read(files, scheduler=client, **options)) == lf.fit(
            lf.read(files, **options)
        )
