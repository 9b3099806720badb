"""The Python API gives what the commands give, from files and from strings."""

import inspect
import json
import os
import re
import shutil
from pathlib import Path

import generated_text
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from planted import write_lines
from sacrebleu import BLEU, CHRF

import listnet_fast as lf

EXAMPLES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8"), re.S
)


def candidates(lists):
    features = {
        name: [x[:, k] for x in lists.features]
        for k, name in enumerate(["good", "bad", "n 0", "n1"])
    }
    return lf.Candidates(lists.texts, lists.totals, features, lists.refs)


def test_the_documented_examples_run(run):
    shutil.copytree(Path(lf.__file__).parent / "sample", ".", dirs_exist_ok=True)
    names = {}
    exec("".join(code for code in EXAMPLES if "transformers" not in code), names)
    chosen = run("rescore", "--model", "model.json", "--nbest", "test.nbest.gz").lines
    assert names["best"] == chosen
    trained = run("train", "--nbest", "dev.nbest.gz", "--ref", "dev.ref", "--out", "-").out
    assert trained == Path("model.json").read_text()


@pytest.mark.skipif(not os.environ.get("LISTNET_MODELS"), reason="LISTNET_MODELS is not set")
def test_the_example_from_generate_runs():
    names = {"lf": lf}
    exec(next(code for code in EXAMPLES if "transformers" in code), names)
    assert "sechs" in names["translation"] or "6" in names["translation"]


def test_strings_give_what_files_give(dev, heldout):
    from_files, from_strings = lf.fit(lf.read(dev.files)), lf.fit(lf.read(candidates(dev)))
    assert np.hstack(list(from_files.weights.values())).tolist() == list(
        from_strings.weights.values()
    )
    assert lf.choose(from_strings, candidates(heldout)) == lf.choose(from_files, heldout.files)
    np.testing.assert_array_equal(lf.score_lists(candidates(dev)), lf.score_lists(dev.files))


def test_predict_gives_the_weighted_sum_of_every_line(dev):
    model = lf.Model({"good": 1.0, "bad": -2.0, "noise": [0.5, 0.0]})
    for found, x in zip(lf.predict(model, dev.files.nbest), dev.features, strict=True):
        np.testing.assert_allclose(found, x @ [1, -2, 0.5, 0])


def test_any_text_comes_back_unchanged():
    texts = generated_text.lists(5, 40)[0]
    lists = lf.Candidates(texts, features={"rank": [range(len(own), 0, -1) for own in texts]})
    assert lf.choose(lf.Model({"rank": 1.0}), lists) == [own[0] for own in texts]


def test_targets_need_no_references_and_consensus_no_model():
    texts = [["x", "a b c", "a b d", "a b c d"]] * 3
    lists = lf.Candidates(texts, targets=np.tile([0.0, 1, 1, 3], (3, 1)))
    assert lf.choose(lf.fit(lf.read(lists)), lists) == ["a b c d"] * 3
    assert lf.choose(lf.fit(lf.read(lists, metric="cost")), lists) == ["x"] * 3
    texts = ["zzz", "abc xyz", "abc def", "uvw def"]
    assert lf.choose("pairwise-chrf", lf.Candidates([texts])) == ["abc def"]


def test_batch_metrics_equal_sacrebleus():
    lists, refs = generated_text.lists(6, 30)
    hyps, refs = (
        [hyp for own in lists for hyp in own],
        [r for own, r in zip(lists, refs, strict=True) for _ in own],
    )
    for name, oracle in (
        ("bleu", BLEU(smooth_method="add-k", effective_order=True)),
        ("chrf", CHRF()),
    ):
        expected = [oracle.sentence_score(*pair).score for pair in zip(hyps, refs, strict=True)]
        np.testing.assert_allclose(
            lf.sentence_scores(hyps * 20, refs * 20, name), expected * 20, atol=1e-6
        )
    single = [own[0] for own in refs]
    assert lf.corpus_score(hyps, single) == pytest.approx(BLEU().corpus_score(hyps, [single]).score)
    assert lf.sentence_scores([], []).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lf.sentence_scores("a cat", "a dog"), "hypotheses must be a list"),
        (lambda: lf.sentence_scores(["a"], ["a", "b"]), "for each"),
        (lambda: lf.sentence_scores([None], ["a"]), "must hold text only"),
        (lambda: lf.sentence_scores(["a"], [[]]), "hypothesis 0 has no reference"),
        (lambda: lf.read(lf.Candidates(["a", "b"])), r"texts\[0\] must be a list"),
        (lambda: lf.read(lf.Candidates([["a", "b"]], [[1]])), "list 0 has 2 texts"),
        (lambda: lf.read(lf.Candidates([["a"]], references=["a", "b"])), "one item for each of 1"),
        (
            lambda: lf.read(lf.Candidates([["a", "b"]], [[1, np.nan]], references=["a"])),
            "^scores must hold a number",
        ),
        (lambda: lf.read(lf.Candidates([["a", 5]], references=["a"])), "^texts must hold text"),
        (lambda: lf.read(lf.Candidates([])), "^texts must be a list"),
        (lambda: lf.fit("dev.nbest"), "what read gives"),
        (lambda: lf.fit(None, epoch=3), "epoch is no training option"),
        (lambda: lf.fit(None, epochs=3), "does not apply"),
    ],
)
def test_misuse_names_its_cause(call, message):
    with pytest.raises(lf.InputError, match=message):
        call()


