"""Untidy input gives the result of the clean file, or is handled and counted."""

import json
import os
import random
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import planted
import pytest
from planted import write_lines
from sacrebleu import BLEU
from xopen import xopen

from listnet_fast.model.model import Model

LISTS = planted.make(seed=1, lists=40)
LINES, REFS = LISTS.lines(), LISTS.refs
RESCORE = ["rescore", "--model", "model.json", "--nbest"]


def ended(lines):
    return "".join(f"{line}\n" for line in lines)


def train(run, nbest=LINES, refs=REFS, *options):
    for name, content in (("nbest", nbest), ("ref", refs)):
        Path(name).write_bytes((content if isinstance(content, str) else ended(content)).encode())
    return run("train", "--nbest", "nbest", "--ref", "ref", "--out", "model.json", *options)


def result(run, nbest=LINES, refs=REFS, *options):
    """The weights and the chosen texts."""
    train(run, nbest, refs)
    return Model.load("model.json").weights, run(*RESCORE, "nbest", *options).lines


@pytest.fixture
def clean(run, _known={}):  # noqa: B006
    if not _known:
        _known["result"] = result(run)
    return _known["result"]


def with_field(place, change, lines=LINES):
    rows = [line.split(" ||| ") for line in lines]
    return [" ||| ".join([*row[:place], change(row[place]), *row[place + 1 :]]) for row in rows]


def with_feature(name, change):
    return [
        re.sub(rf"(?<={name}= )\S+", lambda x: repr(change(float(x[0]))), line) for line in LINES
    ]


def interleaved(lines):
    """The lists shuffled into each other, each in its own order."""
    lists = {}
    for line in lines:
        lists.setdefault(line.split()[0], []).append(line)
    turns = random.Random(0).sample([line.split()[0] for line in lines], len(lines))
    return [lists[key].pop(0) for key in turns]


def in_pieces(text, kind):
    if kind == "bpe":
        return re.sub(r"w(?=\d\d)", "w@@ ", text) + "@@"
    return " ".join(f"▁{word[0]} {word[1:]}".strip() for word in text.split()) + " ▁"


SAME = {
    "crlf": (ended(LINES).replace("\n", "\r\n"), ended(REFS).replace("\n", "\r\n")),
    "byte-order marks": ("\ufeff" + ended(LINES), "\ufeff" + ended(REFS)),
    "joined files with marks": (["\ufeff" + x for x in LINES], ["\ufeff" + x for x in REFS]),
    "no final newline": ("\n".join(LINES), "\n".join(REFS)),
    "blank lines": ("\n \n" + "\n\n".join(LINES) + "\n\n", ended(REFS) + "\n"),
    "extra spaces": ([f" {x.replace(' ', '  ')} " for x in LINES], [f" {x} " for x in REFS]),
    "no spaces": ([x.replace(" ||| ", "|||") for x in LINES], REFS),
    "tabs": ([x.replace(" ||| ", "\t|||\t").replace("= ", "=\t") for x in LINES], REFS),
    "lists backwards": (sorted(LINES, key=lambda x: -int(x.split()[0])), REFS),
    "lists interleaved": (interleaved(LINES), REFS),
    "more references": (LINES, [*REFS, "a b", "c d"]),
    "features in another order": (
        LINES[:1]
        + [re.sub(r"(good= \S+) (bad= \S+)", r"\2 \1", x) for x in LINES[1:2]]
        + LINES[2:-1]
        + [re.sub(r"(good= \S+) (.*) \|\|\|", r"\2 \1 |||", LINES[-1])],
        REFS,
    ),
    "further fields": ([x + " ||| 0-0 1-1" * (k % 3) for k, x in enumerate(LINES)], REFS),
    "segment markers": (with_field(1, lambda x: re.sub("( |$)", r" |0-12|\1", x)), REFS),
    "bpe": (with_field(1, lambda x: in_pieces(x, "bpe")), REFS),
    "sentencepiece": (with_field(1, lambda x: in_pieces(x, "sentencepiece")), REFS),
    "repeats": ([y for k, x in enumerate(LINES) for y in [x] * (1 + k % 3)], REFS),
    "repeats spelled otherwise": (
        [y for x in LINES for y in (x, x.replace(" bad", "0 bad"))],
        REFS,
    ),
    **{
        f"keyed references, {mark!r}": (
            with_field(0, lambda x: f"utt-{x}"),
            [f"utt-{i}{mark}{REFS[i]}" for i in reversed(range(len(REFS)))],
        )
        for mark in (" ", "\t", " ||| ")
    },
    "references keyed by number": (LINES, [f"{i:03}\t{x}" for i, x in enumerate(REFS)][::-1]),
}


