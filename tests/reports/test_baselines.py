"""What a verdict is measured against."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import planted
import pytest
from planted import write_lines
from sacrebleu import CHRF, TER

import listnet_fast as lf

TRAIN = ("train", "--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "m.json")
EVALUATE = ("evaluate", "--model", "m.json", "--nbest", "test.nbest", "--ref", "test.ref")
TEST = ("--test-nbest", "test.nbest", "--test-ref", "test.ref")
CASE = Path(__file__).parents[1] / "checks/cases/unsorted-baseline"


def verdict(run, *options):
    return json.loads(run(*EVALUATE, "--json", *options).out)


def samples(seed, stem, line="{} ||| {} ||| noise= {noise} ||| {score}", sign=1, lists=60):
    """Lists in no order, with a score that knows the quality."""
    made, rng = planted.make(seed, lists), np.random.default_rng(seed)
    files = made.write(stem).files
    lines = [
        line.format(i, text, noise=round(rng.normal(), 3), score=sign * score)
        for i, (texts, x) in enumerate(zip(made.texts, made.features, strict=True))
        for text, score in zip(texts, x @ planted.WEIGHTS, strict=True)
    ]
    write_lines(files.nbest, lines)
    return made


def systems(seed, stem, prefix):
    """Three systems' outputs. The last is the best one by far."""
    made = planted.make(seed)
    rows = []
    for i, (texts, x) in enumerate(zip(made.texts, made.features, strict=True)):
        order = np.argsort(x @ planted.WEIGHTS)
        for name, place in zip("abc", order[[1, 0, -1]], strict=True):
            marks = {prefix + each: int(each == name) for each in "abc"}
            rows.append({"id": i, "text": texts[place], "features": marks})
    write_lines(f"{stem}.nbest", map(json.dumps, rows))
    write_lines(f"{stem}.ref", made.refs)
    return made


def test_the_case_of_the_unsorted_baseline(run):
    lines = (CASE / "dev.nbest").read_text().splitlines()
    write_lines("test.nbest", np.random.default_rng(0).permutation(lines))
    command = ("evaluate", "--model", CASE / "m.json", "--nbest", "test.nbest")
    text = run(*command, "--ref", CASE / "dev.ref").out
    assert text.endswith(
        "No gain: in every list the choice scores the same as the highest total.\n"
    )
    assert float(re.search(r"over first +(\S+)", text)[1]) > 0


@pytest.mark.parametrize(
    "line, sign, weights, name",
    [
        ("{} ||| {} ||| noise= {noise} ||| {score}", 1, {"@total": 1}, "highest total"),
        ("{} ||| {} ||| lm= {score} n= {noise}", 1, {"lm": 1, "n": 0.1}, "highest lm"),
        ("{} ||| {} ||| cost= {noise} {score}", -1, {"cost": [0.1, -1]}, "lowest cost_1"),
    ],
)
def test_the_generators_own_score_is_no_gain(run, line, sign, weights, name):
    samples(1, "dev", line, sign)
    test = samples(2, "test", line, sign)
    lf.Model(weights).save("m.json")
    found = verdict(run)
    assert found["baseline"]["name"] == f"the {name}" and found["outcome"] == "none"
    assert found["baseline"]["value"] == pytest.approx(test.bleu(test.chosen()))
    assert found["versus_first"]["outcome"] == "gain"
    first = verdict(run, "--baseline", "first")
    assert first["gain"] == found["versus_first"]["gain"] and first["outcome"] == "gain"
    for method in ((), ("--preset", "paper", "--batches", 100)):
        summary = run(*TRAIN, *TEST, "--cv", 3, *method).err
        assert summary.count(f"the {name} (the strongest") == 2
        assert "gives a significant gain" not in summary
    table = run("compare", *TRAIN[1:5], "--methods", "listnet,pure").out
    assert f"over the {name}" in table and "No method gives a significant gain" in table


