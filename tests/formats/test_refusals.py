"""Bad input gets one message with its place and cause, and damages nothing."""

import gzip
import os
import resource
import subprocess
import sys
from pathlib import Path

import planted
import pytest
from planted import write_lines

from listnet_fast.formats import streams
from listnet_fast.model.model import Model

LISTS = planted.make(seed=1, lists=80, size=4)
LINES, REFS = LISTS.lines(), LISTS.refs
COUNT = len(LINES)


def content_of(lines):
    return lines if isinstance(lines, bytes) else "".join(f"{x}\n" for x in lines).encode()


def refusal(run, *options, nbest=LINES, ref=REFS, **others):
    for name, lines in {"nbest": nbest, "ref": ref, **others}.items():
        if lines is not None:
            Path(name).write_bytes(content_of(lines))
    Path("out").write_text("precious")
    before = sorted(os.listdir())
    given = ["--nbest", "nbest", *["--ref", "ref"] * (ref is not None), "--out", "out", *options]
    done = run("train", *given, fails=True)
    assert (Path("out").read_text(), sorted(os.listdir()), done.out) == ("precious", before, "")
    assert done.err.count("\n") == 1
    return done.err


BAD_LINES = {
    "1 ||| a ||| good= abc bad= 1 noise= 1 2 ||| 0": 'good is "abc", expected a number',
    "1 ||| a ||| good= 1 bad= nan noise= 1 2 ||| 0": 'bad is "nan"',
    "1 ||| a ||| good= 1,5 bad= 1 noise= 1 2 ||| 0": 'good is "1,5"',
    "1 ||| a ||| good= 1 bad= 1 noise= 1 2 ||| NaN": 'the total is "NaN"',
    "1 ||| a ||| good= 1 bad= 1 noise= 1 ||| 0": "noise has 1 value, expected 2",
    "1 ||| a ||| good= 1 bad= 1 noise= 1 2 3 ||| 0": "noise has 3 values, expected 2",
    "1 ||| a ||| good= 1 noise= 1 2 ||| 0": "bad is missing",
    "1 ||| a ||| good= 1 bad= 1 noise= 1 2 more= 3 ||| 0": "more is extra",
    "1 ||| a": "the line has fewer fields",
    "Translating: a": 'found "Translating: a", expected "id ||| text',
    "-1 ||| a ||| good= 1 bad= 1 noise= 1 2 ||| 0": 'the id is "-1"',
    "80 ||| a ||| good= 1 bad= 1 noise= 1 2 ||| 0": "id 80 has no reference",
    f"{10**17} ||| a ||| good= 1 bad= 1 noise= 1 2 ||| 0": f"id {10**17} has no reference",
}


@pytest.mark.parametrize("line", BAD_LINES)
def test_a_bad_line_is_named(run, line):
    for place in (0, 7, COUNT):
        lines = ["", *LINES[:place], line, *LINES[place:]]
        assert f"nbest:{place + 2}: {BAD_LINES[line]}" in refusal(run, nbest=lines)


JSON = '{"id": 0, "text": "a", "features": {"lm_1": 1}, "target": 1, "references": "r"}'
BAD_FILES = [
    (["0 ||| a ||| F0= tensor(-1) ||| -1"] * 3, ':1: F0 is "tensor(-1)"'),
    (["0 ||| a ||| -1 nan ||| -1"] * 3, ':1: a feature is "nan"'),
    (["0 ||| a ||| lm= -1,5 ||| -1,5"] * 3, ':1: the total is "-1,5"'),
    (["0 ||| 3 ||| a b ||| AAEC ||| -1"] * 3, ":1: the total is"),
    (["a b", "c d"], "give --per-source N"),
    (["a b\t-1", "c d\t-2"], "give --per-source N"),
    (["0 ||| ", "-0.5 ||| a", "-0.7 ||| b"], "give --per-source N"),
    (["a b ||| 0-0 1-1", "c d ||| 0-0 1-1"], "give --per-source N"),
    ("\r".join(LINES).encode(), ":1: the lines end in carriage returns"),
    (b"", "nbest: the file is empty"),
    (b"\n \n", "nbest: the file is empty"),
    (
        b"0 ||| a ||| x= 1\n0 ||| \xe9 ||| x= 2\n",
        ":2: the text is not UTF-8; name its encoding with --encoding",
    ),
    (b"0 ||| a ||| \xe9= 1\n", ":1: the text is not UTF-8"),
    (["D-0\t-1\ta", "D-0\tnan\tb"], ':2: the total is "nan"'),
    (["H-0\t-1\ta", "P-0\t-1 x"], ':2: a feature is "x"'),
    (['{"sentence_id": 1, "translation": "", "translations": ["a"], "scores": []}'], ":1: found"),
    (["1 qid:1 1:2", "x qid:1 1:2"], ':2: the target is "x"'),
    (["1 qid:1 1:2", "0 qid:1 1:NULL"], ':2: 1 is "NULL"'),
    (["1 1:2 2:3", "0 1:2"], 'have no "qid:"; add it, put the size of each list into nbest.query'),
    (["[", JSON, "]"], "--field id=id --field text=text"),
    ([JSON, JSON[:-9]], ':2: "{"id": 0'),
    ([JSON, JSON + JSON], "is not whole, valid JSON"),
    ([JSON, JSON.replace('"id"', '"key"')], ":2: found"),
    ([JSON, JSON.replace('"a"', "null")], ':2: found "null", expected a JSON string'),
    ([JSON, JSON.replace('"a"', '"\\ud800"')], "expected a JSON string"),
    ([JSON, JSON.replace("1}", "nil}")], ':2: lm_1 is "nil"'),
    ([JSON, JSON.replace("{", '{"note": tru, ', 1)], "not whole, valid JSON"),
    ([JSON, JSON.replace("{", '{"note": [1, {"a": 01}], ', 1)], "not whole, valid JSON"),
    ([JSON, JSON.replace("{", '{"no\\te\\x": 1, ', 1)], "not whole, valid JSON"),
    ([JSON, JSON.replace("{", '{"te\\u0078t": "b", ', 1)], "has a key twice"),
    ([JSON, JSON.replace("1}", '"1"}')], "expected a number"),
    ([JSON, JSON.replace('"lm_1": 1', "")], ":2: lm_1 is missing"),
    ([JSON, JSON.replace("1}", '1, "lm_2": 1}')], ":2: lm_2 is extra"),
    ([JSON, JSON.replace('"target": 1, ', "")], ":2: the target is missing"),
    (
        [JSON, JSON.replace('"r"', '"s"')],
        ':2: an earlier line with this id has another "references"',
    ),
    ([JSON, JSON.replace("0", "1").replace('"r"', "[]")], ':2: the list has no "references"'),
]


