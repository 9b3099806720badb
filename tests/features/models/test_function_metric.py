"""A Python function as the metric."""

import re
from pathlib import Path

import numpy as np
import pytest
from sacrebleu import CHRF

import listnet_fast as lf
from listnet_fast.reports.comparison import compare


def overlap(text, reference):
    return len(set(text.split()) & set(reference.split()))


def test_it_gives_what_its_values_give_as_targets(dev):
    pairs = zip(dev.texts, dev.refs, strict=True)
    targets = [[overlap(text, reference) for text in own] for own, reference in pairs]
    features = {"x": dev.features}
    given = lf.fit(lf.read(lf.Candidates(dev.texts, features=features, targets=targets)))
    lists = lf.Candidates(dev.texts, features=features, references=dev.refs)
    assert lf.fit(lf.read(lists, metric=overlap)).weights == given.weights
    assert lf.score_lists(dev.files, metric=overlap).tolist() == np.concatenate(targets).tolist()


def test_a_cost_is_minimised_and_reported_by_name(run, dev, heldout):
    def distance(texts, references):
        return [100 - CHRF().sentence_score(text, references).score for text in texts]

    metric = lf.function_metric(distance, higher_is_better=False, batched=True)
    model = lf.fit(lf.read(dev.files, metric=metric, cache="cache"))
    verdict = lf.evaluate_model(model, heldout.files, metric=metric)
    chosen = zip(lf.choose(model, heldout.files), heldout.refs, strict=True)
    assert verdict.rescored.value == pytest.approx(np.mean([distance([x], [y]) for x, y in chosen]))
    assert verdict.difference.outcome == "gain"
    assert str(verdict).startswith("distance on 60 lists (function:distance|")
    model.save("m.json")
    files = ("--model", "m.json", "--nbest", "test.nbest", "--ref", "test.ref")
    assert "is the Python function distance" in run("evaluate", *files, fails=True).err
    assert run("evaluate", *files, "--metric", "bleu").out.startswith("BLEU")
    comparison = compare([dev.files], heldout.files, methods="listnet", metric=metric)
    assert comparison.rows[0].result.test.rescored == verdict.rescored


def test_it_sees_texts_as_written_unless_an_option_says_otherwise():
    seen = []

    def metric(text, source, references):
        seen.append((text, source, references))
        return 0

    lists = lf.Candidates([["A  b."]], references=[["C.", "d"]], sources=["E"])
    lf.score_lists(lists, metric=metric)
    lf.score_lists(lists, metric=metric, tokenize="13a", lowercase=True)
    assert seen == [("A  b.", "E", ["C.", "d"]), ("a b .", "E", ["c .", "d"])]


def test_it_needs_no_references_unless_it_asks_for_them():
    assert lf.score_lists(lf.Candidates([["a", "bcd"]]), metric=len).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("metric", "references", "cause"),
    [
        (overlap, None, "needs references"),
        (overlap, [["a", "b"]], "takes one reference, and there are 2"),
        (lambda text, source: 0, ["a"], "needs the source sentences"),
        (lambda text, ref: 0, ["a"], "can be given: references, reference, source"),
        (lambda text: None, ["a"], 'gave no finite number for "a"'),
    ],
)
def test_a_metric_that_cannot_be_used(metric, references, cause):
    with pytest.raises(lf.InputError, match=cause):
        lf.read(lf.Candidates([["a", "b"]], references=references), metric=metric)


def test_the_example_of_the_manual(run, dev, heldout, capfd):
    page = (Path(__file__).parents[3] / "docs/other-models.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    exec(example, {})
    assert "Rescoring gives a significant gain" in capfd.readouterr().out
