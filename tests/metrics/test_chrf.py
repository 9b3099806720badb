"""chrF and chrF++ against sacreBLEU."""

import random

import generated_text
import numpy as np
import pytest
from sacrebleu import CHRF
from scoring import assert_equals_sacrebleu, measured, real_lists

ORACLES = {"chrf": CHRF(), "chrf++": CHRF(word_order=2)}


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("most", [2, 24])
def test_generated_text(name, most):
    assert_equals_sacrebleu(name, ORACLES[name], *generated_text.lists(5, 80, most))


@pytest.mark.parametrize("name", ORACLES)
def test_repetitive_text_and_ties_between_references(name):
    rng = random.Random(6)

    def texts(count):
        return ["".join(rng.choices("aab. ", k=rng.randint(0, 12))) for _ in range(count)]

    hyps, refs = [texts(6) for _ in range(100)], [texts(3) for _ in range(100)]
    assert_equals_sacrebleu(name, ORACLES[name], hyps, refs)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("folder", ["t5-en-de", "joshua-bn-en"])
def test_real_lists(real_data, name, folder):
    assert_equals_sacrebleu(name, ORACLES[name], *real_lists(real_data / folder, 15))


@pytest.mark.parametrize("name", ORACLES)
def test_an_empty_side_scores_zero(name):
    metric, stats = measured(name, [["", "a"], ["", "a"], [], ["a"]], [["a"], [""], ["a"], []])
    assert metric.sentence(stats).tolist() == [0, 100, 0, 0, 0]


def test_ten_thousand_tokens():
    words = [f"w{number}" for number in np.random.default_rng(7).integers(3000, size=12_000)]
    hyps, refs = [[" ".join(words[:10_000]), "w1"]], [[" ".join(words[2000:])]]
    assert_equals_sacrebleu("chrf++", ORACLES["chrf++"], hyps, refs)
