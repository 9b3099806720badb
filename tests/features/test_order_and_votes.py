"""The features that need no score: the order, votes, and the distance from the usual length."""

import json
import math
from collections import Counter
from statistics import median

import numpy as np
from planted import write_lines

import listnet_fast as lf

SAMPLES = ["2 + 2 is 5", "first 3, then 4", "it is 4", "no idea", "no idea", "no idea", "so 4."]
NUMBER = r"\d+"


def test_values_equal_a_plain_count(run):
    rng = np.random.default_rng(0)
    lists = [[" ".join("a" * rng.integers(1, 6)) for _ in range(n)] for n in (1, 2, 5, 8, 9)]
    write_lines("n", [json.dumps({"id": i, "text": x}) for i, xs in enumerate(lists) for x in xs])
    lines = run("features", "--nbest", "n", "--add", "order,votes,length-deviation").lines
    expected = []
    for texts in lists:
        distinct, votes = list(dict.fromkeys(texts)), Counter(texts)
        usual = median(len(text.split()) for text in distinct)
        for text in texts:
            rank = distinct.index(text) + 1
            expected.append(
                [rank == 1, -math.log(rank), votes[text], abs(len(text.split()) - usual)]
            )
    found = [np.hstack(list(json.loads(line)["features"].values())) for line in lines]
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_majority_is_of_texts_or_of_their_last_answers(run):
    select = "rescore", "--select", "majority", "--per-source", 7, "--nbest"
    assert run(*select, write_lines("samples", SAMPLES)).lines == ["no idea"]
    assert run(*select, "samples", "--answer", NUMBER).lines == ["first 3, then 4"]
    assert run(*select, "samples", "--answer", r"(\d) \+|first (\d)").lines == ["2 + 2 is 5"]
    assert lf.choose("majority", lf.Candidates([SAMPLES]), answer=NUMBER) == ["first 3, then 4"]
    ranking = lf.Reranker("majority", answer=NUMBER).rank(SAMPLES)
    assert ranking.scores.tolist() == [1, 3, 3, 0, 0, 0, 3]
    assert lf.Reranker("majority").rank(["a", "b", "c"], answers=["1", "2", "2"]).best == 1


def test_an_answer_that_nothing_counts_is_refused(run):
    options = "--per-source", 7, "--nbest", write_lines("samples", SAMPLES), "--answer"
    assert (
        "--add votes" in run("rescore", "--select", "pairwise-chrf", *options, "4", fails=True).err
    )
    assert "regular" in run("rescore", "--select", "majority", *options, "(", fails=True).err


def quiz(seed, lists=60):
    """Every text is different, and the commonest answer is the right one."""
    rng, rows = np.random.default_rng(seed), []
    for i in range(lists):
        for k, answer in enumerate(rng.permutation([7, 7, 7, 1, 2, 3]).tolist()):
            text = f"way {'abcdef'[k]} gives {answer} here"
            rows.append({"id": i, "text": text, "result": str(answer), "target": int(answer == 7)})
    return [json.dumps(row) for row in rows]


def test_the_model_records_how_answers_are_found(run):
    run("train", "--nbest", write_lines("dev", quiz(0)), "--answer", NUMBER, "--out", "m")
    chosen = run("rescore", "--model", "m", "--nbest", write_lines("test", quiz(1))).lines
    assert {json.loads(line)["result"] for line in chosen} == {"7"}


def test_a_model_that_votes_on_a_field_needs_it_again(run):
    fields = ["--field", "id=id", "--field", "text=text"]
    given = "--nbest", write_lines("dev.jsonl", quiz(0)), *fields
    run("train", *given, "--field", "target=target", "--field", "answer=result", "--out", "m")
    assert "--field answer" in run("rescore", "--model", "m", *given, fails=True).err
    chosen = run("rescore", "--model", "m", *given, "--field", "answer=result").lines
    assert {json.loads(line)["result"] for line in chosen} == {"7"}


def test_auto_looks_closer_at_the_text_of_lists_with_few_scores(dev):
    assert not lf.read(dev.files, add="auto").preprocessing.has("chars", "consensus-chrf")
    few = lf.read(lf.Candidates(dev.texts, dev.totals, references=dev.refs), add="auto")
    assert few.preprocessing.has("chars") and few.preprocessing.has("consensus-chrf")


def test_runs_of_characters_equal_a_plain_count(run):
    texts = ["größer ist 好好好好好", "ab", "", "a😀 größer größer"]
    write_lines("n", [json.dumps({"id": 0, "text": text}) for text in texts])
    lines = run("features", "--nbest", "n", "--add", "chars", "--tokenize", "none").lines
    for text, line in zip(texts, lines, strict=True):
        runs = [f"{text} "[i : i + 4].replace(" ", "%20") for i in range(len(text) - 2)]
        assert json.loads(line).get("sparse", {}) == Counter(f"chars_{run}" for run in runs)
