"""Real files, against plain splitting and sacreBLEU."""

import gzip
import re

import pytest
from sacrebleu import BLEU
from samples import read

import listnet_fast as lf
from listnet_fast.formats.input import Input
from listnet_fast.lists.container import summed


def real_lines(path):
    encoding = "latin-1" if "portage" in str(path) else "utf-8"
    return gzip.decompress(path.read_bytes()).decode(encoding).removesuffix("\n").split("\n")


def first_texts(path):
    """By id, found with nothing but `split`."""
    texts = {}
    for line in real_lines(path):
        key, _, rest = line.partition("|||")
        if rest and int(key) not in texts:
            text = rest.partition("|||")[0]
            texts[int(key)] = " ".join(re.sub(r"\|\d+-\d+\|", "", text).split())
    return texts


def test_every_real_dialect_is_read(real_data):
    paths = sorted(real_data.glob("dialects/*/*.nbest.gz"))
    assert paths
    for path in paths:
        lines = [line.split("|||") for line in real_lines(path) if line.strip()]
        lines.sort(key=lambda fields: int(fields[0]))
        for (key, text, values, total), fields in zip(read(path), lines, strict=True):
            words = [word for word in fields[1].split() if not re.fullmatch(r"\|\d+-\d+\|", word)]
            assert (key, text) == (int(fields[0]), " ".join(words)), path
            field = fields[2 if len(fields) == 3 else -2]
            numbers = re.findall(r"(?<![^\s=])-?[\d.]+(?:[eE][-+]?\d+)?(?!\S)", field)
            expected = sorted(filter(None, map(float, numbers)))
            assert sorted(values.values()) == pytest.approx(expected), path
            assert len(fields) == 3 or total == pytest.approx(float(fields[-1])), path
    path = real_data / "dialects/fairseq/generate-test.txt.gz"
    lines = [line[2:].split("\t") for line in real_lines(path) if line.startswith("D-")]
    expected = sorted((int(key), text) for key, _, text in lines)
    assert [row[:2] for row in read(path)] == expected


def test_real_lists_give_sacrebleus_first_best(real_data):
    measured = 0
    for path in sorted(real_data.rglob("*nbest.gz")):
        stem = re.sub(r"(run\d+\.)?nbest\.gz", "", path.name)
        if not (refs := sorted(path.parent.glob(f"{stem}ref*.gz"))):
            continue
        texts, references = first_texts(path), list(map(real_lines, refs))
        hyps = list(texts.values())
        if not any("@@ " in line for line in references[0]):
            hyps = [re.sub(r"(?<=\S)@@( |$)", "", text) for text in hyps]
        own = [[lines[key] for key in texts] for lines in references]
        expected = BLEU(tokenize="none", force=True).corpus_score(hyps, own).score
        files = Input(path, refs, encoding="latin-1" if "portage" in str(path) else "utf-8")
        lists = lf.read(files, tokenize="none")
        assert lists.metric.corpus(summed(lists.first_stats())) == pytest.approx(expected), path
        measured += 1
    assert measured