def test_noise_features_neither_gain_nor_raise_the_baseline(tmp_path):
    outcomes, raised = [], 0
    for seed in range(20):
        rng, sets = np.random.default_rng(seed), []
        for part in range(2):
            made = planted.make(100 + 2 * seed + part, lists=40)
            noise = [rng.normal(size=(len(texts), 20)) for texts in made.texts]
            sets.append(lf.Candidates(made.texts, features={"noise": noise}, references=made.refs))
        lists = lf.read(sets[0], decoder_only=True)
        for found in (lf.evaluate_model(lf.fit(lists), sets[1]), lf.cross_validate(lists)):
            outcomes.append(found.difference.outcome)
            raised += not found.baseline.is_first
    assert outcomes.count("gain") <= 2  # chance allows one in forty
    assert raised <= 6  # the best of forty rules in hindsight would nearly always beat the first


@pytest.mark.parametrize("prefix, name", [("system:", "the system c"), ("", "the highest c")])
def test_the_best_system_is_the_baseline_of_a_combination(run, prefix, name):
    test = systems(2, "test", prefix)
    command = ("evaluate", "--select", "pairwise-chrf", *EVALUATE[3:], "--json")
    found = json.loads(run(*command).out)
    assert found["baseline"]["name"] == name and found["outcome"] == "loss"
    assert found["baseline"]["value"] == pytest.approx(test.bleu(test.chosen()))
    named = json.loads(run(*command, "--baseline", "feature:c").out)
    assert named["baseline"] == found["baseline"]


def test_the_tuning_sets_rule_needs_no_proof_on_few_lists(run):
    line = "{} ||| {} ||| lm= {score} n= {noise}"
    samples(1, "dev", line), samples(2, "test", line, lists=2)
    run(*TRAIN, "--pure")
    assert verdict(run)["baseline"]["name"] == "the highest lm"


def test_a_computed_feature_is_no_simple_rule(run, dev, heldout):
    lf.Model({"@consensus-bleu": 1}).save("m.json")
    found = verdict(run)
    assert "consensus" not in found["baseline"]["name"]
    assert verdict(run, "--baseline", "feature:consensus-bleu")["changed"] == 0


def test_the_starting_weights_are_a_simple_rule(run, dev, heldout):
    lf.Model({"good": 1, "bad": -2}).save("old.json")
    summary = run(*TRAIN, *TEST, "--cv", 3, "--init", "old.json").err
    values = re.findall(r"baseline +(\S+).*the starting weights", summary)
    assert values == [f"{x.bleu(x.chosen()):.2f}" for x in (dev, heldout)]


def test_the_rule_is_found_in_a_part_of_large_input(run, monkeypatch):
    test = samples(2, "test", "{} ||| {} ||| lm= {score} n= {noise}")
    lf.Model({"lm": 1, "n": 1}).save("m.json")
    monkeypatch.setattr("listnet_fast.reports.baselines.BATCH_BYTES", 1000)
    assert verdict(run)["baseline"]["value"] == pytest.approx(test.bleu(test.chosen()))


@pytest.mark.parametrize("name, column", [("good", 0), ("bad", 1), ("noise_1", 3)])
def test_a_named_feature_counts_in_its_better_direction(run, dev, heldout, name, column):
    summary = run(*TRAIN, "--cv", 3, "--baseline", f"feature:{name}").err
    best = [
        max(x.bleu(x.chosen(sign * np.eye(4)[column])) for sign in (1, -1)) for x in (dev, heldout)
    ]
    assert re.search(rf"baseline +{best[0]:.2f} .*est {name}\n", summary)
    found = verdict(run, "--baseline", f"feature:{name}")
    assert found["baseline"]["value"] == pytest.approx(best[1])


