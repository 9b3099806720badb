"""The commands and examples of the pages on formats work as printed."""

import json
import re
import shlex
from pathlib import Path

import planted
import pytest
from planted import write_lines
from samples import read

DOCS = Path(__file__).parents[2] / "docs"
SECTIONS = dict(
    part.split("\n", 1) for part in (DOCS / "coming-from.md").read_text("utf-8").split("\n## ")[1:]
)
SIZE = 5


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def write_outputs(lists, stem, split):
    """The same hypotheses as each toolkit gives them."""
    rows = [
        (i, text, x[0] - 2 * x[1])
        for i, (texts, features) in enumerate(zip(lists.texts, lists.features, strict=True))
        for text, x in zip(texts[:SIZE], features.tolist(), strict=False)
    ]
    write_lines(f"{stem}.ref", lists.refs)
    write_lines(f"{stem}.nbest", (f"{i} ||| {text} ||| LM0= {x} ||| 0" for i, text, x in rows))
    pieces = [(i, text.replace("w", "w@@ "), x) for i, text, x in rows]
    write_lines(f"{stem}.marian", (f"{i} ||| {t} ||| 0-0 ||| F0= -1 ||| -1" for i, t, _ in pieces))
    write_lines(f"{stem}.lm", (x for _, _, x in rows))
    batches = sorted(pieces, key=lambda row: row[0] % 7)
    lines = (f"H-{i}\t-1\t{text}\nD-{i}\t-1\t{text}\nP-{i}\t{x} 0" for i, text, x in batches)
    write_lines(f"generate-{split}.txt", ["2024-01-01 | INFO | fairseq_cli.generate", *lines])
    (code,) = blocks(SECTIONS["Hugging Face"], "python")
    _, texts, scores = zip(*rows, strict=True)
    exec(code, {"path": f"{stem}.jsonl", "texts": texts, "scores": scores, "n": SIZE})


@pytest.mark.parametrize("toolkit", ["Moses", "Marian", "fairseq", "Hugging Face"])
def test_coming_from(run, toolkit):
    heldout = planted.make(seed=2)
    write_outputs(planted.make(seed=1), "dev", "valid")
    write_outputs(heldout, "test", "test")
    for line in "".join(blocks(SECTIONS[toolkit], "sh")).splitlines():
        program, *argv = shlex.split(line.removesuffix("> test.out"))
        assert program == "listnet-fast"
        chosen = run(*argv).lines
    if toolkit == "Hugging Face":
        chosen = [json.loads(line)["text"] for line in chosen]
    assert all(text in texts for text, texts in zip(chosen, heldout.texts, strict=True))
    assert heldout.bleu(chosen) > heldout.bleu(heldout.first()) + 10


def test_the_json_example(tmp_path):
    (example,) = blocks((DOCS / "formats.md").read_text("utf-8"), "json")
    assert read(write_lines(tmp_path / "example", [example])) == [
        ("doc-7", "def f():\n    pass", {"lm": -7.2, "tm_0": -1.1, "tm_1": -3}, -4.9),
        ("doc-7", "f = None", {"lm": -5, "tm_0": -4, "tm_1": -2, "one_line": 1}, -5.5),
    ]