def test_the_clean_file_is_learnt(clean):
    assert LISTS.bleu(clean[1]) > LISTS.bleu(LISTS.first()) + 10


@pytest.mark.parametrize("name", SAME)
def test_same_result_as_the_clean_file(run, clean, name):
    assert result(run, *SAME[name]) == clean


@pytest.mark.parametrize("blank", ["", "\n"])
def test_ids_from_one(run, clean, blank):
    lines = with_field(0, lambda x: str(int(x) + 1))
    assert result(run, lines, ended(REFS) + blank, "--first-id", 1) == clean
    assert run(*RESCORE, "nbest", "--src", "ref").lines == clean[1] + [""] * len(blank)
    assert run(*RESCORE, "nbest").lines == clean[1]  # as in training
    assert run(*RESCORE, "nbest", "--first-id", 0).lines == ["", *clean[1]]
    Model(clean[0]).save("model.json")
    assert "--first-id" in run(*RESCORE, "nbest", fails=True).err


def test_a_format_that_starts_at_one_may_have_more_references(run):
    objects = [
        {"sentence_id": i + 1, "translations": texts, "translation": "", "scores": [1] * len(texts)}
        for i, texts in enumerate(LISTS.texts[:3])
    ]
    given = ["--ref", write_lines("ref", REFS)]
    moses = run("score", "--nbest", write_lines("moses", LINES), *given).lines
    found = run("score", "--nbest", write_lines("sockeye", map(json.dumps, objects)), *given).lines
    assert found == moses[: sum(map(len, LISTS.texts[:3]))]


@pytest.mark.parametrize("kind", ["gz", "xz", "bz2", "zst"])
def test_every_input_may_be_compressed(run, kind):
    contents = {"nbest": LINES, "ref": REFS, "src": REFS, "column": range(len(LINES))}
    given = ["--nbest", "nbest", "--src", "src", "--feature", "place=column"]

    def outputs():
        run("train", *given, "--ref", "ref", "--out", "model.json")
        return run("rescore", "--model", "model.json", *given, "--reorder").out

    for name, lines in contents.items():
        write_lines(name, lines)
    plain = outputs()
    for name, lines in contents.items():  # in two members, under a name that does not tell
        with open(name, "wb") as file:
            for part in (ended(lines)[:99], ended(lines)[99:]):
                with xopen(f"part.{kind}", "wb", threads=0) as packed:
                    packed.write(part.encode())
                file.write(Path(f"part.{kind}").read_bytes())
    assert outputs() == plain
    Path("nbest").write_bytes(Path("nbest").read_bytes()[:-20])
    assert "nbest: the compressed file is truncated" in run(*RESCORE, "nbest", fails=True).err


