"""Small inputs that once gave a wrong result without a word. Each folder of cases/ is one."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import listnet_fast as lf

CASES = Path(__file__).parent / "cases"
TRAIN = "train --nbest list.nbest --ref ref --out out.json"
EVALUATE = "evaluate --model model.json --nbest list.nbest"
SPEECH = "evaluate --model model.json --nbest list.tsv --per-source 3 --metric wer"
SELECT = "rescore --select consensus-chrf"


@pytest.fixture
def case(run, tmp_path):
    def run_case(name, command, fails=False):
        if not any(tmp_path.iterdir()):
            shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
        return run(*shlex.split(command), fails=fails)

    return run_case


REFUSED = [
    ("json-list-per-object", f"{SELECT} --nbest lists.jsonl", "--field text=samples"),
    (
        "json-list-per-object",
        "train --nbest array.json --metric wer --out m",
        "--field text=input --field score=score --field references=output",
    ),
    ("case-punct-wer", "train --nbest list.jsonl --ref ref --metric wer --out m", "--lowercase"),
    ("feature-file-with-ids", "rescore --model m.json --nbest t.nbest --feature qe=qe.txt", "id"),
    ("interleaved-refs", f"{EVALUATE} --ref refs", "12 lines more"),
    ("restarting-ids", "rescore --model m.json --nbest cat.nbest --src test.src", "start again"),
    ("scores-read-as-text", f"{SELECT} --per-source 2 --nbest comma.txt", "column of numbers"),
    ("scores-read-as-text", f"{SELECT} --per-source 2 --nbest bars.txt", "column of numbers"),
    ("scores-read-as-text", f"{SELECT} --per-source 2 --nbest tab.txt", "column of numbers"),
    ("sgml-refs", f"{EVALUATE} --ref ref.sgm", "SGML"),
    ("special-tokens", "train --nbest list.txt --per-source 3 --ref ref --out m", "eng_Latn"),
    ("weights-ignored", "rescore --model typo.json --nbest t.nbest", "tm has a weight"),
]
SAID = [
    (
        "json-list-per-object",
        "train --nbest array.json --metric wer --out m --field text=input --field score=score "
        "--field references=output",
        "first-best  19.66",
    ),
    (
        "kaldi-nbest",
        "train --nbest words_text --per-source 3 --ref text --feature ac=ac --metric wer --out m",
        "first-best  19.66",
    ),
    (
        "kaldi-nbest",
        "train --nbest words_text --ref text --feature ac=acwt --metric wer --out m",
        "first-best  19.66",
    ),
    ("kaldi-keyed-refs", f"{SPEECH} --ref text", "first-best  19.66"),
    ("nemo-manifest-refs", f"{SPEECH} --ref manifest.json", "first-best  19.66"),
    ("trn-refs", f"{SPEECH} --ref ref.trn", "first-best  19.66"),
    ("tab-refs", f"{EVALUATE} --ref refs.tsv", "first-best  60.70"),
    ("no-qid", "train --nbest rank.train --per-source 3 --out m", "12 lists, 36 hypotheses"),
    ("no-qid", "train --nbest rank.train --out m", "12 lists, 36 hypotheses"),
    ("all-inf-feature", "train --nbest list.jsonl --ref ref --out m", "weight: logprob"),
    ("all-tied", f"{EVALUATE} --ref ref --metric wer", "1 list in which all hypotheses tie"),
    ("blank-second-ref", "score --nbest list.nbest --ref ref.0 ref.1", "22.313"),
    ("blank-second-ref", "score --nbest list.nbest --ref ref.0 ref.1 --metric wer", "60.000"),
    (
        "case-punct-wer",
        "train --nbest list.jsonl --ref ref --metric wer --out m --lowercase",
        "only the hypotheses have punctuation; --text-norm basic",
    ),
    (
        "case-punct-wer",
        "train --nbest list.jsonl --ref ref --metric wer --out m --text-norm basic",
        "first-best  19.66",
    ),
    ("constant-unnamed", TRAIN, "starting weight: TM0"),
    ("marian-scorer-score-dropped", "train --nbest in.nbest --ref ref --out -", '"Score":'),
    ("markers-in-evaluate", f"{EVALUATE} --ref ref", "first-best  60.38"),
    ("missing-id-unnamed", "rescore --model model.json --nbest gen.txt", "left empty: 2"),
    ("same-text-repeats", TRAIN, "12 texts repeat with other scores"),
    (
        "select-keeps-bpe",
        "evaluate --select consensus-chrf --nbest t.nbest --ref t.ref",
        "best 100",
    ),
]
WRITTEN = [
    ("ct2-score-file-eos", "score --nbest in.txt --per-source 1 --ref ref", ["100.000000"] * 2),
    ("json-escaped-key", f"{SELECT} --nbest in.jsonl", ['{"id": 0, "text": "a", "score": 100.0}']),
    (
        "missing-id-unnamed",
        "rescore --model model.json --nbest gen.txt",
        ["line 0", "line 1", "", "line 3"],
    ),
    (
        "plain-taken-for-fairseq",
        f"{SELECT} --per-source 2 --nbest p.txt",
        ["the second", "H-2 rockets were launched"],
    ),
    ("votes", "rescore --select pairwise-chrf --nbest samples.txt --per-source 8", ["42"]),
    ("weights-ignored", "rescore --model length.json --nbest t.nbest", ["a b c d"]),
]


@pytest.mark.parametrize(("name", "command", "cause"), REFUSED)
def test_it_is_refused(case, name, command, cause):
    assert cause in case(name, command, fails=True).err


@pytest.mark.parametrize(("name", "command", "words"), SAID)
def test_it_is_said(case, name, command, words):
    done = case(name, command)
    assert words in done.out + done.err


@pytest.mark.parametrize(("name", "command", "lines"), WRITTEN)
def test_it_is_written(case, name, command, lines):
    assert case(name, command).lines == lines


def test_a_failed_sentence_of_joshuas_scores_nothing(case):
    values = case("joshua-moses-failed-sentence", "score --nbest in.nbest --ref ref").lines
    assert (len(values), values[0], values[-1]) == (5, "100.000000", "0.000000")


def test_the_output_of_comet_score_is_a_feature(case):
    written = case("comet-score-file", "features --nbest list.nbest --feature comet=comet.txt")
    *segments, _ = Path("comet.txt").read_text().splitlines()
    values = [float(line.split("comet= ")[1].split()[0]) for line in written.lines]
    assert values == [float(line.split()[-1]) for line in segments] and len(values) == 36
    assert "comet" in case("", f"{TRAIN} --feature comet=comet.txt").err


def test_ids_that_differ_in_their_zeros_are_two_lists(case):
    lines = case("gaps-and-ids", "rescore --model m.json --nbest ids.jsonl").lines
    assert [json.loads(line)["id"] for line in lines] == ["007", "7"]


def test_a_moses_ini_is_not_cut_down_to_its_weights(case):
    train = "train --nbest dev.nbest --ref dev.ref --out m.json --init moses.ini.orig"
    before = (CASES / "init-overwritten/moses.ini.orig").read_text()
    said = case("init-overwritten", f"{train} --weights-out moses.ini.orig", fails=True).err
    assert "moses.ini.orig is also an input" in said
    assert Path("moses.ini.orig").read_text() == before
    case("init-overwritten", f"{train} --weights-out moses.ini.orig --overwrite")
    after = Path("moses.ini.orig").read_text()
    assert after != before and after.partition("[weight]")[0] == before.partition("[weight]")[0]


def test_a_large_count_is_no_filler(case):
    case("mslr-value-taken-for-filler", "train --nbest in.svm --out m.json")
    best = case("mslr-value-taken-for-filler", "rescore --model m.json --nbest in.svm").lines
    assert best[0] == "2 qid:1 1:3 128:11089534"
    counts = lf.Candidates([["a", "b", "c"]], features={"count": [[3, 25e6, 900]]})
    assert lf.predict(lf.Model({"count": 1.0}), counts)[0].tolist() == [3, 25e6, 900]


def test_an_infinity_without_weight_vetoes_nothing():
    lists = lf.Candidates([["best", "worse"]], features={"lm": [[-1, -9]], "ppl": [[1e999, 2]]})
    with pytest.warns(lf.InputWarning, match="no weight for ppl"):
        assert lf.choose(lf.Model({"lm": 1.0}), lists) == ["best"]


def test_none_is_a_missing_reference():
    assert lf.corpus_score(["a b c d"], [[None, "a b c d"]]) == pytest.approx(100)


def test_references_by_file_are_refused_with_both_counts():
    with pytest.raises(lf.InputError, match="3 hypotheses but 1 item"):
        lf.corpus_score(["a cat", "a dog", "a boat"], [["a cat", "a dog", "a boat"]])


@pytest.mark.parametrize("released", [False, True])
def test_text_that_is_not_segmented_comes_out_as_it_went_in(case, released):
    case("output-text-damaged", "train --nbest dev.jsonl --out m.json")
    if released:
        reading = {"subwords": ["bpe", "sentencepiece"]}
        Path("m.json").write_text(json.dumps({"format": 1, "reading": reading, "weights": {}}))
    lines = case("output-text-damaged", "rescore --model m.json --nbest test.jsonl").lines
    texts = [json.loads(line)["text"] for line in lines]
    assert texts == ["load went ▁▂▃ up today", "mail foo@@ now"]


def test_a_model_of_costs_picks_the_same_from_its_reordered_lists(case):
    case("total-sign", "train --nbest cost.nbest --ref dev.ref --out m.json")
    rescore = "rescore --model m.json --nbest"
    case("total-sign", f"{rescore} cost.nbest --reorder --out again")
    assert case("", f"{rescore} again").lines == case("", f"{rescore} cost.nbest").lines
    assert lf.choose("posterior-chrf", lf.Candidates([["bad", "good one"]], [[-9, -1]])) == [
        "good one"
    ]


def test_references_after_three_title_lines(case):
    Path("titled").write_text("a\nb\nc\n" + (CASES / "wrong-references/dev.ref").read_text())
    train = f"train --nbest {CASES}/wrong-references/dev.nbest --ref titled --out m.json"
    assert "3 lines later" in case("", train, fails=True).err


def test_lists_whose_only_score_is_their_order_lose_nothing(case):
    lists = "--nbest beams.txt --per-source 4"
    case("order-only", f"train {lists} --ref ref --metric wer --out out.json")
    assert case("", f"rescore --model out.json {lists}").out == Path("ref").read_text()
