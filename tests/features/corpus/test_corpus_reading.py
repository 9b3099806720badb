"""Corpora as users have them give the clean result, or a message that names the cause."""

import gzip
import lzma
import re
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast.errors import InputError
from listnet_fast.features.corpus import lines, ragged, store
from listnet_fast.features.corpus.ragged import COPIED, RESERVED, UNKNOWN, Pairs
from listnet_fast.pipelines.train_feature import train_feature

from . import made_language

SOURCES, TARGETS = made_language.made_pairs(120)
SOURCES, TARGETS = [f"{x} straße" for x in SOURCES], [f"{x} ré" for x in TARGETS]
SOURCE, TARGET = ("".join(f"{line}\n" for line in side) for side in (SOURCES, TARGETS))
COMMAND = ("train-feature", "--kind", "ibm", "--src", "src", "--tgt", "tgt", "--out", "model")


@pytest.fixture(autouse=True)
def short_reads(monkeypatch):
    monkeypatch.setattr(lines, "_LINES", 50)


@pytest.fixture
def command(run):
    """Trains on files with these bytes."""

    def train(source, target, *options, fails=False):
        Path("src").write_bytes(source)
        Path("tgt").write_bytes(target)
        return run(*COMMAND, *options, fails=fails)

    return train


def rows(side):
    return [row.tolist() for row in np.split(side.values, side.bounds[1:-1])]


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        (lambda text: text.replace("\n", "\r\n").encode(), ()),
        (lambda text: text.encode("utf-8-sig"), ()),
        (lambda text: text.replace("\n", "\n\ufeff", 1).encode(), ()),
        (lambda text: text.rstrip().encode(), ()),
        (lambda text: text.encode() + b"\n \r\n" * len(text), ()),
        (lambda text: text.replace(" ", " \t ").replace("\n", " \n ").encode(), ()),
        (lambda text: text.replace(" ", "\u2028", 1).encode(), ()),
        (lambda text: unicodedata.normalize("NFD", text).encode(), ()),
        (lambda text: gzip.compress(text.encode()), ()),
        (lambda text: lzma.compress(text.encode()), ()),
        (lambda text: text.encode("latin-1"), ("--encoding", "latin-1")),
        (lambda text: text.encode("utf-16"), ("--encoding", "utf-16")),
    ],
)
def test_other_ways_to_save_a_corpus_give_the_same_file(command, saved, options):
    command(SOURCE.encode(), TARGET.encode())
    clean = Path("model").read_bytes()
    command(saved(SOURCE), saved(TARGET), *options)
    assert Path("model").read_bytes() == clean


def test_blank_long_and_repeated_pairs_are_left_out_and_counted(command):
    sources = ["", "s1", "s1 " * 1001, "s1 " * 300_000, *SOURCES, *SOURCES[:3]]
    targets = ["t1", " ", "t1", "t1", *TARGETS, *TARGETS[:3]]
    done = command("\n".join(sources).encode(), "\n".join(targets).encode())
    assert (
        "116 pairs, and 4 held out; left out: 2 with a blank side, "
        "2 with over 1,000 words on a side, 3 repeated\n"
    ) in done.err
    assert re.search(r"IBM model 2: held-out perplexity \d+\.\d\d after \d epochs?\n", done.err)
    assert not done.out


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"{SOURCE}more\n".encode(), "src has 121 lines, but tgt has 120;"),
        (SOURCE.encode() * 3, "src has 360 lines, but tgt has 120;"),
        (SOURCE.encode() + b"\n" * 200 + b"more", "src has 321 lines, but tgt has 120;"),
        ("\n".join(SOURCES[:50]).encode(), "src has 50 lines, but tgt has 120;"),
        (f"\n{SOURCE}".encode(), "src has 121 lines, but tgt has 120;"),
        (b"", "src: the file is empty"),
        (b"\n" * 120, "0 usable pairs (left out: 120 with a blank side); at least 25"),
        (SOURCE.replace("\n", "\r").encode(), "src:1: the lines end in carriage returns"),
        (SOURCE.encode("utf-16-le"), "src:1: the text is not UTF-8"),
        (b"a\n" * 70 + b"\xe9\n" * 50, "src:71: the text is not UTF-8; name its encoding"),
        (gzip.compress(SOURCE.encode())[:-30], "src: the compressed file is truncated"),
        (b"a" * (18 << 20), "src: a line is longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_corpus_leaves_the_output_as_it_was(command, source, cause):
    Path("model").write_text("earlier")
    assert cause in command(source, TARGET.encode(), fails=True).err
    assert Path("model").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["model", "src", "tgt"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--out", "src"), "src is also an input"),
        (("--out", "./tgt"), "./tgt is also an input"),
        (("--out", "model.gz"), "a feature model is not compressed"),
        (("--out", "nowhere/model"), "nowhere/model: No such file"),
        (("--src", "absent"), "absent: No such file"),
        (("--src", "-", "--tgt", "-"), "only one file can come from standard input"),
        (("--hidden", "64"), "--hidden does not apply to --kind ibm"),
        (("--kind", "rbm", "--window", "0"), "--window does not apply to --kind rbm"),
        (("--kind", "lstm"), '--kind is "lstm", expected one of ibm, dwl'),
        (("--epochs", "0"), "--epochs is 0, expected a whole number of at least 1"),
        (("--tokenize", "moses"), 'there is no tokeniser "moses"'),
    ],
)
def test_wrong_options_are_refused(run, options, cause):
    write_lines("src", SOURCES)
    write_lines("tgt", TARGETS)
    given = dict(zip(COMMAND[1::2], COMMAND[2::2], strict=True))
    given.update(zip(options[::2], options[1::2], strict=True))
    words = [word for pair in given.items() for word in pair]
    assert cause in run("train-feature", *words, fails=True).err
    assert (Path("src").read_text("utf-8"), Path("tgt").read_text("utf-8")) == (SOURCE, TARGET)


