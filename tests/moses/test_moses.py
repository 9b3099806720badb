"""The calls that Moses' scripts make, read back as they read them.

The figures on the example are those that Moses' own programs print.
"""

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import planted
import pytest
from conftest import Done
from samples import EXAMPLE, EXAMPLE_REFS

from listnet_fast import cli, moses
from listnet_fast.moses.datfiles import read_tables

FEATURES = """FEATURES_TXT_BEGIN_0 0 3 3 LM0_0 TM0_0 TM0_1 \n-12.3457 -1 -2 WT_cat=1 \n\
-13 -1.5 -1 WT_the=2 \n-2 -9 -9 \nFEATURES_TXT_END_0
FEATURES_TXT_BEGIN_0 1 2 3 LM0_0 TM0_0 TM0_1 \n-8 -2 -2 \n-9 -1 -1 WT_night=1 \nFEATURES_TXT_END_0
"""
SCORES = """SCORES_TXT_BEGIN_0 0 3 9 BLEU\n5 6 3 5 2 4 1 3 6 \n6 6 5 5 4 4 3 3 6 \n\
0 0 0 0 0 0 0 0 6 \nSCORES_TXT_END_0
SCORES_TXT_BEGIN_0 1 2 9 BLEU\n4 5 3 4 2 3 1 2 5 \n5 5 4 4 3 3 2 2 5 \nSCORES_TXT_END_0
"""
SCORER = "--sctype BLEU --scconfig case:true"
BOTH = "--ffile 1.f --ffile 2.f --scfile 1.s --scfile 2.s"
MERT = f"mert -d 4 {SCORER} --ffile 1.f,2.f --scfile 1.s,2.s"


@pytest.fixture
def call(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def call_program(line, method=None, fails=False):
        program, *argv = line.split() if isinstance(line, str) else line
        capfd.readouterr()
        done = Done(moses.run(program, argv, method), *capfd.readouterr())
        assert bool(done.status) == fails, done.err
        return done

    return call_program


@pytest.fixture
def example(call):
    planted.write_lines("nbest", EXAMPLE)
    planted.write_lines("ref", EXAMPLE_REFS)
    planted.write_lines("init", ["LM0= 0.5", "TM0= 0.1", "TM0= 0.1"])
    Path("text.f").write_text(FEATURES)
    Path("text.s").write_text(SCORES)
    call(f"extractor {SCORER} --scfile ours.s --ffile ours.f -r ref -n nbest")


@pytest.fixture
def two_runs(call, dev):
    """Two iterations whose lists overlap."""
    lines = dev.lines()
    for k in (1, 2):
        part = [line for j, line in enumerate(lines) if j % 3 != k]
        Path(f"{k}.gz").write_bytes(gzip.compress("\n".join(part).encode()))
        call(f"extractor {SCORER} --scfile {k}.s --ffile {k}.f -r {dev.files.refs} -n {k}.gz")
    planted.write_lines("init.opt", ["0.1 0.1 0.1 0.1", "0 0 0 0", "1 1 1 1"])
    planted.write_lines("dense", ["good= 0.1", "bad= 0.1", "noise= 0.1", "noise= 0.1"])


def best_point(log):
    found = re.search(r"Best point:\s*([\s\d.\-e]+?)\s*=> ([\-\d.]+)$", log, re.MULTILINE)
    return np.array(found[1].split(), float), float(found[2])


def reported_weights(text):
    return {k: float(x) for k, x in re.findall(r"^(F\d+|.+_.+) ([\-.\de]+)$", text, re.MULTILINE)}


def assert_good(weights, dev):
    assert dev.bleu(dev.chosen(np.array(list(weights)))) > dev.bleu(dev.chosen()) - 3


def table(stem):
    return read_tables([f"{stem}.f"], [f"{stem}.s"])[0]


def test_our_extractor_holds_what_moses_writes(example):
    ours, theirs = table("ours"), table("text")
    assert ours.columns == theirs.columns == ["LM0_0", "TM0_0", "TM0_1"]
    assert list(ours.names) == list(theirs.names) == ["WT_cat", "WT_the", "WT_night"]
    assert ours.dense == pytest.approx(theirs.dense, 1e-5)
    for a, b in zip(
        (ours.ids, ours.stats, *ours.sparse),
        (theirs.ids, theirs.stats, *theirs.sparse),
        strict=True,
    ):
        assert np.array_equal(a, b)


@pytest.mark.parametrize("stem", ["ours", "text"])
def test_kbmira_prints_what_moses_does(call, example, stem):
    done = call(f"kbmira --dense-init init --ffile {stem}.f --scfile {stem}.s --no-shuffle -J 3")
    figures = [float(x) for x in re.findall(r"= (\S+?),?\s", done.err)]
    expected = [0.201421, 6.19975, 0.201421, 4.7541, 0.301194, 3.03697, 1, 1]
    assert figures == pytest.approx(expected, 1e-5)
    assert done.err.endswith("\nBest BLEU = 1\n") and done.err.count("2/2 updates, avg loss") == 3
    assert reported_weights(done.out) == pytest.approx(
        {"F0": 0.348333, "F1": 0.281667, "F2": 0.291667, "WT_the": 0.04, "WT_night": 0.015}, 1e-5
    )


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("-n 20 -r 1000 --threads 2", None),
        ("-n 2 -m 50 -t random-direction", None),
        ("-n 0 -m 3 --threads all", None),
        ("-n 20", "listnet"),
    ],
)
def test_mert(call, two_runs, dev, options, method):
    weights, score = best_point(call(f"{MERT} --ifile init.opt,init.opt {options}", method).err)
    assert Path("weights.txt").read_text().split() == list(map(repr, weights.tolist()))
    assert np.abs(weights).sum() == pytest.approx(1)
    assert score == pytest.approx(dev.bleu(dev.chosen(weights)) / 100, abs=1e-6)
    assert_good(weights, dev)


