"""Moses' other scorers. The expected figures are what its own evaluator prints for these files."""

import random
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

from listnet_fast import moses
from listnet_fast.moses.datfiles import read_tables


def sentence(rng, most):
    return rng.choices("abcdeFf"[: rng.randint(2, 7)], k=rng.randint(0, most))


def edited(rng, source):
    """A corrected sentence, and its edits as (start, end, correction)."""
    words, edits, place = [], [], 0
    while place < len(source):
        if rng.random() < 0.2:
            end, new = min(place + rng.randint(0, 2), len(source)), sentence(rng, 2)
            edits.append((place, end, " ".join(new)))
            words, place = words + new, end
        words, place = words + source[place : place + 1], place + 1
    return words, edits


def write_files():
    rng = random.Random(5)
    for name in ("hyp", "ref0", "ref1"):
        write_lines(name, (" ".join(sentence(rng, [3, 9, 40][k % 3])) for k in range(150)))
    gold, nbest = [], []
    for number in range(120):
        source = ["x", *rng.choices("abcdeFfgh", k=rng.randint(0, 14))]
        versions = [edited(rng, source) for _ in range(4)]
        gold.append(f"S {' '.join(source)}")
        for annotator, (_, edits) in enumerate(versions[: 2 if number < 60 else rng.randint(1, 3)]):
            gold += [f"A {i} {j}|||R|||{x}|||REQUIRED|||-NONE-|||{annotator}" for i, j, x in edits]
            if not edits:
                gold.append(f"A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||{annotator}")
        gold.append("")
        for k in rng.sample([0, 1, 3], 3):
            values = f"good= {(k < 2) + rng.gauss(0, 0.2):.3f} noise= {rng.random():.3f}"
            nbest.append(f"{number} ||| {' '.join(versions[k][0])} ||| {values} ||| 0")
    write_lines("gold.m2", gold), write_lines("gec.nbest", nbest)


@pytest.fixture
def call(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write_files()

    def call_program(line):
        program, *argv = line.split()
        assert moses.run(program, argv) == 0
        return capfd.readouterr()

    return call_program


TEXTS, EDITS = "-R ref0,ref1 -C hyp", "-R gold.m2 -n gec.nbest"
PRINTED = [
    (f"{TEXTS} -s TER -c case:true", "0.2466"),
    (f"{TEXTS} -s TER -c case:false", "0.2510"),
    (f"{TEXTS} -s WER -c case:true", "0.0715"),
    ("-R ref1 -C hyp -s WER", "0.0696"),
    (f"{TEXTS} -s TER,BLEU", "0.2624"),
    (f"{TEXTS} -s BLEU,WER,TER -c weights:3+1+0.5,reflen:shortest", "0.2319"),
    (f"{TEXTS} -s TER,BLEU -f 0,0 -c regtype:min,regwin:0", "0.2624"),
    (f"{EDITS} -s M2SCORER", "0.5120"),
    (f"{EDITS} -s M2SCORER -c beta:1,max_unchanged_words:0", "0.4528"),
    (f"{EDITS} -s M2SCORER -c truecase:1,max_unchanged_words:3", "0.5309"),
    (f"{EDITS} -s M2SCORER -c truecase:true,case:false", "0.5120"),
]


@pytest.mark.parametrize(("flags", "figure"), PRINTED)
def test_evaluator_prints_what_moses_does(call, flags, figure):
    assert call(f"evaluator {flags}").out == f"{figure}\n"


@pytest.mark.parametrize("tuner", ["kbmira", "pro", "mert -d 2 -n 3"])
def test_every_tuner_learns_from_an_m2_file(call, tuner):
    call("extractor -s M2SCORER -r gold.m2 -n gec.nbest")
    write_lines("init.opt", ["0 1", "0 0", "1 1"])
    out = call(tuner).out or Path("weights.txt").read_text()
    good, noise = (float(x) for x in out.split("F0")[-1].replace("F1", "").split())
    assert good > 2 * abs(noise)


def test_the_tuners_score_with_the_extractors_settings_or_their_own(call):
    write_lines(
        "one", (f"{k} ||| {x} ||| f= 1" for k, x in enumerate(Path("hyp").read_text().splitlines()))
    )
    call("extractor -s TER,BLEU -c weights:1+9 -r ref0,ref1 -n one")
    write_lines("more", ["0 ||| a ||| f= 2"])
    call("extractor -s TER,BLEU -c weights:1+9 -r ref0,ref1 -n one,more")
    for asked, weights in (("", "1+9"), ("-c weights:9+1", "9+1")):
        log = call(f"kbmira -J 1 {asked}").err
        initial = float(log.partition("Initial BLEU = ")[2].split()[0])
        expected = float(call(f"evaluator {TEXTS} -s TER,BLEU -c weights:{weights}").out)
        assert initial == pytest.approx(expected, abs=1e-4)


def test_moses_own_score_file_of_an_interpolated_scorer(call):
    write_lines("ref", ["a b c d"]), write_lines("one", ["0 ||| a b c x y ||| f= 1"])
    call("extractor -s WER,BLEU -r ref -n one -F f -S ours")
    rows = ["SCORES_TXT_BEGIN_0 0 1 11 WER,BLEU", "2 4 3 5 2 4 1 3 0 2 4 ", "SCORES_TXT_END_0"]
    ours, theirs = read_tables(["f", "f"], ["ours", str(write_lines("theirs", rows))])
    assert np.array_equal(ours.stats, theirs.stats)


def test_settings_without_effect_are_named(call):
    said = call(f"evaluator {TEXTS} -s BLEU -c lang:en,regtype:min,regwin:2,case:true").err
    assert "lang has no effect on BLEU" in said and "regwin" not in said
    assert not call(f"evaluator {TEXTS} -s TER -c case:true,reflen:closest,regtype:none").err
