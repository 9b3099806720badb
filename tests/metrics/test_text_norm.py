"""--text-norm changes what the metric sees, and nothing else."""

import json
import random
import unicodedata
from pathlib import Path

import pytest
from planted import write_lines
from rapidfuzz.distance import Levenshtein

import listnet_fast as lf
from listnet_fast._support.texts import Texts
from listnet_fast._support.tokenizers import Tokenizer

HYPS = ["Mr. Smith won't pay twenty-five dollars, um, today!", "The colour [noise] is grey."]
REFS = ["mister smith will not pay $25 tomorrow", "the color is gray"]


def wer(normalise):
    pairs = [[normalise(text).split() for text in pair] for pair in zip(HYPS, REFS, strict=True)]
    return 100 * sum(Levenshtein.distance(*x) for x in pairs) / sum(len(x[1]) for x in pairs)


def test_basic_drops_case_and_punctuation():
    expected = wer(lambda text: text.lower().translate(str.maketrans("", "", ".,'-![]")))
    assert lf.corpus_score(HYPS, REFS, "wer", text_norm="basic") == pytest.approx(expected)


@pytest.mark.parametrize("norm", ["none", "basic"])
def test_every_character_is_lowered_as_python_does(norm):
    def expected(text):
        kept = (x for x in text.lower() if norm == "none" or unicodedata.category(x)[0] != "P")
        return "".join(f"{word} " for word in "".join(kept).split())

    every = [chr(code) for code in range(0x20000) if not 0xD800 <= code < 0xE000]
    draw = random.Random(0).choices
    texts = ["", "ΟΔΟΣ ΣΟΣ.Α Σ", "ȺİȺ", *("".join(every[k::999]) for k in range(999))]
    texts += ["".join(draw("ΣΑİẞȺa'. \u0301", k=6)) for _ in range(500)]
    assert list(Tokenizer("none", True, norm)(Texts.of(texts))) == list(map(expected, texts))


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
