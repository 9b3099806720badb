"""Weights files in and out."""

import json
from pathlib import Path

import numpy as np
import planted
import pytest

from listnet_fast.errors import InputError
from listnet_fast.model.decoder import decoder_weights, read_weights
from listnet_fast.model.model import Model

INI = """# my system
[feature]
UnknownWordPenalty name=Unk0 tuneable=false
PhraseDictionaryMemory name=TM0 num-features=3 tuneable-components=true,false,true

[weight]
# You must tune these.
TM0= 0.1 0.7 0.2
Unk0= 1
LM0= 9
LM0= 0.5  # the later line counts
WT_old= 0.3

[distortion-limit]
6
"""
MODEL = Model({"LM0": 2.0, "TM0": [-1.0, 1.0], "WT_a=b": 0.5}, ("LM0", "TM0"))


def read(tmp_path, text):
    (tmp_path / "weights").write_bytes(text.encode())
    return read_weights(tmp_path / "weights")


@pytest.mark.parametrize("untidy", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")[:-3]])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (INI, {"TM0": [0.1, 0.2], "Unk0": [1], "LM0": [0.5], "WT_old": [0.3]}),
        (
            "[weight-l]\n0.5\n\n[weight-t]\n1\n2 # c\n[ttable-limit]\n20\n",
            {"lm": [0.5], "tm": [1, 2]},
        ),
        ("LM0= 0.5\nTM0= 0.1\nTM0= -1e-3\n", {"LM0": [0.5], "TM0": [0.1, -0.001]}),
        ("A= 1\nB= 2\nA= 3\n", {"A": [1], "B": [2], "A#2": [3]}),
        (
            "# c\nWT_the 0.05\n\nWT_#\t1\nWT_a=b -2\n",
            {"WT_the": [0.05], "WT_#": [1], "WT_a=b": [-2]},
        ),
        ("lm=1 tm_0=-2\nWT_a=b=3\nlm=4\n", {"lm": [4], "tm_0": [-2], "WT_a=b": [3]}),
        ("LM0= 1 TM0= 2 3\n", {"LM0": [1], "TM0": [2, 3]}),
    ],
)
def test_reads_every_kind(tmp_path, text, expected, untidy):
    assert read(tmp_path, untidy(text)) == expected


def test_follows_a_weight_file(tmp_path):
    (tmp_path / "sparse").write_text("WT_a 2\n")
    text = f"[weight]\nLM0= 1\n[weight-file]\n{tmp_path / 'sparse'}\n"
    assert read(tmp_path, text) == {"LM0": [1], "WT_a": [2]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("LM0= 1\nTM0= 0,5\n", ':2: found "0,5"'),
        ("LM0 nan\n", "finite number"),
        ("LM0=\n", "has no value"),
        ("0.5 0.1\n", 'expected "name= value'),
        ("[feature]\nKENLM\n", "holds no weights"),
        ("{}", "not a model file"),
    ],
)
def test_refuses_a_bad_file_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("ini", "[weight]\nLM0= 0.5\nTM0= -0.25 0.25\nWT_a=b= 0.125\n"),
        ("dense", "LM0= 2.0\nTM0= -1.0\nTM0= 1.0\n"),
        ("sparse", "WT_a=b 0.5\n"),
        ("pairs", "LM0=2.0\nTM0_0=-1.0\nTM0_1=1.0\nWT_a=b=0.5\n"),
        ("cdec", "LM0 2.0\nTM0_0 -1.0\nTM0_1 1.0\nWT_a=b 0.5\n"),
    ],
)
def test_writes_every_kind(form, text):
    assert decoder_weights(MODEL, form) == text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_updates_a_copy_of_moses_ini_and_keeps_the_rest(tmp_path, ending):
    (tmp_path / "ini").write_bytes(f"{INI}[weight-file]\nold\n".replace("\n", ending).encode())
    assert decoder_weights(MODEL, "ini", tmp_path / "ini").split(ending) == [
        *INI.split("\n")[:5],
        "# You must tune these.",
        "# the later line counts",
        "[weight]",
        "TM0= -0.25 0.7 0.25",
        "Unk0= 1.0",
        "LM0= 0.5",
        "WT_a=b= 0.125",
        "",
        "[distortion-limit]",
        "6",
        "# [weight-file]",
        "# old",
        "",
    ]


def test_updates_an_old_moses_ini(tmp_path):
    (tmp_path / "ini").write_text("[weight-l]\n0.5\n\n[weight-t]\n1\n2 # c\n[weight-u]\n1\n")
    text = decoder_weights(Model({"lm": 2.0, "tm": [-1.0, 1.0]}), "ini", tmp_path / "ini")
    assert text == "[weight-l]\n0.5\n\n[weight-t]\n-0.25\n0.25 # c\n[weight-u]\n1\n"


def test_refuses_a_moses_ini_of_another_system(tmp_path):
    (tmp_path / "ini").write_text("[weight]\nTM0= 1 2 3\n")
    with pytest.raises(InputError, match="TM0 has 3 tuneable weights, the model 2"):
        decoder_weights(MODEL, "ini", tmp_path / "ini")


def train(run, dev, *options, **fails):
    files = ("--nbest", dev.files.nbest, "--ref", dev.files.refs, "--out", "model.json")
    return run("train", *files, *options, **fails)


@pytest.mark.parametrize("method", ["listnet", "kbmira"])
def test_the_weights_choose_as_rescore_does(run, dev, heldout, method):
    train(run, dev, "--method", method, "--weights-out", "tuned.ini")
    lines = Path("tuned.ini").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["[weight]", "good=", "bad=", "noise="]
    weights = np.array([float(x) for line in lines[1:] for x in line.split()[1:]])
    chosen = run("rescore", "--model", "model.json", "--nbest", heldout.files.nbest).lines
    assert chosen == heldout.chosen(weights)
    assert run("weights", "--model", "model.json").lines == lines


@pytest.mark.parametrize("form", ["model", "ini", "dense", "pairs", "cdec"])
def test_written_weights_come_back_exactly_through_init(run, dev, form):
    planted.write_lines("start", ["good= 0.3"])
    out = () if form == "model" else ("--weights-out", "weights", "--weights-format", form)
    train(run, dev, "--decoder-only", "--init", "start", "--freeze", "good", *out)
    before = json.loads(Path("model.json").read_text())["weights"]
    init = "model.json" if form == "model" else "weights"
    train(run, dev, "--method", "pro", "--init", init, "--freeze", "good,bad,noise", "--overwrite")
    after = json.loads(Path("model.json").read_text())["weights"]
    assert before["good"] == 0.3 and before.items() < after.items()


def test_a_model_with_features_of_ours_is_refused(run, dev):
    train(run, dev)
    assert "--decoder-only" in run("weights", "--model", "model.json", fails=True).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--weights-out w --add length", "does not go with --add"),
        ("--weights-out model.json", "the same file"),
        ("--weights-out ini --moses-ini ini", "also an input"),
        ("--weights-out w --moses-ini ini", "noise has 1 tuneable weights"),
        ("--moses-ini ini", "need --weights-out"),
        ("--method mert --l2 1", "--l2 does not apply"),
        ("--epochs 5", "--epochs does not apply"),
    ],
)
def test_train_refuses_and_writes_nothing(run, dev, options, cause):
    planted.write_lines("ini", ["[weight]", "noise= 1"])
    assert cause in train(run, dev, *options.split(), fails=True).err
    assert Path("ini").read_text() == "[weight]\nnoise= 1\n"
    assert not Path("model.json").exists() and not Path("w").exists()
