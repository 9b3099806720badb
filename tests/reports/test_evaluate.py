import json
import re
from pathlib import Path

import numpy as np
import planted
import pytest
from planted import write_lines
from sacrebleu import BLEU, CHRF, TER

import listnet_fast as lf
from listnet_fast.model.model import Model
from listnet_fast.tuners.options import METHODS

TRAIN = ("train", "--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "m.json")
EVALUATE = ("evaluate", "--model", "m.json", "--nbest", "test.nbest", "--ref", "test.ref")
RESCORE = ("rescore", "--model", "m.json", "--nbest", "test.nbest")
TEST = ("--test-nbest", "test.nbest", "--test-ref", "test.ref")


def part(lists, keep):
    fields = (lists.refs, lists.texts, lists.features, lists.totals)
    return planted.Planted(*([values[i] for i in keep] for values in fields))


def weights(path="m.json"):
    return json.loads(Path(path).read_text())["weights"]


@pytest.mark.parametrize("name, oracle", [("bleu", BLEU()), ("chrf", CHRF()), ("ter", TER())])
def test_it_measures_what_rescore_writes(run, dev, heldout, name, oracle):
    run(*TRAIN, "--add", "consensus")
    found = json.loads(run(*EVALUATE, "--json", "--metric", name).out)
    for key, texts in (("first_best", heldout.first()), ("rescored", run(*RESCORE).lines)):
        expected = oracle.corpus_score(texts, [heldout.refs]).score
        assert found[key]["value"] == pytest.approx(expected, abs=1e-6)
    assert found["gain"] > 0 and found["outcome"] == "gain" and found["lists"] == 60


def test_it_measures_selection_by_consensus(run, heldout):
    by = ("--select", "pairwise-chrf")
    found = json.loads(run("evaluate", *by, *EVALUATE[3:], "--json").out)["rescored"]["value"]
    assert found == pytest.approx(heldout.bleu(run("rescore", *by, *RESCORE[3:]).lines))


def test_oracle_and_length_ratio(run, dev, heldout):
    run(*TRAIN)
    plus_one = BLEU(smooth_method="add-k", effective_order=True)
    best = [
        max(texts, key=lambda text: plus_one.sentence_score(text, [ref]).score)
        for texts, ref in zip(heldout.texts, heldout.refs, strict=True)
    ]
    expected = BLEU().corpus_score(best, [heldout.refs])
    found = json.loads(run(*EVALUATE, "--json").out)["oracle"]
    assert found == pytest.approx({"value": expected.score, "length_ratio": expected.ratio})


def test_ties_infinities_and_markers_go_as_in_rescore(run):
    lines = [
        "0 ||| a b c x ||| f= 1",
        "0 ||| a b c d ||| f= inf",
        "0 ||| a b c d e@@ f ||| f= 2",
        "0 ||| q ||| f= 2",
    ]
    write_lines("test.nbest", lines)
    write_lines("test.ref", ["a b c d ef", "without a list"])
    Path("m.json").write_text(
        '{"format": 1, "weights": {"f": 1}, "reading": {"subwords": ["bpe"]}}'
    )
    assert run(*RESCORE).lines == ["a b c d ef"]
    text = run(*EVALUATE, "--baseline", "first").out
    assert "rescored   100.00" in text and "too few lists" in text and "not counting 1 ref" in text


@pytest.mark.parametrize(
    "given, words",
    [
        ({"good": 1, "bad": -2}, "gives a significant gain"),
        ({"good": -1, "bad": 2}, "No gain: rescoring is significantly worse"),
        ({"@total": 1}, "No gain: in every list"),
        ({"noise": [1, 0]}, r"No (significant )?gain: (the interval|rescoring is no better)"),
    ],
)
def test_the_last_line_is_plain(run, heldout, given, words):
    Model(given).save("m.json")
    assert re.search(words, run(*EVALUATE, "--baseline", "first").lines[-1])


def test_the_metric_is_the_models_unless_one_is_named(run, dev, heldout):
    def signature(*options):
        return json.loads(run(*EVALUATE, "--json", *options).out)["metric"]

    run(*TRAIN, "--metric", "wer", "--tokenize", "char", "--lowercase")
    assert signature() == "wer|case:lc|tok:char"
    assert signature("--tokenize", "none") == "wer|case:lc|tok:none"
    assert signature("--metric", "bleu") == "bleu|case:mixed|tok:13a"


def test_targets_keep_their_direction(run, dev, heldout):
    for stem, lists in (("dev", dev), ("test", heldout)):
        write_lines(f"{stem}.cost", -np.concatenate(lists.features) @ planted.WEIGHTS)
    held_out = ("--test-nbest", "test.nbest", "--test-targets", "test.cost")
    costs = ("--targets", "dev.cost", "--metric", "cost")
    assert "a significant gain" in run(*TRAIN[:3], *TRAIN[5:], *costs, *held_out).err
    found = json.loads(run(*EVALUATE[:5], "--targets", "test.cost", "--json").out)
    assert found["metric"] == "cost"
    assert found["gain"] == found["baseline"]["value"] - found["rescored"]["value"] > 0
    assert json.loads(run(*EVALUATE, "--json").out)["metric"].startswith("bleu")


def test_bad_references_are_refused(run, dev, heldout):
    run(*TRAIN)
    assert "needs references" in run(*EVALUATE[:5], fails=True).err
    write_lines("test.ref", ["extra", *heldout.refs])
    assert "other sentences" in run(*EVALUATE, fails=True).err


def test_train_gives_the_same_verdict_and_the_same_model(run, dev, heldout):
    run(*TRAIN, "--tokenize", "none")
    alone = Path("m.json").read_bytes()
    summary = run(*TRAIN, "--tokenize", "none", *TEST, "--cv", 3).err
    assert summary.endswith(run(*EVALUATE).out) and "3-fold cross-validation" in summary
    assert Path("m.json").read_bytes() == alone


@pytest.mark.parametrize(
    "method, added",
    [*((name, "length") for name in METHODS), ("listnet", "hit-rates"), ("listnet", "auto")],
)
def test_folds_equal_training_on_separate_files(tmp_path, monkeypatch, method, added):
    # A fold leaves some shards empty.
    monkeypatch.setattr("listnet_fast.loading.building._SHARD_BYTES", (8000, 8000))
    lists = planted.make(seed=4, noise=2)
    for x in lists.features[:20]:
        x *= 5  # so that scales taken from all lists would show
    lists.write(tmp_path / "all")
    chosen = []
    for fold in np.split(np.arange(60), 3):
        others = part(lists, np.setdiff1d(np.arange(60), fold)).write(tmp_path / "a")
        rest = lf.read(others.files, add=[added])
        chosen += lf.choose(
            lf.fit(rest, method=method), part(lists, fold).write(tmp_path / "b").files
        )
    found = lf.cross_validate(lf.read(lists.files, add=[added]), 3, method=method)
    assert found.rescored.value == pytest.approx(lists.bleu(chosen), abs=1e-6)


def noisy(seed, stem):
    lists, rng = planted.make(seed), np.random.default_rng(seed + 1000)
    lines = [
        f"{i} ||| {text} ||| noise= {' '.join(map(str, rng.normal(size=40).round(3)))}"
        for i, texts in enumerate(lists.texts)
        for text in texts
    ]
    files = lists.write(stem).files
    write_lines(files.nbest, lines)
    return files


def test_noise_gains_on_the_training_set_alone(tmp_path):
    outcomes = []
    for seed in range(8):
        files = noisy(seed, tmp_path / "dev")
        lists = lf.read(files, decoder_only=True)
        model = lf.fit(lists)
        verdicts = (
            lf.evaluate_model(model, files),
            lf.evaluate_model(model, noisy(seed + 100, tmp_path / "test")),
            lf.cross_validate(lists),
        )
        outcomes.append([verdict.difference.outcome == "gain" for verdict in verdicts])
    seen, *unseen = np.sum(outcomes, axis=0)
    assert seen >= 3 and sum(unseen) <= 1  # chance allows one in forty


def test_extra_sets_train_as_one_long_set(run):
    whole = planted.make(seed=1).write("dev")
    run(*TRAIN)
    expected = weights()
    for stem, keep in zip(("dev", "b", "c"), np.split(np.arange(60), [10, 35]), strict=True):
        part(whole, keep).write(stem)
    extra = "--extra-nbest b.nbest --extra-ref b.ref b.ref --extra-ref c.ref --extra-nbest c.nbest"
    assert "60 lists" in run(*TRAIN, *extra.split()).err
    assert weights() == expected


def test_a_set_can_count_from_its_own_first_id(run, dev, heldout):
    expected = run(*TRAIN, *TEST).err
    fields = (line.split(" ", 1) for line in heldout.lines())
    write_lines("test.nbest", [f"{int(i) + 500} {rest}" for i, rest in fields])
    assert run(*TRAIN, *TEST, "--test-first-id", 500).err == expected


def test_every_set_has_its_own_columns(run, dev, heldout):
    other = planted.make(seed=3).write("b")
    for stem, lists in (("dev", dev), ("b", other), ("test", heldout)):
        write_lines(f"{stem}.qe", np.concatenate(lists.features) @ planted.WEIGHTS)
        write_lines(f"{stem}.nbest", [re.sub("good.*noise", "noise", x) for x in lists.lines()])
    extra = ("--extra-nbest", "b.nbest", "--extra-ref", "b.ref")
    options = (*TRAIN, "--feature", "qe=dev.qe", *extra, *TEST, "--test-feature", "qe=test.qe")
    assert "b.nbest needs --extra-feature" in run(*options, fails=True).err
    summary = run(*options, "--extra-feature", "qe=b.qe", "--baseline", "first").err
    assert "a significant gain" in summary


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--nbest test.nbest --ref test.ref", "give --extra-nbest and --extra-ref"),
        ("--cv 1", "expected from 2"),
        ("--cv 0", "expected from 2"),
        ("--cv 61", "number of lists, 60"),
        ("--test-ref test.ref", "has no --test-nbest"),
        ("--test-nbest test.nbest", "needs --test-ref"),
        ("--test-nbest ./dev.nbest --test-ref dev.ref", "not held out"),
        ("--test-nbest test.nbest --test-ref absent", "absent: No such file"),
        ("--test-nbest test.ref --test-ref test.ref", "test.ref:1"),
        ("--test-nbest - --test-ref -", "standard input"),
        ("--extra-nbest test.nbest --extra-ref test.ref --extra-ref dev.ref", "no --extra-nbest"),
        ("--extra-nbest test.nbest --extra-ref m.json", "also an input"),
    ],
)
def test_bad_options_leave_the_old_model(run, dev, heldout, options, cause):
    Path("m.json").write_text("old")
    assert cause in run(*TRAIN, *options.split(), fails=True).err
    assert Path("m.json").read_text() == "old"