def test_mert_tunes_only_the_columns_named(call, two_runs):
    weights, _ = best_point(call(f"{MERT} -o good_0,bad_0 -n 5").err)
    assert weights[2:].tolist() == [0.1, 0.1] and weights[0] > 0 > weights[1]


@pytest.mark.parametrize(
    ("config", "interval"),
    [("regtype:none,regwin:1", 2), ("regtype:min,regwin:1", 7), ("regtype:average,regwin:1", 3)],
)
def test_mert_smooths_its_line_search(call, config, interval):
    """Hypothesis k wins for weights of f from k - 0.5 to k + 0.5, and has so many right words."""
    right = [0, 0, 10, 9, 4, 5, 6, 6, 6, 0]
    words = [
        [f"w{j}" if j < count else f"x{k}" for j in range(10)] for k, count in enumerate(right)
    ]
    lines = (f"0 ||| {' '.join(x)} ||| f= {k} g= {-k * k / 2} ||| 0" for k, x in enumerate(words))
    planted.write_lines("line", lines), planted.write_lines("start", ["0 1", "0 0", "1 1"])
    planted.write_lines("right", [" ".join(f"w{j}" for j in range(10))])
    call("extractor -s WER -r right -n line -F f -S s")
    weights, _ = best_point(call(f"mert -d 2 -F f -S s -i start -o f_0 -n 0 -c {config}").err)
    assert round(weights[0]) == interval


def test_mert_scales_sparse_weights_as_one_more_column(call, example):
    planted.write_lines("start", ["0 0 0 -1", "0 0 0 0", "1 1 1 1"])
    planted.write_lines("merge", ["WT_the 1", "WT_night 1", "WT_unseen 5"])
    line = "mert -d 3 -F ours.f -S ours.s --ifile start,start --sparse-weights merge -o sparse"
    weights, score = best_point(call(line).err)
    assert score == 1 and weights[3] > 0 and not weights[:3].any()