def test_another_model_and_its_output_are_the_same_baseline(run, dev, heldout):
    run(*TRAIN)
    old = lf.Model({"good": 1, "bad": -1})
    old.save("old")
    run("rescore", "--model", "old", "--nbest", "test.nbest", "--out", "old.txt.gz")
    by_model, by_file = (verdict(run, "--baseline", x) for x in ("old", "old.txt.gz"))
    assert by_model["baseline"].pop("name") == "the model old"
    assert by_file["baseline"].pop("name") == "the output in old.txt.gz"
    expected = heldout.bleu(heldout.chosen(np.array([1, -1, 0, 0])))
    assert by_model == by_file and by_file["baseline"]["value"] == pytest.approx(expected)
    found = lf.evaluate_model("m.json", heldout.files, baseline=old)
    assert found.difference.gain == by_model["gain"] > 0
    assert verdict(run, "--baseline", "m.json")["changed"] == 0


def test_other_choices_serve_folds_and_comparisons(run, dev, heldout):
    weights = np.array([1, -1, 0, 0])
    lf.Model({"good": 1, "bad": -1}).save("old.json")
    for stem, lists, held_out in (("dev", dev, ("--cv", 3)), ("test", heldout, TEST)):
        write_lines(f"{stem}.txt", lists.chosen(weights))
        expected = lists.bleu(lists.chosen(weights))
        for baseline in ("old.json", f"{stem}.txt"):
            options = (*held_out, "--baseline", baseline)
            assert re.search(rf"baseline +{expected:.2f} ", run(*TRAIN, *options).err)
            table = run("compare", *TRAIN[1:5], *options, "--methods", "pure", "--json").out
            row = json.loads(table)["rows"][0]["test"]
            assert row["gain"] == pytest.approx(row["value"] - expected)
    found = lf.cross_validate(lf.read(dev.files), baseline=Path("dev.txt"))
    assert found.baseline_score.value == pytest.approx(dev.bleu(dev.chosen(weights)))


def test_an_output_need_not_be_in_the_lists(run, dev, heldout):
    run(*TRAIN)
    found = verdict(run, "--baseline", "test.ref")
    assert found["baseline"]["value"] == pytest.approx(100) and found["outcome"] == "loss"


def test_records_are_matched_by_id_and_targets_by_text(run, heldout):
    targets = [x @ planted.WEIGHTS for x in heldout.features]
    rows = [
        {"id": f"s{i}", "text": text, "features": {"good": x[0], "bad": x[1]}, "target": target}
        for i, parts in enumerate(zip(heldout.texts, heldout.features, targets, strict=True))
        for text, x, target in zip(*parts, strict=True)
    ]
    write_lines("test.jsonl", map(json.dumps, rows))
    lf.Model({"good": 1, "bad": -2}).save("m.json")
    lf.Model({"good": 1}).save("old.json")
    records = run("rescore", "--model", "old.json", "--nbest", "test.jsonl").lines
    write_lines("old.jsonl", records[::-1])
    command = ("evaluate", "--model", "m.json", "--nbest", "test.jsonl", "--json", "--baseline")
    for baseline in ("old.json", "old.jsonl"):
        value = json.loads(run(*command, baseline).out)["baseline"]["value"]
        assert value == pytest.approx(np.mean([json.loads(x)["target"] for x in records]))
    write_lines("old.jsonl", records[1:])
    assert "old.jsonl has no output for this id" in run(*command, "old.jsonl", fails=True).err
    write_lines("old.jsonl", [json.dumps(rows[0] | {"text": "new"}), *records[1:]])
    assert "so it has no target" in run(*command, "old.jsonl", fails=True).err


def test_a_baseline_that_was_tuned_on_these_lists_is_pointed_out(run, dev):
    run(*TRAIN[:-1], "old.json")
    assert "was tuned on 60 of" in run(*TRAIN, "--cv", 2, "--baseline", "old.json").err


def test_lists_may_come_from_a_pipe(run, dev, heldout):
    run(*TRAIN)
    lf.Model({"good": 1}).save("old.json")
    options = ["--ref", "test.ref", "--baseline", "old.json", "--model", "m.json"]
    command = [sys.executable, "-m", "listnet_fast.evaluate", "--nbest", "-", *options]
    piped = subprocess.run(command, input=Path("test.nbest").read_bytes(), capture_output=True)
    assert piped.stdout.decode() == run(*EVALUATE, "--baseline", "old.json").out