@pytest.mark.parametrize("lines, cause", BAD_FILES, ids=range(len(BAD_FILES)))
def test_a_bad_file_is_named(run, lines, cause):
    own_targets = b"qid" in content_of(lines) or b'"target"' in content_of(lines)
    assert cause in refusal(run, nbest=lines, ref=None if own_targets else REFS)


def test_files_of_the_wrong_length(run):
    assert "ref has 79 lines" in refusal(run, ref=REFS[:-1])
    assert "ref: the file is empty" in refusal(run, ref=b"")
    assert "two has 79 lines, but ref has 80" in refusal(run, "--ref", "two", two=REFS[:-1])
    assert "has no source: src has 3 lines" in refusal(run, "--src", "src", src=REFS[:3])
    assert "(line 2 is blank)" in refusal(run, "--feature", "x=a", a=[1, "", *range(COUNT - 2)])
    for count in (0, COUNT - 1, COUNT + 1):
        cause = f"column: {count} numbers for {COUNT} hypotheses"
        assert cause in refusal(run, "--feature", "x=column", column=range(count))
        assert cause in refusal(run, "--targets", "column", ref=None)


def test_n_lines_that_do_not_fit(run):
    texts = [text for ref in REFS for text in (ref, "a")]
    assert "160 hypotheses do not divide into lists of 3" in refusal(
        run, "--per-source", 3, nbest=texts
    )
    assert "ref has 80 lines, but nbest has 40 lists" in refusal(
        run, "--per-source", 4, nbest=texts
    )
    assert "nbest has 160 lists" in refusal(run, "--per-source", 1, nbest=texts)
    assert "--per-source is 0" in refusal(run, "--per-source", 0, nbest=texts)
    assert "leave out --per-source" in refusal(run, "--per-source", 2)
    pooled = ["--per-source", 2, "--nbest", "two"]
    assert "which is pooled with it, has 79" in refusal(run, *pooled, nbest=texts, two=texts[2:])
    for line in ("-0.5\ta b", "7\ta b\t-0.5", "a b\t-1\t-0.5", "a b,-0.55"):
        assert "a column of numbers" in refusal(run, "--per-source", 2, nbest=[line] * 160)
    assert 'total is "−0.5"' in refusal(run, "--per-source", 2, nbest=["a b\t−0.5"] * 160)
    scored = ["a\t-1", "b\t-2", "broken", "line\t-3"]
    assert 'nbest:3: found "broken"' in refusal(
        run, "--per-source", 2, nbest=scored, ref=["a", "b"]
    )


@pytest.mark.parametrize("line", ["abc", "nan", "1 2", "1,5"])
def test_a_bad_line_in_a_column(run, line, monkeypatch):
    monkeypatch.setattr(streams, "_CHUNK", 16)
    column = [*range(99), line, *range(COUNT - 100)]
    assert f'column:100: the line is "{line}"' in refusal(
        run, "--feature", "x=column", column=column
    )


def test_pooled_files_of_different_formats(run):
    assert "two: its format differs" in refusal(run, "--nbest", "two", two=[JSON])
    assert "its fields differ" in refusal(run, "--nbest", "two", two=["0 ||| a ||| -1 ||| a=1"])


def test_string_ids_need_keyed_references(run):
    lines = [f"u{line}" for line in LINES]
    assert 'need lines "id text"' in refusal(run, nbest=lines)
    keyed = [f"u{i} {ref}" for i, ref in enumerate(REFS)]
    assert "ref has no reference for this id" in refusal(run, nbest=lines, ref=keyed[1:])
    assert 'ref:81: the id "u0" stands twice' in refusal(run, nbest=lines, ref=keyed + keyed[:1])