def test_columns_are_read_by_position_whatever_their_index():
    frame = pd.DataFrame(
        {
            "texts": [["a b c", "x"], ["d e f", "y"], ["g h i", "z"]],
            "reference": ["a b c", "d e f", "g h i"],
            "scores": [[1, 0]] * 3,
        }
    ).iloc[::-1]
    for table in (frame, pa.Table.from_pandas(frame)):
        lists = lf.Candidates(table["texts"], table["scores"], references=table["reference"])
        assert lf.score_lists(lists).round().tolist() == [100, 0] * 3
        assert lf.choose(lf.Model({"@total": 1}), lists) == ["g h i", "d e f", "a b c"]


def test_strings_with_repeats_give_what_json_lines_give(tmp_path):
    random = np.random.default_rng(0)
    texts = random.choice(["a b c d", "a b c", "", "a b d c e"], (30, 8)).tolist()
    x, scores = random.integers(2, size=(2, 30, 8)).tolist()
    lists = lf.Candidates(texts, scores, {"x": x}, ["a b c d e"] * 30)
    shared = {"references": "a b c d e"}
    objects = [
        {"id": i, "text": texts[i][j], "score": scores[i][j], "features": {"x": x[i][j]}} | shared
        for i in range(30)
        for j in range(8)
    ]
    path = write_lines(tmp_path / "lists", map(json.dumps, objects))
    from_file, from_strings = (lf.read(given, add="consensus") for given in (path, lists))
    assert from_strings.counts == from_file.counts and from_file.counts.repeats
    assert lf.fit(from_strings) == lf.fit(from_file)


def test_lists_in_memory_never_touch_the_disk(dev, monkeypatch):
    lists = candidates(dev)
    for name in ("builtins.open", "os.open", "os.mkdir"):
        monkeypatch.setattr(name, None)
    chosen = lf.choose(lf.fit(lf.read(lists, threads=2)), lists, threads=2)
    monkeypatch.undo()
    assert dev.bleu(chosen) > dev.bleu(dev.first())


def test_missing_ids_leave_the_same_gaps_everywhere(run):
    write_lines("nbest", ["0 ||| a ||| lm= 1", "2 ||| c ||| lm= 1"])
    write_lines("src", "abcde")
    lf.Model({"lm": 1}).save("m.json")
    files, expected = lf.Input("nbest", src="src"), ["a", "", "c", "", ""]
    assert run("rescore", "--model", "m.json", "--nbest", "nbest", "--src", "src").lines == expected
    assert lf.choose("m.json", files) == expected
    assert list(map(len, lf.predict("m.json", files))) == list(map(len, expected))


def test_a_consensus_can_be_evaluated(run, dev):
    files = ("--nbest", "dev.nbest", "--ref", "dev.ref", "--trust-refs", "--json")
    printed = json.loads(run("evaluate", "--select", "pairwise-chrf", *files).out)
    assert lf.evaluate_model("pairwise-chrf", dev.files, trust_refs=True).as_dict() == printed


def public_functions():
    for name in lf.__all__:
        member = getattr(lf, name)
        if inspect.isfunction(member) or not issubclass(member, Exception):
            yield name, member
        for method, function in vars(member).items() if inspect.isclass(member) else ():
            if inspect.isroutine(function) and not method.startswith("_"):
                yield f"{name}.{method}", getattr(member, method)


@pytest.mark.parametrize(("name", "function"), public_functions())
def test_every_public_parameter_is_explained(name, function):
    for parameter in inspect.signature(function).parameters.keys() - {"self"}:
        assert re.search(rf"(`{parameter}`|\b{parameter}:)", function.__doc__), parameter
