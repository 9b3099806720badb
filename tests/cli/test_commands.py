"""train, rescore and score as a user runs them."""

import fcntl
import gzip
import json
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import planted
import pytest
from sacrebleu import BLEU

from listnet_fast import cli
from listnet_fast._kernels.block import instruction_sets

TRAIN = ("train", "--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "model.json")
RESCORE = ("rescore", "--model", "model.json", "--nbest", "test.nbest")


def module(command, *argv):
    return [sys.executable, "-m", f"listnet_fast.{command}", *map(str, argv)]


def test_a_trained_model_picks_better_hypotheses_on_new_lists(run, dev, heldout):
    run(*TRAIN)
    chosen = run(*RESCORE).lines
    assert (
        heldout.bleu(chosen)
        > heldout.bleu(heldout.chosen()) - 1
        > heldout.bleu(heldout.first()) + 15
    )


def test_the_summary_gives_sacrebleus_figures(run, dev):
    summary = run(*TRAIN).err
    chosen = run("rescore", "--model", "model.json", "--nbest", "dev.nbest").lines
    smooth = BLEU(smooth_method="add-k", effective_order=True)
    pairs = zip(dev.texts, dev.refs, strict=True)
    oracle = [
        max(texts, key=lambda t: round(smooth.sentence_score(t, [ref]).score, 9))
        for texts, ref in pairs
    ]
    for name, texts in (("first-best", dev.first()), ("trained", chosen), ("oracle", oracle)):
        bleu = BLEU().corpus_score(texts, [dev.refs])
        assert re.search(rf"{name} +{bleu.score:.2f} +length ratio {bleu.ratio:.3f}", summary)
    assert f"60 lists, {len(dev.lines())} hypotheses, 6 features" in summary
    assert "training set" in summary
    assert re.search(r"noise +\S+ +\S+\n", summary)


def test_score_prints_bleu_plus_one_in_input_order(run, dev):
    lines = list(np.random.default_rng(0).permutation(dev.lines() * 2))
    planted.write_lines("dev.nbest", lines)
    bleu = BLEU(smooth_method="add-k", effective_order=True)
    fields = (line.split("|||") for line in lines)
    expected = [bleu.sentence_score(text, [dev.refs[int(i)]]).score for i, text, *_ in fields]
    found = run("score", "--nbest", "dev.nbest", "--ref", "dev.ref").lines
    np.testing.assert_allclose(list(map(float, found)), expected, rtol=0, atol=1e-6)


def test_reorder_sorts_each_list_by_its_new_total_and_keeps_the_rest(run):
    Path("model.json").write_text('{"format": 1, "weights": {"a": 2, "b": [1, -1]}}')
    lines = [
        "1 ||| z ||| a= 0 b= 0 1 ||| 5 ||| 0-0",
        "0 ||| x ||| a= 1 b= 0 0 ||| -1",
        "0 ||| y  ||| a= 1 b= 3 0.5 ||| -2",
        "0 ||| w ||| a= 1 b= 1 1",
    ]
    planted.write_lines("test.nbest", lines)
    assert run(*RESCORE, "--reorder").lines == [
        "0 ||| y  ||| a= 1 b= 3 0.5 ||| 4.5",
        "0 ||| x ||| a= 1 b= 0 0 ||| 2.0",
        "0 ||| w ||| a= 1 b= 1 1 ||| 2.0",
        "1 ||| z ||| a= 0 b= 0 1 ||| -1.0 ||| 0-0",
    ]
    run(*RESCORE, "--out", "best.gz")
    assert gzip.decompress(Path("best.gz").read_bytes()) == b"y\nz\n"


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """Lists that make several shards."""
    few = planted.make(3, lists=30, size=160)
    many = planted.Planted(few.refs * 14, few.texts * 14, few.features * 14, few.totals * 14)
    many.features = [x * (1 + i / 1000) for i, x in enumerate(many.features)]
    return many.write(tmp_path_factory.mktemp("big") / "dev").files


@pytest.mark.parametrize(
    "options", [[], ["--pure"], ["--preset", "paper", "--batches", 2000]], ids=str
)
def test_model_bytes_do_not_depend_on_threads_or_instruction_set(run, big, options, monkeypatch):
    models = set()
    for threads, name in zip((1, 2, 7), instruction_sets() * 3, strict=False):
        monkeypatch.setenv("LISTNET_FAST_SIMD", name)
        files = "--nbest", big.nbest, "--ref", big.refs, "--out", "-"
        models.add(run("train", *files, "--threads", threads, *options).out)
    assert len(models) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--nbest", "absent"], "absent: No such file"),
        (["--temperature", "0"], "--temperature is 0.0, expected a number above 0"),
        (["--l2", "nan"], "--l2 is nan"),
        (["--threads", "0"], "--threads is 0"),
        (["--freeze", "ugly"], "--freeze ugly: the lists have no such feature"),
        (["--add", "luck"], 'no built-in feature "luck"'),
        (["--batches", "50", "--rate", "1e38"], "training diverged"),
        (["--out", "dev.ref"], "dev.ref is also an input"),
        (["--out", "absent/model.json"], "absent/model.json: No such file"),
    ],
)
def test_a_failure_is_one_line_and_touches_no_file(run, dev, options, message):
    Path("model.json").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    command = TRAIN[: TRAIN.index("--out")] if "--out" in options else TRAIN
    error = run(*command, *options, fails=True).err
    assert message in error
    assert error.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "weights": {"a": 1', "not a model file"),
        ("[" * 100_000, "not a model file"),
        ("[1]", 'no "format"'),
        ('{"format": 3}', "upgrade"),
        ('{"format": "2"}', "must be a number"),
        ('{"format": 1}', 'no "weights"'),
        ('{"format": 1, "weights": [1]}', '"weights" has the wrong type'),
        ('{"format": 1, "weights": {"a": NaN}}', "weight of a is not a finite number"),
        ('{"format": 1, "weights": {"a": [1, "2"]}}', "weight of a is not a finite number"),
        ('{"format": 1, "weights": {"a": []}}', "weight of a is not a finite number"),
        ('{"format": 1, "weights": {}, "required": ["a"]}', '"a" is unknown'),
        (
            '{"format": 1, "weights": {}, "reading": {"features": [1]}}',
            '"features" has the wrong type',
        ),
        (
            '{"format": 1, "weights": {}, "reading": {"features": ["os.system"]}}',
            "no built-in feature",
        ),
        ('{"format": 1, "weights": {"noise": 1}}', "noise has 2 values, expected 1"),
        ('{"format": 1, "weights": {"LM0": 1}}', "LM0 has a weight, but is no feature"),
        ('{"format": 1, "weights": {"\\ud800": 1}}', "damaged"),
    ],
    ids=lambda value: value[:50],
)
def test_a_damaged_or_foreign_model_is_named_as_such(run, heldout, text, message):
    Path("model.json").write_text(text)
    assert message in run(*RESCORE, fails=True).err


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_help_has_examples(run, command):
    assert f"listnet-fast {command} " in run(command, "--help").out.partition("examples:")[2]