@pytest.mark.parametrize("method", [None, "listnet"])
def test_batch_mira(call, two_runs, dev, method):
    planted.write_lines("sparse", ["WT_unseen 0.5"])
    line = f"kbmira --dense-init dense --sparse-init sparse -r 2000 {BOTH} -o mert.out"
    log = call(line, method).err
    weights = reported_weights(Path("mert.out").read_text())
    assert weights.pop("WT_unseen", None) == (None if method else 0.5)
    assert ("--method listnet" in log) == bool(method)
    assert_good(weights.values(), dev)
    score = dev.bleu(dev.chosen(np.array(list(weights.values())))) / 100
    assert float(re.search(r"Best BLEU = ([\-\d.]+)", log)[1]) == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize(("options", "method"), [("", None), ("-b -r 1", None), ("", "listnet")])
def test_pairwise_ranked(call, two_runs, dev, options, method):
    call(f"pro {options} {BOTH} -o pro.data", method)
    out = call("megam_i686.opt -fvals -maxi 30 -nobias binary pro.data").out
    assert_good(reported_weights(out).values(), dev)


def test_a_failed_pro_leaves_no_old_weights_for_megam(call, two_runs):
    call(f"pro {BOTH} -o pro.data")
    call("pro --ffile absent --scfile absent -o pro.data", fails=True)
    call("megam_i686.opt -fvals -maxi 30 -nobias binary pro.data", fails=True)


def test_nbest_rescore_gets_a_label_with_an_underscore_back_in_its_place(call, dev):
    planted.write_lines("nbest", [line.replace("good=", "comet_qe=") for line in dev.lines()])
    planted.write_lines("init.dense", ["comet_qe= 0", "bad= 0", "noise= 0", "noise= 0"])
    call(f"extractor {SCORER} --scfile s --ffile f -r {dev.files.refs} -n nbest")
    call("kbmira --dense-init init.dense --ffile f --scfile s -o mert.out --iters 300")
    assert_good((float(x.split()[1]) for x in Path("mert.out").read_text().splitlines()), dev)


@pytest.mark.parametrize("kind", ["TER", "WER", "CHRF", "TER,BLEU"])
def test_other_metrics(call, dev, kind):
    call(f"extractor --sctype {kind} -S s -F f -r {dev.files.refs} -n {dev.files.nbest}")
    assert_good(reported_weights(call("kbmira -F f -S s").out).values(), dev)
    assert f"hold {kind}" in call("kbmira --sctype BLEU -F f -S s", fails=True).err


def test_our_data_files_have_no_limit_on_the_length_of_a_line(example, monkeypatch):
    monkeypatch.setattr("listnet_fast.formats.streams.MAX_LINE", 8)
    assert len(table("ours").ids) == 5


def test_duplicate_rules(call):
    planted.write_lines("ref", ["a b"])
    rows = ["a x ||| f= 1", "a x ||| f= 1", "a y ||| f= 1 s_1= 1", "a b ||| f= 1", "a b ||| f= 2"]
    planted.write_lines("nbest", [f"0 ||| {row}" for row in rows])
    call("extractor -r ref -n nbest -F all.f -S all.s -d")
    call("extractor -r ref -n nbest -F few.f -S few.s -E all.f -R all.s")
    assert (len(table("all").ids), len(table("few").ids)) == (5, 3)
    kept = table("all").distinct_in_features()
    assert kept.dense.ravel().tolist() == [1, 1, 2] and kept.stats[:, 2].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("hypothesis", "options", "score"),
    [
        ("Über the cat sat", [], "1.0000"),
        ("Über THE cat sat", ["-c", "case:false"], "1.0000"),
        ("über the cat sat", ["-c", "case:false"], "0.0000"),
        ("Über\tthe cat sat", [], "0.0000"),
        ("Über the |0-1| cat sat", [], "0.0000"),
        ("Über the c@@ at sat", [], "0.0000"),
        ("Über|P the|D cat|N sat|V", ["-f", "0"], "1.0000"),
        ("Über the c@@ at sat", ["-l", "sed 's/@@ //g'"], "1.0000"),
    ],
)
def test_tokens_are_those_of_moses(call, hypothesis, options, score):
    planted.write_lines("ref", ["Über the cat sat"])
    planted.write_lines("nbest", [f"0 ||| {hypothesis} ||| f= 1 ||| 1"])
    assert call(["evaluator", "-R", "ref", "-s", "BLEU", *options, "-n", "nbest"]).lines == [score]


