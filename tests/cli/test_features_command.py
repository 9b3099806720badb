"""The `features` command, and selection by consensus alone."""

import random
import re
import sys
from contextlib import ExitStack
from pathlib import Path

import generated_text
import numpy as np
import pytest
from planted import write_lines
from sacrebleu import CHRF

from listnet_fast.features import BUILT_IN, LEARNT, SELECTORS
from listnet_fast.features.feature_set import FeatureSet, load_features
from listnet_fast.formats.input import Input
from listnet_fast.formats.opening import open_source
from listnet_fast.lists.preprocessing import FeatureSpec, Preprocessing


def rows(path, features=()):
    """Each line's features by name, those that are 0 aside."""
    with ExitStack() as closing:
        source = open_source(Input(path, src="src"), closing, 1)
        feature_set = FeatureSet(
            load_features(list(map(FeatureSpec, features))), source.schema, Preprocessing("none")
        )
        (batch,) = feature_set.batches(source)
    dense = [name for group in feature_set.groups for name in group.columns]
    found = [list(zip(dense, row, strict=True)) for row in batch.dense.tolist()]
    names = list(batch.names.texts())
    for row, index, value in zip(batch.sparse.entry_rows(), *batch.sparse[1:3], strict=True):
        found[row].append((names[index], value))
    return [
        {name.replace("-@", "-").lstrip("@"): x for name, x in found[row] if x}
        for row in batch.row_of
    ]


@pytest.mark.parametrize("style", ["x= {} 2 a_b= 1", "x={} y=2", "x: {} y: 2", "{} 2"])
def test_what_is_written_reads_back(run, style):
    rng = random.Random(18)
    awkward = ["a=1", "b:", "=", "%20", "~", "1", "é", "#2", "@"]
    lines = [
        f"{i} ||| {' '.join(rng.choices(awkward, k=3))} ||| {style.format(j + 1)} ||| {-j - 1}"
        for i in range(20)
        for j in range(4)
    ]
    write_lines("nbest", lines)
    write_lines("src", [" ".join(generated_text.sentence(rng, 4).split()) for _ in range(20)])
    names = tuple(name for name in BUILT_IN if name not in LEARNT)
    added = ("--add", ",".join(names), "--tokenize", "none")
    run("features", "--nbest", "nbest", "--src", "src", *added, "--out", "more.gz")
    for found, expected in zip(rows("more.gz"), rows("nbest", names), strict=True):
        assert found == pytest.approx(expected, rel=1e-15)


def test_lines_keep_their_order_and_everything_else(run):
    lines = ["1 ||| a b ||| x= 1 ||| 2 ||| 0-0", "0 ||| c@@ d ||| x= 2 ||| 1 ||| 1-1"] * 2
    Path("nbest").write_text("\r\n\r\n".join(lines))
    write_lines("qe", [0.5, 1, 0.25, 1])
    options = ("--add", "length", "--subwords", "undo", "--feature", "qe=qe")
    assert run("features", "--nbest", "nbest", *options).lines == [
        "1 ||| a b ||| x= 1 qe= 0.5 length= 2.0 ||| 2 ||| 0-0",
        "0 ||| c@@ d ||| x= 2 qe= 1.0 length= 1.0 ||| 1 ||| 1-1",
        "1 ||| a b ||| x= 1 qe= 0.25 length= 2.0 ||| 2 ||| 0-0",
        "0 ||| c@@ d ||| x= 2 qe= 1.0 length= 1.0 ||| 1 ||| 1-1",
    ]


def test_a_large_shuffled_file_keeps_its_order(run):
    rng = random.Random(19)
    lines = [
        f"{rng.randrange(300)} ||| {'word ' * rng.randint(40, 80)}||| x= {n}" for n in range(8000)
    ]
    done = run("features", "--nbest", write_lines("nbest", lines), "--add", "length")
    assert done.lines == [f"{line} length= {line.count('word')}.0" for line in lines]


def test_the_output_can_be_trained_on(run, dev):
    run("features", "--nbest", "dev.nbest", "--add", "length,consensus", "--out", "more")
    run("train", "--nbest", "more", "--ref", "dev.ref", "--add", "consensus", "--out", "m.json")
    assert dev.bleu(run("rescore", "--nbest", "more", "--model", "m.json").lines) > dev.bleu(
        dev.first()
    )
    again = run("features", "--nbest", "more", "--add", "length", fails=True)
    assert "already have a feature named length" in again.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "nothing to add"),
        (("--add", "width"), 'no built-in feature "width"'),
        (("--add", "lexicon"), "give --src"),
        (("--add", "length", "--backward"), "--backward needs --neural"),
        (("--neural", "m", "--name", "a b"), "cannot be a label"),
        (("--neural", "m"), r"pip install '.\[neural\]'"),
        (("--add", "posterior-bleu", "--nbest", "dev.nbest"), "pooled files"),
    ],
)
def test_refusals_name_the_cause_and_keep_the_output(run, dev, monkeypatch, options, cause):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "listnet_fast.features.models.language_model", raising=False)
    Path("out").write_text("old")
    done = run("features", "--nbest", "dev.nbest", "--out", "out", *options, fails=True)
    assert re.search(cause, done.err)
    assert Path("out").read_text() == "old"


def test_pairwise_selection_is_minimum_bayes_risk(run, dev):
    chrf, chosen = CHRF(), run("rescore", "--nbest", "dev.nbest", "--select", "pairwise-chrf").lines
    for texts, found in zip(dev.texts[:8], chosen, strict=False):
        utility = [sum(chrf.sentence_score(text, [r]).score for r in texts) for text in texts]
        assert found == texts[np.argmax(utility)]


@pytest.mark.parametrize("name", [name for name in SELECTORS if name != "majority"])
def test_consensus_alone_beats_the_first_hypotheses(run, dev, name):
    chosen = run("rescore", "--nbest", "dev.nbest", "--select", name).lines
    assert dev.bleu(chosen) > dev.bleu(dev.first()) + 3


def test_selection_splits_an_unspaced_script(run):
    texts = ["天气很冷", "我喜欢小猫", "我喜欢小狗", "他喜欢小狗"]
    write_lines("nbest", [f"0 ||| {text} ||| x= 0" for text in texts])
    assert run("rescore", "--nbest", "nbest", "--select", "consensus-bleu").lines == [texts[2]]
