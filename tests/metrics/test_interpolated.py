"""A weighted mean of metrics, against sacreBLEU's values of its parts."""

import json
import pickle
from pathlib import Path

import planted
import pytest
from sacrebleu import BLEU, CHRF, TER

import listnet_fast as lf

HYPS = ["The cat sat, on a mat.", "a dog barks at night!", "x y z w v u t s"]
REFS = ["the cat sat on the mat.", "a dog barks at night !", "x"]


def expected(hyps, refs, **options):
    ter = TER().corpus_score(hyps, [refs]).score
    return 0.25 * (100 - ter) + 0.75 * BLEU(**options).corpus_score(hyps, [refs]).score


def test_each_part_has_its_usual_tokeniser_unless_one_is_given():
    assert lf.corpus_score(HYPS, REFS, "ter:1+bleu:3") == pytest.approx(expected(HYPS, REFS))
    given = lf.corpus_score(HYPS, REFS, "TER:0.25,BLEU:0.75", tokenize="none", lowercase=True)
    assert given == pytest.approx(expected(HYPS, REFS, tokenize="none", lowercase=True))
    parts = [CHRF(word_order=2).corpus_score(HYPS, [REFS]), TER().corpus_score(HYPS, [REFS])]
    mean = (parts[0].score + 100 - parts[1].score) / 2
    assert lf.corpus_score(HYPS, REFS, "chrf+++ter") == pytest.approx(mean)


def test_a_sentences_value_may_be_below_zero(run):
    planted.write_lines("nbest", [f"0 ||| {HYPS[2]} ||| f= 1"]), planted.write_lines("ref", ["q"])
    score = "score --nbest nbest --ref ref --metric wer+chrf"
    assert run(*score.split()).lines == ["-350.000000"]


@pytest.mark.parametrize("method", ["listnet", "mert", "kbmira", "pro"])
def test_every_tuner_takes_it_and_the_model_remembers_it(run, dev, heldout, method):
    train = "train --nbest dev.nbest --ref dev.ref --metric TER:1,BLEU:3 --cache c --method"
    for out in ("first.json", "model.json"):
        said = run(*train.split(), method, "--out", out).err
    assert "from the cache" in said and Path("first.json").read_text() == Path(out).read_text()
    signature = json.loads(Path(out).read_text())["training"]["metric"]
    assert signature == "ter:1.0+bleu:3.0|case:mixed|tok:none+13a"
    verdict, chosen = lf.evaluate_model(out, heldout.files), lf.choose(out, heldout.files.nbest)
    assert verdict.rescored.value == pytest.approx(expected(chosen, heldout.refs))
    assert verdict.rescored.value > verdict.first.value + 10
    assert pickle.loads(pickle.dumps(verdict.metric)).signature == signature


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ter:1+bleu", "a weight above 0 for every part"),
        ("ter:0+bleu:1", "a weight above 0 for every part"),
        ("bleu+bleu", "twice"),
        ("bleu+gain", "expected one of"),
        ("bleu+ter+", "expected one of"),
        ("bleu+chrf++", "the limit is 32"),
    ],
)
def test_what_is_no_interpolation_is_refused(dev, name, cause):
    with pytest.raises(lf.InputError, match=cause):
        lf.read(dev.files, metric=name)


def test_it_may_stand_among_the_metrics_of_evaluate(run, dev):
    evaluate = "evaluate --select pairwise-chrf --nbest dev.nbest --ref dev.ref"
    said = run(*evaluate.split(), "--metric", "ter+bleu,wer").out
    assert "TER+BLEU" in said and "WER" in said
