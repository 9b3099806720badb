"""--text-norm changes what the metric sees, and nothing else."""

import json
from pathlib import Path

import pytest
from planted import write_lines
from rapidfuzz.distance import Levenshtein

import listnet_fast as lf

HYPS = ["Mr. Smith won't pay twenty-five dollars, um, today!", "The colour [noise] is grey."]
REFS = ["mister smith will not pay $25 tomorrow", "the color is gray"]


def wer(normalise):
    pairs = [[normalise(text).split() for text in pair] for pair in zip(HYPS, REFS, strict=True)]
    return 100 * sum(Levenshtein.distance(*x) for x in pairs) / sum(len(x[1]) for x in pairs)


def test_basic_drops_case_and_punctuation():
    expected = wer(lambda text: text.lower().translate(str.maketrans("", "", ".,'-![]")))
    assert lf.corpus_score(HYPS, REFS, "wer", text_norm="basic") == pytest.approx(expected)


def test_whispers_rules_are_those_of_the_library():
    english = pytest.importorskip("whisper_normalizer.english")
    found = lf.corpus_score(HYPS, REFS, "wer", text_norm="whisper-english")
    assert found == pytest.approx(wer(english.EnglishTextNormalizer())) == pytest.approx(100 / 11)


@pytest.mark.parametrize("norm", ["basic", "whisper-english"])
def test_the_model_remembers_it_and_the_output_is_untouched(run, norm):
    if norm != "basic":
        pytest.importorskip("whisper_normalizer.english")
    rows = [f"{k} ||| {x} ||| f= {-len(x)}" for k, hyp in enumerate(HYPS) for x in ("no", hyp)]
    given = ["--nbest", write_lines("nbest", rows), "--ref", write_lines("ref", REFS)]
    run("train", *given, "--metric", "wer", "--text-norm", norm, "--out", "model.json")
    signature = f"wer|case:lc|tok:none|norm:{norm}"
    assert json.loads(Path("model.json").read_text())["training"]["metric"] == signature
    assert lf.Model.load("model.json").preprocessing.text_norm == norm
    chosen = run("rescore", "--model", "model.json", *given[:2]).lines
    assert chosen[1] == HYPS[1]
    verdict = lf.evaluate_model("model.json", "nbest", "ref")
    assert verdict.metric.signature == signature
    assert verdict.rescored.value == pytest.approx(
        lf.corpus_score(chosen, REFS, "wer", text_norm=norm)
    )