@pytest.mark.parametrize(
    "baseline, cause",
    [
        ("frist", "no such file; expected first, best"),
        ("feature:god", "no such feature; they have good, bad"),
        ("feature:noise", "name one of noise_0, noise_1"),
        ("short.txt", "has no output"),
        ("long.txt", "long.txt has 61 lines, but there are 60 sentences"),
        ("dev.ref", "dev.ref: the outputs seem to belong to other sentences"),
        ("cut.json", "cut.json: not a model file"),
        ("other.json", "for the baseline, the model other.json"),
    ],
)
def test_a_wrong_baseline_is_refused(run, dev, heldout, baseline, cause):
    run(*TRAIN)
    write_lines("short.txt", heldout.first()[:-1])
    write_lines("long.txt", [*heldout.first(), "more"])
    Path("cut.json").write_text(Path("m.json").read_text()[:100])
    lf.Model({"absent": 1}).save("other.json")
    assert cause in run(*EVALUATE, "--baseline", baseline, fails=True).err


def test_train_needs_held_out_lists_for_a_baseline(run, dev):
    assert "needs --cv or --test-nbest" in run(*TRAIN, "--baseline", "first", fails=True).err


def test_each_of_several_metrics_is_as_it_is_alone(run, dev, heldout):
    summary = run(*TRAIN, *TEST, "--also-metric", "chrf,ter").err
    alone = [verdict(run, "--metric", name) for name in ("bleu", "chrf", "ter")]
    assert verdict(run, "--metric", "bleu,chrf", "--also-metric", "ter") == alone[0] | {
        "also": alone[1:]
    }
    assert summary.endswith(run(*EVALUATE, "--metric", "bleu,chrf,ter").out)
    found = lf.evaluate_model("m.json", heldout.files, metric=["bleu", "chrf", "ter"])
    assert [each.as_dict() for each in found.also] == alone[1:]
    assert "expected one of" in run(*EVALUATE, "--metric", "bleu,blue", fails=True).err


def test_folds_are_measured_in_further_metrics(dev):
    lists = lf.read(dev.files)
    frozen = {"init": {"good": 1, "bad": -2}, "freeze": "good,bad,noise,@total,@length"}
    found = lf.cross_validate(lists, also_metric="chrf,ter", pure=True, **frozen)
    for each, oracle in zip(found.also, (CHRF(), TER()), strict=True):
        assert each.rescored.value == pytest.approx(
            oracle.corpus_score(dev.chosen(), [dev.refs]).score
        )
    planted.make(seed=9).write(dev.files.nbest.with_suffix(""))
    with pytest.raises(lf.InputError, match="have changed"):
        lf.cross_validate(lists, also_metric="chrf")


def test_a_users_metric_sees_each_text_once(heldout, tmp_path):
    asked = []

    def shortness(text, reference):
        asked.append((text, reference))
        return -len(text)

    model = lf.Model({"good": 1, "bad": -2})
    lf.evaluate_model(model, heldout.files, metric=shortness, report=tmp_path / "page.html")
    assert len(asked) == len(set(asked)) == sum(len(set(texts)) for texts in heldout.texts)


def test_files_of_systems_are_measured_against_the_best(run, heldout):
    outputs = {"a": heldout.chosen(), "b": heldout.first(), "c": heldout.chosen(-planted.WEIGHTS)}
    for name, texts in outputs.items():
        write_lines(f"{name}.txt", texts)
    expected = f"{heldout.bleu(outputs['a']):.2f}"
    for order in ("abc", "cba"):
        lists = ("--systems", *(f"{name}.txt" for name in order), "--ref", "test.ref")
        for text in (
            run("evaluate", "--select", "pairwise-chrf", *lists).out,
            run("train", *lists, "--cv", 3, "--out", "m.json").err,
        ):
            assert re.search(rf"baseline +{expected} .* the system a", text)
        assert "over the system a" in run("compare", *lists, "--methods", "pure").out
    text = run("evaluate", "--select", "pairwise-chrf", *lists, "--baseline", "b.txt").out
    assert re.search(rf"baseline +{heldout.bleu(outputs['b']):.2f} ", text)