def test_pipes(run, clean):
    for name, lines in (("a", LINES), ("b", REFS)):
        os.mkfifo(name)
        threading.Thread(target=write_lines, args=(name, lines), daemon=True).start()
    run("train", "--nbest", "a", "--ref", "b", "--out", "model.json")
    command = [sys.executable, "-m", "listnet_fast", *RESCORE, "-"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    chosen = subprocess.check_output(command, input=ended(LINES), text=True, env=env).splitlines()
    assert (Model.load("model.json").weights, chosen) == clean


def test_pooled_files_are_one_file_without_totals(run):
    expected = result(run, [line.rpartition(" |||")[0] for line in LINES])
    assert "@total" not in expected[0]
    seen, first, second = {}, [], []
    for line in LINES:
        seen[line.split()[0]] = seen.get(line.split()[0], 0) + 1
        (first if seen[line.split()[0]] <= 3 else second).append(line)
    pooled = [write_lines("a", first), write_lines("b", second)]
    summary = run("train", "--nbest", *pooled, "--ref", "ref", "--out", "model.json").err
    assert "total is no feature: runs are pooled" in summary
    assert (Model.load("model.json").weights, run(*RESCORE, *pooled).lines) == expected


def test_the_total_is_no_feature_if_repeats_disagree_or_lines_lack_it(run):
    for lines, why in (
        ([*LINES, LINES[-1].rpartition(" ")[0] + " -50"], "repeats disagree"),
        ([*LINES[:-1], LINES[-1].rpartition(" |||")[0]], "some lines lack it"),
    ):
        assert why in train(run, lines).err
        assert "@total" not in Model.load("model.json").weights


def test_a_total_that_is_a_cost_shows_in_the_order(run, clean):
    costs = with_field(3, lambda x: repr(-float(x)))
    assert "total is a cost" in train(run, costs).err
    assert run(*RESCORE, "nbest").lines == clean[1]
    nematus = [re.sub(r"good=.*\|\|\| ", "", line) for line in costs]
    assert "total is a cost" in train(run, nematus).err


@pytest.mark.parametrize("style", ["{}={}", "{}: {}", "sparse_{}= {}"])
def test_an_absent_feature_is_zero_where_zeros_are_omitted(run, style):
    def lines(omit):
        def field(x):
            good, bad = x.split()[1:4:2]
            pairs = {"good": good, "bad": bad, "rare": int(good.endswith("7"))}
            return " ".join(style.format(*pair) for pair in pairs.items() if pair[1] or not omit)

        return with_field(2, field)

    (weights, chosen), expected = result(run, lines(True)), result(run, lines(False))
    assert weights == pytest.approx(expected[0], rel=1e-3) and chosen == expected[1]


def test_a_dense_feature_may_have_an_underscore(run, clean):
    weights, chosen = result(run, [line.replace("good=", "comet_qe=") for line in LINES])
    assert (list(weights.values()), chosen) == (list(clean[0].values()), clean[1])
    assert "comet_qe is missing" in run(*RESCORE, write_lines("other", LINES), fails=True).err


@pytest.mark.parametrize("change", [lambda x: 1000 * x, lambda x: x + 1e6, lambda x: -x])
def test_the_scale_of_a_feature_does_not_matter(run, clean, change):
    assert result(run, with_feature("good", change))[1] == clean[1]


@pytest.mark.parametrize(
    "odd", ["|", "|||", "a|||b ||| c= 1", "||| 3", "||||", "\r", "\u2028", "\x85"]
)
def test_odd_characters_inside_a_text_stay(run, odd):
    def lines(inside):
        return with_field(1, lambda x: x.replace(" ", f" {inside} ", 1) if len(x) % 2 else x)

    spaces = " ".join("Q" * len(odd.split()))
    refs = [ref.replace(" ", "\r\u2028\x85", 1) for ref in REFS]
    train(run, lines(spaces), REFS, "--tokenize", "none")
    expected = Model.load("model.json").weights
    train(run, lines(odd), refs, "--tokenize", "none")
    assert Model.load("model.json").weights == expected
    run(*RESCORE, "nbest", "--out", "out")
    chosen = Path("out").read_bytes().decode().split("\n")[:-1]
    texts = {line.split(" ||| ", 1)[1].rsplit(" ||| ", 2)[0] for line in lines(odd)}
    assert len(chosen) == len(REFS) and set(chosen) <= texts and any(odd in x for x in chosen)


def test_markers_that_the_references_have_are_kept(run):
    def pieces(text):
        return in_pieces(text, "bpe")

    _, chosen = result(run, with_field(1, pieces), list(map(pieces, REFS)))
    assert all(text.endswith("@@") for text in chosen)


def test_a_list_of_one(run):
    assert (
        result(run, [*LINES, "40 ||| alone ||| good= 1 bad= 2 noise= 3 4 ||| 0"], [*REFS, "a"])[1][
            -1
        ]
        == "alone"
    )


def test_what_is_odd_is_counted(run):
    lines = [*LINES, LINES[-1], "39 |||  ||| good= 99 bad= 0 noise= 0 0 ||| -9"]
    summary = train(run, lines, ["", *REFS[1:], "spare", "spare"]).err
    notes = ["1 repeat,", "1 empty hypothesis", "1 empty reference", "2 references without a list"]
    assert all(note in summary for note in notes)
    scores = np.array(run("score", "--nbest", "nbest", "--ref", "ref").lines, float)
    assert len(scores) == len(lines) and scores[-1] == scores[0] == 0 < scores[-2]
    Model({"good": 1.0}).save("model.json")
    assert run(*RESCORE, "nbest").lines[-1] == ""


def test_spare_keyed_references_are_counted(run):
    lines, refs = SAME["keyed references, ' '"]
    assert "2 references without a list" in train(run, lines, ["x a", *refs, "y b"]).err


def test_copies_from_pooled_runs_are_no_votes(run):
    def weights(lines, *more):
        train(run, lines, REFS, "--add", "consensus-bleu,pairwise-chrf", "--decoder-only", *more)
        return Model.load("model.json").weights

    pooled = weights(LINES, "--nbest", write_lines("again", LINES[::3]))
    assert pooled == weights(LINES) != weights(SAME["repeats"][0])


def test_a_missing_id_gets_an_empty_line(run, clean):
    train(run)
    lines = [line for line in LINES if line.split()[0] not in ("5", "6")]
    expected = [*clean[1][:5], "", "", *clean[1][7:]]
    assert run(*RESCORE, write_lines("gaps", lines)).lines == expected
    assert (
        run(*RESCORE, "gaps", "--src", write_lines("src", REFS * 2)).lines == expected + [""] * 40
    )


@pytest.mark.parametrize("value", ["-inf", "inf", "-1e9"])
def test_infinite_values_and_fillers_are_left_out(run, clean, value):
    bad, total = (0, value) if value == "-1e9" else (value, -2)
    extra = [
        f"{i} ||| {REFS[i]} ||| good= 99 bad= {bad} noise= 0 0 ||| {total}" for i in range(0, 40, 3)
    ]
    assert "14 hypotheses left out: a missing or infinite value" in train(run, LINES + extra).err
    found, expected = (
        np.hstack([*x.values()]) for x in (Model.load("model.json").weights, clean[0])
    )
    assert found == pytest.approx(expected, rel=1e-3)
    assert run(*RESCORE, "nbest").lines == clean[1]
    assert run(*RESCORE, write_lines("alone", extra[:1])).lines == REFS[:1]


def test_a_constant_feature_keeps_its_starting_weight(run, clean):
    lines = with_field(2, lambda x: x + " same= 7")
    assert "left at the starting weight: same" in train(run, lines).err
    assert Model.load("model.json").weights["same"] == 0
    assert run(*RESCORE, "nbest").lines == clean[1]
    train(run, lines, REFS, "--init", write_lines("start", ["same= 0.25", "good= 1"]))
    assert Model.load("model.json").weights["same"] == 0.25


def test_ties_go_to_the_earliest(run):
    Model({"x": 1.0}).save("model.json")
    lines = [f"0 ||| {text} ||| x= {x}" for text, x in zip("dcba", (1, 2, 2, 2), strict=True)]
    assert run(*RESCORE, write_lines("ties", lines)).lines == ["c"]
    assert run(*RESCORE, "ties", "--reorder").out.split()[2::8] == ["c", "b", "a", "d"]


@pytest.mark.parametrize("first, name", [(0x4E00, "zh"), (0x3041, "char"), (0x0E01, "char")])
def test_an_unspaced_script_gets_a_tokenizer_that_suits_it(run, first, name):
    def unspaced(text):
        return "".join(chr(first + int(word[1:] or 0) % 45) for word in text.split())

    lines, refs = with_field(1, unspaced), list(map(unspaced, REFS))
    summary = train(run, lines, refs).err
    expected = BLEU(tokenize=name).corpus_score(list(map(unspaced, LISTS.first())), [refs]).score
    assert f"tok:{name}" in summary and re.search(rf"first-best +{expected:.2f}", summary)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding(run, clean, encoding):
    for name, lines in (("nbest", LINES), ("ref", REFS)):
        Path(name).write_bytes(ended(lines).replace("w1", "é1").encode(encoding))
    given = ["train", "--nbest", "nbest", "--ref", "ref", "--out", "model.json"]
    assert "--encoding" in run(*given, fails=True).err
    run(*given, "--encoding", encoding)
    chosen = run(*RESCORE, "nbest", "--encoding", encoding).lines
    assert chosen == [text.replace("w1", "é1") for text in clean[1]]


def test_unseen_sparse_features_count_as_zero(run, clean):
    train(run)
    lines = with_field(2, lambda x: f"{x} new_{len(x)}= 50")
    assert run(*RESCORE, write_lines("more", lines)).lines == clean[1]


@pytest.mark.parametrize("form", ["{}\r\n", "\ufeff {:e} \n", "{} ||| 0-0 1-1\n", "\n{}\n"])
def test_an_untidy_column(run, form):
    Model({"x": 1.0}).save("model.json")
    Path("column").write_bytes(("".join(map(form.format, (-1.5, 2, 0))) + "\n \n").encode())
    given = [
        write_lines("nbest", [*"abc", "", " "]),
        "--per-source",
        3,
        "--feature",
        "x=column",
        "--reorder",
    ]
    assert run(*RESCORE, *given).lines == ["b", "c", "a"]


def test_columns_follow_their_lines_when_lists_are_interleaved(run):
    def weights(lines):
        write_lines("good", (line.split("good= ")[1].split()[0] for line in lines))
        train(
            run, [re.sub(r"good= \S+ ", "", line) for line in lines], REFS, "--feature", "good=good"
        )
        return Model.load("model.json").weights

    assert weights(interleaved(LINES)) == weights(LINES)