def test_version_names_the_instruction_set(run, monkeypatch):
    assert run("--version").out.endswith(f"({instruction_sets()[-1]})\n")
    monkeypatch.setenv("LISTNET_FAST_SIMD", "mmx")
    assert "this processor offers" in run("--version", fails=True).err


def test_modules_run_with_pipes_and_import_nothing_heavy(dev, tmp_path):
    argv = module("train", "--nbest", "-", "--ref", dev.files.refs, "--out", "-")
    argv[1:1] = ["-X", "importtime"]
    done = subprocess.run(argv, input=dev.files.nbest.read_bytes(), capture_output=True, check=True)
    assert json.loads(done.stdout)["weights"]["bad"] < 0
    assert not re.findall(rb"\| +(sacrebleu|scipy|tqdm|xopen|dask|matplotlib)\n", done.stderr)


def test_long_work_shows_a_bar_on_a_terminal_and_stops_at_ctrl_c(dev, tmp_path):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    argv = module(*TRAIN, "--batches", 10**10)
    process = subprocess.Popen(
        argv,
        cwd=tmp_path,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    try:
        shown = b""
        while b"SGD" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    finally:
        process.kill()
        os.close(screen)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dev.nbest", "dev.ref"]


@pytest.mark.parametrize("method", ["listnet", "kbmira"])
def test_a_total_that_sums_the_features_leaves_the_model(run, dev, heldout, method):
    def decode(lists, stem, weights):
        lists.totals = [np.round(x @ weights, 4) for x in lists.features]
        lists.write(stem)

    decode(dev, "dev", [0.4, -0.5, 0.1, 0])
    summary = run(*TRAIN, "--method", method).err
    assert json.loads(Path("model.json").read_text())["weights"]["@total"] == 0
    chosen = run("rescore", "--model", "model.json", "--nbest", "dev.nbest").lines
    assert f"{dev.bleu(chosen):.2f}" in summary
    decode(heldout, "test", [-3, 0, 5, 5])
    assert heldout.bleu(run(*RESCORE).lines) > heldout.bleu(heldout.chosen()) - 1.5


def test_a_total_with_news_of_its_own_stays(run, dev):
    dev.totals = [x @ planted.WEIGHTS for x in dev.features]
    dev.features = [x * [1, 0, 1, 1] for x in dev.features]
    dev.write("dev")
    run(*TRAIN)
    weights = json.loads(Path("model.json").read_text())["weights"]
    assert weights["@total"] > 5 * abs(weights["good"])
