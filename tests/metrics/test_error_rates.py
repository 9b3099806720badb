"""TER against sacreBLEU; WER and CER against RapidFuzz."""

import random
from operator import add

import generated_text
import numpy as np
import pytest
from planted import write_lines
from rapidfuzz.distance import Levenshtein
from sacrebleu import TER
from scoring import assert_equals_sacrebleu, measured, pairs, real_lists

from listnet_fast._support.tokenizers import Tokenizer
from listnet_fast.metrics import METRICS

UNITS = {"wer": str.split, "cer": lambda text: " ".join(text.split())}


def words(rng, count, kinds):
    return [f"w{rng.randrange(kinds)}" for _ in range(count)]


def scrambled(rng, text, moves):
    text = list(text)
    for _ in range(moves):
        start, length = rng.randrange(len(text)), rng.randint(1, 12)
        span = text[start : start + length]
        text[start : start + length] = words(rng, rng.randint(0, 1), 5)
        target = rng.randint(0, len(text))
        text[target:target] = span
    return text


def assert_ter(cases):
    hyps, refs = ([[" ".join(text)] for text in side] for side in zip(*cases, strict=True))
    assert_equals_sacrebleu("ter", TER(), hyps, refs)


def test_ter_of_generated_text():
    assert_equals_sacrebleu("ter", TER(), *generated_text.lists(8, 60))


def test_ter_breaks_ties_between_shifts_as_sacrebleu_does():
    rng = random.Random(9)
    assert_ter([[words(rng, rng.randint(0, 9), 4) for _ in "hr"] for _ in range(500)])


def test_ter_limits_the_length_and_distance_of_shifts():
    text = [f"w{number}" for number in range(54)]
    far = [(text[1:n] + text[:1], text[:n]) for n in (51, 52)]
    long = [(text[n : 2 * n] + text[:n], text[: 2 * n]) for n in (10, 11)]
    assert_ter([*far, *long, *(pair[::-1] for pair in far)])


def test_ter_stops_after_a_thousand_candidates():
    rng = random.Random(10)
    assert_ter([[words(rng, 26, 2) for _ in "hr"] for _ in range(5)])


def test_ter_keeps_to_the_beam():
    rng = random.Random(11)
    text = [f"u{number}" for number in range(160)]
    offset = [(["x"] * n + text[:4], text[:4] + ["y"] * n) for n in (24, 25, 26)]
    lopsided = [(text[start : start + n], text) for start in (0, 70, 150) for n in (1, 2, 3, 9)]
    moved = [(scrambled(rng, text[:40], 2), text[:40]) for _ in range(2)]
    assert_ter([*offset, *lopsided, *moved, *(pair[::-1] for pair in offset + lopsided)])


@pytest.mark.parametrize("folder", ["t5-en-de", "joshua-bn-en"])
def test_ter_of_real_lists(real_data, folder):
    hyps, refs = real_lists(real_data / folder, 8)
    assert_equals_sacrebleu("ter", TER(), [group[::5] for group in hyps], refs)


def test_ter_of_ten_thousand_tokens():
    ref = [f"w{number}" for number in range(10_000)]
    hyp = list(ref)
    for start in range(0, 10_000, 2000):
        hyp[start : start + 9] = hyp[start + 3 : start + 9] + hyp[start : start + 3]
    _, stats = measured("ter", [[" ".join(hyp), "x " * 10_000, "x"]], [[" ".join(ref)]])
    assert stats[0].tolist() == [5, 10_000, 10_000]


def test_only_ter_ignores_case():
    signatures = [METRICS[name](Tokenizer("none")).signature for name in ("ter", "wer")]
    assert signatures == ["ter|case:lc|tok:none", "wer|case:mixed|tok:none"]


@pytest.mark.parametrize("name", UNITS)
def test_edits_equal_rapidfuzzs(name):
    rng = random.Random(12)
    hyps, refs = generated_text.lists(13, 150, 60)
    for count in (1, 63, 64, 65, 128, 129, 300, 10_000):
        text = words(rng, count, 6)
        hyps.append([" ".join(scrambled(rng, text, 9)), " ".join(words(rng, 70, 6))])
        refs.append([" ".join(text)])
    metric, stats = measured(name, hyps, refs)
    units, cases = UNITS[name], pairs(hyps, refs)
    edits = [min(Levenshtein.distance(units(h), units(r)) for r in rs) for h, rs in cases]
    lengths = [np.mean([len(units(r)) for r in rs]) for _, rs in cases]
    assert stats[0].tolist() == edits
    sums = stats.sum(axis=1, dtype=np.float64)
    assert metric.corpus(sums) == pytest.approx(100 * sum(edits) / sum(lengths), abs=1e-9)


def fewest_substitutions(hyp, ref):
    """The textbook table, over (edits, substitutions, deletions, insertions)."""
    row = [(j, 0, j, 0) for j in range(len(ref) + 1)]
    for i, word in enumerate(hyp, 1):
        above, row = row, [(i, 0, 0, i)]
        for j, other in enumerate(ref, 1):
            wrong = int(word != other)
            steps = [(wrong, wrong, 0, 0), (1, 0, 1, 0), (1, 0, 0, 1)]
            before = [above[j - 1], row[j - 1], above[j]]
            row.append(min(tuple(map(add, *pair)) for pair in zip(before, steps, strict=True)))
    return row[-1]


def test_wer_tells_the_kinds_of_its_edits():
    rng = random.Random(14)
    sizes = [(rng.choice([3, 8, 20]), rng.choice([2, 5, 30])) for _ in range(400)]
    cases = [[words(rng, rng.randint(0, most), kinds) for _ in "hrr"] for most, kinds in sizes]
    hyps, refs = [[" ".join(x[0])] for x in cases], [list(map(" ".join, x[1:])) for x in cases]
    metric, stats = measured("wer", hyps, refs)
    for (hyp, *own), column in zip(cases, stats.T, strict=True):
        closest = min((fewest_substitutions(hyp, ref) for ref in own), key=lambda found: found[0])
        assert tuple(metric.details(column).values()) == closest[1:]
    assert list(metric.details(stats[:, 0])) == ["substitutions", "deletions", "insertions"]


@pytest.mark.parametrize("name", ["ter", "wer", "cer"])
def test_empty_sides(name):
    metric, stats = measured(name, [["", "a"], ["", "a b"], [], ["a"]], [["a"], [""], ["a"], []])
    assert metric.sentence(stats).tolist() == [100, 0, 0, 100, 100]
    assert metric.sign == -1


@pytest.mark.parametrize("name", ["ter", "wer"])
@pytest.mark.parametrize(("hyp", "ref"), [("a b c d", "a b c d."), ("我喜欢猫", "我喜欢狗")])
def test_by_default_only_an_unspaced_script_is_split(run, name, hyp, ref):
    files = write_lines("nbest", [f"0 ||| {hyp} ||| x= 1"]), write_lines("ref", [ref])
    assert float(run("score", "--nbest", files[0], "--ref", files[1], "--metric", name).out) == 25