@pytest.mark.parametrize(
    "refs, cause",
    [
        (["title", *REFS], "1 line later"),
        (["a", "b", *REFS], "2 lines later"),
        ([*REFS[1:], "a"], "1 line earlier"),
        ([*REFS[:45], "stray", *REFS[45:]], "from about list 46 to 80"),
    ],
)
def test_shifted_references(run, refs, cause):
    message = refusal(run, ref=refs)
    assert cause in message and "--trust-refs" in message
    run("train", "--nbest", "nbest", "--ref", "ref", "--out", "model.json", "--trust-refs")


def test_single_sentences_prove_no_shift(run):
    write_lines("ref", [REFS[1], REFS[2], REFS[0], *REFS[3:]])
    assert run("score", "--nbest", write_lines("nbest", LINES), "--ref", "ref").lines


def test_lists_in_which_nothing_varies(run):
    same_text = [f"{i} ||| a b ||| x= {k}" for i in range(80) for k in range(3)]
    same_values = [
        f"{i} ||| {text} ||| x= 1" for i, ref in enumerate(REFS) for text in (ref, ref[::-1])
    ]
    for lines in (same_text, same_values, LINES[:1]):
        options = "--tokenize", "none", "--decoder-only"  # or the order would be a feature
        assert "nothing to learn" in refusal(run, *options, nbest=lines)


def test_references_that_are_not_utf8(run):
    assert "ref:2: the text is not UTF-8" in refusal(run, ref=b"a\n\xe9\n")
    assert "ref:1: the text is not UTF-8" in refusal(run, ref="\n".join(REFS).encode("utf-16-le"))
    assert "no known text encoding" in refusal(run, "--encoding", "hex")


def test_rescore_needs_the_models_features(run):
    Model({"good": 1.0, "noise": [1.0, 2.0], "@total": 1.0}, ("good", "noise")).save("model.json")
    for line, cause in {
        "0 ||| a ||| noise= 1 2 ||| 0": "good is missing",
        "0 ||| a ||| good= 1 noise= 1 2 3 ||| 0": "noise has 3 values, expected 2",
        "0 ||| a ||| good= 1 noise= 1 2": "the line has no total",
    }.items():
        given = ["--model", "model.json", "--nbest", write_lines("nbest", [line])]
        assert f"nbest:1: {cause}" in run("rescore", *given, fails=True).err


def capped(tmp_path, *argv):
    """A command in its own process, with 1 GB of address space."""
    if "asan" in os.environ.get("LD_PRELOAD", "") or sys.platform != "linux":
        pytest.skip("the address space cannot be capped here")
    Model({"x": 1.0}).save(tmp_path / "model.json")
    return subprocess.run(
        [sys.executable, "-m", "listnet_fast", *argv, "--threads", "2"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
        capture_output=True,
        text=True,
        check=False,
    )


GOOD = b"0 ||| a ||| x= 1\n"
PAST_LIMITS = {
    "line": lambda: GOOD + b"0 ||| a ||| x= 1" + b" " * (16 << 20) + b"\n",
    "endless line": lambda: gzip.compress(b"a" * (1 << 20)) * 2000,
    "words": lambda: GOOD + b"0 ||| " + b"a " * 100_001 + b"||| x= 1\n",
    "text": lambda: GOOD + b"0 ||| " + b"a" * (1 << 20) + b"a ||| x= 1\n",
    "list": lambda: GOOD * 1_000_001,
    "group": lambda: b"0 ||| a ||| x=" + b" 1" * 10_001 + b"\n",
    "labels": lambda: b"0 ||| a |||" + b"".join(b" x%d= 1" % k for k in range(500_000)) + b"\n",
    "gap": lambda: GOOD + b"999999999999999999 ||| a ||| x= 1\n",
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_input_past_a_limit(tmp_path, name):
    (tmp_path / "nbest").write_bytes(PAST_LIMITS[name]())
    done = capped(tmp_path, "rescore", "--model", "model.json", "--nbest", "nbest")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("listnet-fast: error: nbest:") and "the limit of" in done.stderr


def test_a_reference_past_the_limit(run):
    assert "ref:2: the text is past the limit" in refusal(run, ref=["a", "a " * 100_001])


def test_large_input_within_the_limits(tmp_path):
    lines = [f"0 ||| a {k} ||| x= {k % 77_777}" for k in range(100_000)]
    lines += [f"1 ||| {'b ' * size}||| x= {size}" for size in (10_000, 100_000)]
    write_lines(tmp_path / "nbest", lines)
    write_lines(tmp_path / "ref", ["a 77776", "b " * 100_000])
    done = capped(tmp_path, "train", "--nbest", "nbest", "--ref", "ref", "--out", "trained.json")
    assert not done.returncode, done.stderr
    done = capped(tmp_path, "rescore", "--model", "model.json", "--nbest", "nbest")
    assert done.stdout.split("\n") == ["a 77776", " ".join("b" * 100_000), ""]