def test_python_has_the_same_checks_and_overrides(corpus_files, tmp_path):
    src, tgt = corpus_files[0], shutil.copy(corpus_files[1], tmp_path)
    with pytest.raises(lf.InputError, match=r"is also an input; .* overwrite=True"):
        lf.train_feature("ibm", src, tgt, tgt)
    with pytest.warns(lf.InputWarning, match="--hidden does not apply to --kind ibm"):
        lf.train_feature("ibm", src, tgt, tgt, hidden=3, allow_unused=True, overwrite=True)
    assert lf.feature_model(tgt).label == "ibm"


def test_progress_adds_up_and_shows_the_held_out_result(corpus_files, tmp_path):
    left = {}

    def progress(stage, done, total):
        left[stage] = left.get(stage, total) - done

    train_feature("sdwl", *corpus_files, tmp_path / "model", threads=1, progress=progress)
    assert any(stage.startswith("epoch 2: sdwl (perplexity 1.") for stage in left)
    assert {stage for stage in left if left[stage]} == {"reading from line 1"}


def test_python_needs_a_kind_too(corpus_files, tmp_path):
    with pytest.raises(InputError, match="expected one of ibm"):
        train_feature(None, *corpus_files, tmp_path / "model")


@pytest.mark.parametrize(
    ("line", "options", "tokenize", "words"),
    [
        ("Yes , self.x is {} .", {}, "none", 6),
        ("Yes, it is {}.", {}, "13a", 6),
        ("Yes, it is {}.", {"tokenize": "none"}, "none", 4),
        ("我们喜欢这本书{}", {}, "zh", 8),
        ("これはほんですよね{:x}", {}, "char", 11),
        ("un@@ believ@@ able {}", {}, "13a", 2),
        ("▁un believ able ▁{}", {}, "13a", 2),
        ("un@@ believ@@ able {} .", {"subwords": "keep"}, "none", 5),
    ],
)
def test_each_side_is_split_as_suits_it(tmp_path, read, line, options, tokenize, words):
    src = write_lines(tmp_path / "src", SOURCES)
    tgt = write_lines(tmp_path / "tgt", [line.format(16 + k) for k in range(len(SOURCES))])
    corpus = read(src, tgt, **options)
    assert [splitter.tokenize for splitter in corpus.splitters] == ["13a", tokenize]
    assert set(corpus.held_out.target.lengths) == {words}


def test_rare_words_are_unknown_or_copied_and_held_out_ones_do_not_count(tmp_path, read):
    sources = [f"a a b Rome{k} once{k}" for k in range(24)] + ["a new new b"]
    targets = [f"x x y y y Rome{k} only{k} b" for k in range(24)] + ["new x a other"]
    files = write_lines(tmp_path / "src", sources), write_lines(tmp_path / "tgt", targets)
    corpus = read(*files, vocabulary=2)
    first, second = RESERVED, RESERVED + 1
    assert rows(corpus.training[0].source)[0] == [first, first, second, COPIED, UNKNOWN]
    assert rows(corpus.training[0].target)[0] == [
        *[second] * 2,
        *[first] * 3,
        COPIED,
        UNKNOWN,
        COPIED,
    ]
    assert rows(corpus.held_out.target) == [[COPIED, second, COPIED, UNKNOWN]]
    assert corpus.vocabularies.source.counts.tolist() == [24, 24, 24, 48, 24]
    assert len(read(*files).vocabularies.source) == RESERVED + 2


def test_an_epoch_has_every_pair_once_in_parts_of_bounded_size(corpus_files, read, monkeypatch):
    monkeypatch.setattr(ragged, "_BLOCK_CELLS", 1000)
    monkeypatch.setattr(store, "_SHUFFLED_WORDS", 5000)
    training = read(*corpus_files).training
    parts = list(training.shuffled(np.random.default_rng(0)))
    assert max(len(part.source.values) + len(part.target.values) for part in parts) < 6000
    stored, shuffled = (
        list(zip(rows(pairs.source), rows(pairs.target), strict=True))
        for pairs in (Pairs.concatenate(list(training)), Pairs.concatenate(parts))
    )
    assert shuffled != stored
    assert sorted(shuffled) == sorted(stored)
