"""Tokenisers and BLEU against sacreBLEU."""

import random

import generated_text
import numpy as np
import pytest
from sacrebleu import BLEU

from listnet_fast._kernels import bleu, words
from listnet_fast._support.texts import TextLists, Texts
from listnet_fast._support.tokenizers import Tokenizer
from listnet_fast.errors import InputError
from listnet_fast.metrics.bleu import Bleu, MosesBleu


def statistics(metric, hyps, refs):
    split = metric.tokenizer.groups
    return metric.statistics(split(TextLists.of(hyps)), split(TextLists.of(refs)))


@pytest.mark.parametrize("name", ["none", "13a", "zh", "char", "intl"])
def test_words_equal_sacrebleus(name):
    rng = random.Random(1)
    texts = [generated_text.sentence(rng, rng.choice([3, 24, 150])) for _ in range(1500)]
    texts += ["".join(rng.choices("1a.,- ", k=rng.randint(1, 7))) for _ in range(4000)]
    texts.append("x".join(chr(c) for c in range(0x10000) if not 0xD800 <= c < 0xE000))
    oracle = BLEU(tokenize=name).tokenizer
    expected = [oracle(text.rstrip()).split() for text in texts]
    found = Tokenizer(name)(Texts.of(texts))
    assert list(found) == ["".join(f"{word} " for word in split) for split in expected]
    assert words.count_words(found).tolist() == list(map(len, expected))


def test_spaces_splits_at_nothing_else():
    assert list(Tokenizer("spaces")(Texts.of([" a\tb  c\u00a0d\r"]))) == ["a\tb c\u00a0d\r "]


def test_an_unknown_tokeniser_is_named():
    with pytest.raises(InputError, match='no tokeniser "14b"'):
        Tokenizer("14b")(Texts.of(["a"]))


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("name", ["none", "13a"])
def test_counts_and_scores_equal_sacrebleus(name, lowercase):
    hyps, refs = generated_text.lists(2, 120)
    for size in (63, 64, 65):  # about the most that are matched by position
        text = " ".join(
            random.Random(size).choices(["a", "b", "c" * 15, "c" * 16, "c" * 17], k=size)
        )
        hyps, refs = [*hyps, [text, f"a b {text} {text}", text[::-1]]], [*refs, [text]]
    metric = Bleu(Tokenizer(name, lowercase))
    stats = statistics(metric, hyps, refs)
    plain = BLEU(lowercase, tokenize=name, smooth_method="none", effective_order=True)
    smooth = BLEU(lowercase, tokenize=name, smooth_method="add-k", effective_order=True)
    pairs = [(hyp, ref) for group, ref in zip(hyps, refs, strict=True) for hyp in group]
    counted = [plain.sentence_score(*pair) for pair in pairs]
    assert stats.T.tolist() == [[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in counted]
    expected = [smooth.sentence_score(*pair).score for pair in pairs]
    np.testing.assert_allclose(metric.sentence(stats), expected, rtol=0, atol=1e-6)


def test_corpus_bleu_equals_sacrebleus():
    hyps, refs = generated_text.lists(3, 200)
    metric = Bleu(Tokenizer())
    stats = statistics(metric, [group[:1] for group in hyps], [group[:1] for group in refs])
    expected = BLEU().corpus_score([group[0] for group in hyps], [[group[0] for group in refs]])
    sums = stats.sum(axis=1, dtype=np.float64)
    assert metric.corpus(sums) == pytest.approx(expected.score, abs=1e-6)
    assert metric.length_ratio(sums) == pytest.approx(expected.ratio)


def test_reusing_prefixes_equals_a_full_recount():
    hyps, refs = (
        Tokenizer("none").groups(TextLists.of(x)) for x in generated_text.lists(4, 400, 90)
    )
    reused = bleu.statistics(hyps, refs, reuse=True)
    assert reused[5].sum() > 1000
    np.testing.assert_array_equal(reused, bleu.statistics(hyps, refs, reuse=False))


@pytest.mark.parametrize(
    ("hyp", "moses", "add_k"),
    [
        ("the cat sat on a mat", 64.3459, 63.8943),
        ("mat x the y cat z", 26.2691, 25.4066),
        ("x y z w v u", 18.5751, 0),
        ("the cat", 13.5335, 13.5335),
        ("", 0, 0),
    ],
)
def test_each_smoothing_has_its_known_answers(hyp, moses, add_k):
    for kind, expected in ((MosesBleu, moses), (Bleu, add_k)):
        metric = kind(Tokenizer("none"))
        stats = statistics(metric, [[hyp]], [["the cat sat on the mat"]])
        assert metric.sentence(stats)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("rule", "length"), [("closest", 4), ("shortest", 1), ("average", 3)])
def test_reference_length_rules(rule, length):
    refs = [["a b c d e f", "a", "a b c d"]]
    assert statistics(Bleu(Tokenizer("none"), rule), [["a b c d e"]], refs)[1, 0] == length
