"""Each check where the cases and the generated damage do not reach, and its override."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import planted
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast._kernels.resemblance import hashes
from listnet_fast._support import cgroups
from listnet_fast._support.texts import Texts
from listnet_fast.checks.overlap import sentence_groups
from listnet_fast.cli import bar

FILES = ("--nbest", "dev.nbest", "--ref", "dev.ref")
TRAIN = ("train", *FILES, "--out", "m.json")


def test_a_shifted_second_file_of_references(run, dev):
    write_lines("second", [*dev.refs[1:], dev.refs[0]])
    said = run("score", *FILES, "second", fails=True).err
    assert "second: the references" in said and "1 line earlier" in said


def test_one_shifted_system_among_several(run, dev):
    lines = [
        f"{i} ||| {dev.texts[(i + (k == 2)) % 60][k]} ||| x= {k}"
        for i in range(60)
        for k in range(5)
    ]
    write_lines("dev.nbest", lines)
    assert "number 3 among the hypotheses" in run(*TRAIN, fails=True).err


@pytest.mark.parametrize("shift", [0, 1])
def test_long_references_are_judged_by_their_beginnings(run, shift):
    rng = np.random.default_rng(0)
    refs = [
        [f"{'aéЖ'[k % 3]}ß{'ü' * (k % 4)}x{k}y" for k in row]
        for row in rng.integers(5000, size=(40, 400))
    ]
    refs = [["the", *words] for words in refs]
    lines = [
        f"{i} ||| {' '.join(x[: 300 + j])} ||| f= {j}" for i, x in enumerate(refs) for j in (0, 9)
    ]
    write_lines("nbest", lines)
    write_lines("ref", map(" ".join, refs[shift:] + refs[:shift]))
    done = run("score", "--nbest", "nbest", "--ref", "ref", fails=bool(shift))
    assert ("1 line earlier suit better" in done.err) == bool(shift)


def test_references_in_another_language(run, dev):
    write_lines("dev.ref", [ref.replace("w", "ш") for ref in dev.refs])
    assert "hardly a word" in run(*TRAIN, fails=True).err


def test_one_stray_marker_in_the_references_decides_nothing(run, dev):
    expected = run("score", *FILES).lines[20:]
    write_lines("dev.nbest", [line.replace(" w1", " w@@ 1") for line in dev.lines()])
    write_lines("dev.ref", [f"{dev.refs[0]} foo@@ bar", *dev.refs[1:]])
    assert run("score", *FILES).lines[20:] == expected
    assert run("score", *FILES, "--subwords", "keep").lines[20:] != expected


def test_what_is_text_in_training_is_text_in_rescoring(run, dev):
    write_lines("dev.nbest", [line.replace(" ||| good", " </s> ||| good") for line in dev.lines()])
    assert '"</s>"' in run(*TRAIN, fails=True).err
    run(*TRAIN, "--trust-texts")
    assert len(run("rescore", "--model", "m.json", "--nbest", "dev.nbest").lines) == 60


def test_per_source_is_suggested_only_where_it_would_read_rightly(run):
    select = ("rescore", "--select", "consensus-chrf", "--nbest", "lines")
    write_lines("lines", ["a door\t-1.5", "the door\t-2.5"] * 4)
    assert "--per-source" in run(*select, fails=True).err
    write_lines("lines", ["a door,-1.5", "the door,-2.5"] * 4)
    assert "--per-source" not in run(*select, fails=True).err


def test_a_format_can_be_named(run):
    write_lines("lines", ["7 ||| a ||| b", "7 ||| a ||| c"])
    select = ("rescore", "--select", "consensus-chrf", "--nbest", "lines", "--per-source", 2)
    assert run(*select, "--format", "plain", "--trust-texts").lines == ["7 ||| a ||| b"]


def test_the_order_of_the_test_lists_does_not_turn_the_total(run, dev, heldout):
    model = lf.fit(lf.read(dev.files, add="posterior-bleu"), pure=True)
    expected = lf.predict(model, heldout.files.nbest)
    backwards = write_lines("backwards", heldout.lines()[::-1])
    for found, scores in zip(lf.predict(model, backwards), expected, strict=True):
        np.testing.assert_allclose(found[::-1], scores)


def test_the_model_can_be_trusted(run, dev):
    run(*TRAIN)
    write_lines("dev.nbest", [line.replace("good=", "fine=") for line in dev.lines()])
    rescore = ("rescore", "--model", "m.json", "--nbest", "dev.nbest")
    assert "good is missing" in run(*rescore, fails=True).err
    assert "no weight for fine" in run(*rescore, "--trust-model").err


@pytest.mark.parametrize(
    "options",
    [("--metric", "wer", "--metric", "chrf"), ("--epochs", 3), ("--solver", "exact", "--rate", 1)],
)
def test_an_option_without_effect(run, dev, options):
    done = run(*TRAIN, *options, fails=True)
    assert done.status == 2 and "--allow-unused" in done.err
    assert "note: --" in run(*TRAIN, *options, "--allow-unused").err


def test_unused_numbers_are_named(run):
    records = [{"id": 0, "text": "a", "score": 1, "reward": 0.5, "tag": "x"}] * 2
    write_lines("lists", map(json.dumps, records))
    said = run("rescore", "--select", "consensus-chrf", "--nbest", "lists").err
    assert 'the numbers in the key "reward" are not used' in said and "tag" not in said


def test_json_numbers_as_ids_and_missing_values(run):
    values = [(7.0, None), (7, -5), (8, 1)]
    records = ({"id": i, "text": str(x), "features": {"lm": x}} for i, x in values)
    lf.Model({"lm": -1}).save("m.json")
    done = run(
        "rescore", "--model", "m.json", "--nbest", write_lines("l", map(json.dumps, records))
    )
    assert [json.loads(line)["text"] for line in done.lines] == ["-5", "1"]
    assert "1 hypothesis left out: a missing or infinite value" in done.err


def command(*argv, **settings):
    argv = [sys.executable, "-m", "listnet_fast", *map(str, argv)]
    return subprocess.Popen(argv, **{"stderr": subprocess.PIPE, "text": True} | settings)


def test_no_redirection_overwrites_an_input(run, dev):
    before = Path("dev.nbest").read_bytes()
    with open("dev.nbest", "ab") as appended, open("dev.nbest") as given:
        for argv, streams in (
            (("--nbest", "dev.nbest"), {"stdout": appended}),
            (("--nbest", "-", "--out", "dev.nbest"), {"stdin": given}),
        ):
            said = command("score", "--ref", "dev.ref", *argv, **streams).communicate()[1]
            assert "is also an input" in said
    assert Path("dev.nbest").read_bytes() == before


def test_a_model_is_not_saved_over_its_training_files(dev):
    with pytest.raises(lf.InputError, match="is also an input"):
        lf.fit(lf.read(dev.files)).save(dev.files.refs)


def test_a_closed_standard_output(run, dev):
    for out, expected in (((), "standard output is closed"), (("--out", "values"), "")):
        said = command("score", *FILES, *out, preexec_fn=lambda: os.close(1)).communicate()[1]
        assert expected in said and "Traceback" not in said
    assert len(Path("values").read_text().split()) == len(dev.lines())


def test_a_hangup_leaves_no_draft(run, dev):
    process = command(*TRAIN, "--method", "mert", "--restarts", 10**8)
    while not list(Path().glob(".*.part")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGHUP)
    assert "interrupted" in process.communicate()[1]
    assert sorted(os.listdir()) == ["dev.nbest", "dev.ref"]


def test_a_log_gets_occasional_lines(monkeypatch, capsys):
    monkeypatch.setattr(bar, "_FIRST_LINE", 0.01)
    with bar.Bar() as progress:
        progress("MERT", 1, 4)
        while "MERT 25%" not in capsys.readouterr().err:
            assert time.monotonic() < progress._started + 20
            time.sleep(0.01)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job", {"job/cpu.max": "max 100000", "cpu.max": "150000 100000"}),
        (
            "3:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200", "cpu,cpuacct/cpu.cfs_period_us": "100"},
        ),
    ],
)
def test_a_containers_quota_of_processor_time(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroups.core_limits(tmp_path)) == [2]


@pytest.mark.parametrize("name", ["lists.xz", "lists.bz2", "lists.txt"])
def test_a_compressed_file_with_a_wrong_suffix(run, dev, name):
    Path(name).write_bytes(gzip.compress(Path("dev.nbest").read_bytes()))
    assert run("score", "--nbest", name, "--ref", "dev.ref").out == run("score", *FILES).out


def test_cer_refuses_texts_past_its_limit():
    with pytest.raises(lf.InputError, match="limit of 150,000 characters"):
        lf.sentence_scores(["x" * 150_001], ["y"], "cer")
    assert lf.sentence_scores(["é" * 150_000], ["é" * 149_850], "cer") == pytest.approx(0.1, 1e-2)


def test_lists_that_share_a_reference_or_a_source_form_one_group():
    prints = np.array([[1, 0], [2, 7], [3, 8], [0, 0], [2, 8], [0, 0], [1, 9], [4, 7]])
    assert sentence_groups(prints).tolist() == [0, 1, 1, 3, 1, 5, 0, 1]


def test_a_feature_may_be_0_throughout_a_single_list(run, dev):
    run(*TRAIN)
    lines = [
        f"0 ||| {text} ||| good= {k} bad= 0 noise= 1 {k} ||| -1" for k, text in enumerate("ab")
    ]
    assert run("rescore", "--model", "m.json", "--nbest", write_lines("one", lines)).lines == ["b"]


def scored(lists, **features):
    columns = {name: list(map(value, lists.features)) for name, value in features.items()}
    return lf.Candidates(lists.texts, features=columns, references=lists.refs)


def test_two_features_in_each_others_place(dev, heldout):
    good, bad = (lambda x: x[:, 0] - 200), (lambda x: x[:, 1])
    model = lf.fit(lf.read(scored(dev, good=good, bad=bad)))
    assert len(lf.choose(model, scored(heldout, good=good, bad=bad))) == 60
    with pytest.raises(lf.InputError, match="good and bad seem swapped"):
        lf.choose(model, scored(heldout, good=bad, bad=good))


@pytest.mark.parametrize(("factor", "cause"), [(0, "always 0"), (-1, "reversed"), (99, "scale")])
def test_a_feature_that_is_wrong_in_the_last_shard(dev, heldout, factor, cause):
    model = lf.fit(lf.read(dev.files))
    for x in heldout.features[44:]:
        x[:, 0] *= factor
    with pytest.raises(lf.InputError, match=f"in their last quarter, good is .*{cause}"):
        lf.choose(model, heldout.write(heldout.files.nbest).files.nbest)


def test_a_feature_may_be_0_for_a_part_of_the_lists_as_in_training(dev):
    for x in dev.features[44:]:
        x[:, 0] = 0
    files = dev.write(dev.files.nbest).files
    assert len(lf.choose(lf.fit(lf.read(files)), files.nbest)) == 60


def test_fingerprints_never_change():
    assert hashes(Texts.of(["", "a cat ", "the cat sat on the mat "])).tolist() == [
        -2969129365836224189,
        5560602309959863344,
        -7377204996854635057,
    ]


def noise(seed, copies):
    """Lists whose only features are their own words, so that nothing carries over to others."""
    lists = planted.make(seed, lists=20)
    texts = [
        [f"{text} u{seed}x{i}x{k}" for k, text in enumerate(x)] for i, x in enumerate(lists.texts)
    ]
    return lf.Candidates(texts * copies, references=lists.refs * copies)


def test_repeated_sentences_stay_in_one_fold():
    lists = lf.read(noise(1, 4), add="words", trust_texts=True)
    leaking, apart = (lf.cross_validate(lists, allow_overlap=x, l2=0.01) for x in (True, False))
    assert leaking.difference.gain > apart.difference.gain + 10


def test_lists_too_short_for_a_fingerprint_do_not_make_the_tuning_set_held_out(dev):
    lists = lf.Candidates([*dev.texts, ["no", "yes"]], references=[*dev.refs, "yes"])
    assert "Not held out" in str(lf.evaluate_model(lf.fit(lf.read(lists)), lists))


def test_sentences_that_were_tuned_on_leave_the_verdict(run, dev, heldout):
    run(*TRAIN)
    mixed = planted.Planted(
        *(
            a[:10] + b
            for a, b in zip(vars(dev).values(), list(vars(heldout).values())[:4], strict=False)
        )
    ).write("mixed")
    clean, found = (lf.evaluate_model("m.json", x.files).as_dict() for x in (heldout, mixed))
    assert (found["overlap"], found["lists"], found["gain"]) == (10, 60, clean["gain"])
    assert lf.evaluate_model("m.json", mixed.files, allow_overlap=True).lists == 70
    assert "Not held out" in str(lf.evaluate_model("m.json", dev.files))