def test_evaluator(call, example):
    assert call(f"evaluator --reference ref {SCORER} --nbest nbest").out == "0.5942\n"
    assert call("evaluator -R ref -C ref -s BLEU -s TER").lines == ["BLEU\t1.0000", "TER\t1.0000"]
    assert call("evaluator -R ref -n nbest -b 200").out.endswith("\t[0.5373,0.6687]\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("kbmira --type hypergraph --reference ref --hgdir h", "support hypergraph"),
        ("kbmira -F ours.f -S ours.s --hgdir h", "support --hgdir"),
        ("kbmira -F ours.f -S ours.s --streaming-out", "support --streaming-out"),
        ("mert -d 3 -F ours.f -S ours.s -P LM0_0", "support -P"),
        ("mert -d 3 -F ours.f -S ours.s --shard-count 2", "support --shard-count"),
        ("mert -d 4 -F ours.f -S ours.s", "has 3 dense features"),
        ("extractor -r ref -n nbest --sctype METEOR", "METEOR is not supported"),
        ("extractor -r ref -n nbest --scconfig regtype:max", "expected one of none, average, min"),
        ("extractor -r ref -n nbest --scconfig case", "expected key:value"),
        ("extractor -r ref -n nbest -s TER,BLEU -c weights:1", "expected 2 numbers"),
        ("extractor -r ref -n nbest -s TER,BLEU -f 0", "a value for each of TER, BLEU"),
        ("extractor -r ref -n nbest -s M2SCORER", 'ref:1: found "the cat'),
        ("extractor -r ref -n nbest -s M2SCORER,BLEU", "cannot be interpolated"),
        ("extractor -r ref -n nbest -F nbest", "also an input"),
        ("kbmira -F ours.s -S ours.f", "expected a whole block"),
        ("megam_i686.opt -fvals -nobias binary nbest", "no real megam"),
    ],
)
def test_refusals_name_the_cause(call, example, line, cause):
    assert cause in call(line, fails=True).err


@pytest.mark.parametrize("name", ["ours.f", "ours.s", "text.f", "text.s"])
def test_a_damaged_data_file_never_crashes_a_tuner(call, example, name):
    whole, rng, stem = Path(name).read_bytes(), np.random.default_rng(0), name[:4]
    argv = ["-F", f"{stem}.f", "-S", f"{stem}.s", "-J", "1"]
    for cut in range(0, len(whole) - 1, 9):
        Path(name).write_bytes(whole[:cut])
        assert moses.run("kbmira", argv) == 1
        changed = bytearray(whole)
        changed[cut] = rng.integers(256)
        Path(name).write_bytes(changed)
        assert moses.run("kbmira", argv) in (0, 1)


def test_the_written_programs_run_from_anywhere(run, example, tmp_path):
    folder = tmp_path / "it's $a bin"
    run("moses-bin", folder)
    run("moses-bin", folder, "--method", "listnet")
    Path("numpy.py").write_text("raise SystemExit(3)")

    def output(*argv, text):
        return subprocess.check_output([folder / argv[0], *argv[1:]], input=text, text=True).split()

    assert {path.name for path in folder.iterdir()} == cli.MOSES_PROGRAMS.keys()
    assert output("sentence-bleu", "ref", text="the cat\n\n") == ["0.135335", "0"]
    nbest = "".join(f"7 ||| {text} ||| f= 1\n" for text in ("the cat sat on a mat", "x y z w v u"))
    scores = output("sentence-bleu-nbest", "ref", text=f"{nbest}9 ||| {EXAMPLE_REFS[1]} ||| f= 1")
    assert scores == ["0.643459", "0.185751", "1"]


def test_moses_own_programs_are_never_overwritten(run, tmp_path):
    (tmp_path / "mert").write_bytes(b"\x7fELF")
    assert "another program" in run("moses-bin", tmp_path, fails=True).err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"\x7fELF"]