def test_word_errors_are_shown_by_kind(run):
    write_lines("test.nbest", ["0 ||| a x c d e ||| f= 0", "0 ||| a b c ||| f= 1"])
    write_lines("test.ref", ["a b c d"])
    lf.Model({"f": 1}).save("m.json")
    text = run(*EVALUATE, "--metric", "wer", "--baseline", "first").out
    assert "substitutions 1 to 0, deletions 0 to 1, insertions 1 to 0" in text
    assert verdict(run, "--metric", "wer")["rescored"]["deletions"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_an_output_is_utf8_or_encoded_as_the_lists(run, heldout, encoding):
    def save(path, lines, encoding="latin-1"):
        Path(path).write_text("".join(f"{x.replace('w1', 'é')}\n" for x in lines), encoding)

    save("test.nbest", heldout.lines()), save("test.ref", heldout.refs)
    save("out.txt", heldout.chosen(), encoding)
    lf.Model({"good": 1, "bad": -2}).save("m.json")
    assert verdict(run, "--encoding", "latin-1", "--baseline", "out.txt")["changed"] == 0


@pytest.mark.parametrize("output", ["out.csv", "out.json"])
def test_the_rows_that_rescore_writes_for_a_table_are_a_baseline(run, heldout, output):
    pandas = pytest.importorskip("pandas")
    rows = [{"q": i, "reply": text} for i, texts in enumerate(heldout.texts) for text in texts]
    if output.endswith("csv"):
        pandas.DataFrame(rows).to_csv(table := "t.csv", index=False)
    else:
        Path(table := "t.json").write_text(json.dumps(rows))
    lists = (
        "--select",
        "pairwise-chrf",
        "--nbest",
        table,
        "--field",
        "id=q",
        "--field",
        "text=reply",
    )
    run("rescore", *lists, "--out", output)
    text = run("evaluate", *lists, "--ref", "test.ref", "--baseline", output).out
    assert text.endswith(f"the same as the output in {output}.\n")


def test_the_old_model_need_not_know_a_new_column(run, dev, heldout):
    for stem, lists in (("dev", dev), ("test", heldout)):
        write_lines(f"{stem}.qe", np.concatenate(lists.features) @ planted.WEIGHTS)
    write_lines("first.txt", dev.first())
    lf.Model({"good": 1}).save("old.json")
    train = (*TRAIN, "--feature", "qe=dev.qe", "--cv", 2, "--baseline")
    assert "gain over the output in first.txt." in run(*train, "first.txt").err
    summary = run(*train, "old.json", *TEST, "--test-feature", "qe=test.qe").err
    assert summary.count("a significant gain over the model old.json") == 2


def test_the_majority_of_answers_is_a_baseline(run):
    rows = [
        {"id": i, "text": f"way {k} of {i}: {answer}", "score": -k, "target": int(answer == 7)}
        for i in range(8)
        for k, answer in enumerate([3, 7, 7])
    ]
    write_lines("t.jsonl", map(json.dumps, rows))
    lf.Model({"@total": 1}).save("m.json")
    command = ("evaluate", "--nbest", "t.jsonl", "--answer", r"\d+$", "--json")
    found = json.loads(run(*command, "--model", "m.json", "--baseline", "majority").out)
    assert found["baseline"]["value"] == 1 and found["gain"] == -1
    found = json.loads(run(*command, "--select", "majority", "--baseline", "m.json").out)
    assert found["gain"] == 1
    verdict = lf.evaluate_model("m.json", "t.jsonl", baseline="majority", answer=r"\d+$")
    assert verdict.difference.gain == -1
