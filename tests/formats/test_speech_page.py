"""The commands and the example of docs/speech.md work as printed, on made-up lists."""

import re
import shlex
from pathlib import Path

import pytest
from planted import write_lines
from speech_files import Speech

PAGE = (Path(__file__).parents[2] / "docs/speech.md").read_text("utf-8")
BLOCKS = re.findall(r"```(?:sh|console)\n(.*?)```", PAGE, re.DOTALL)
TEST = Speech(seed=2, lists=40, size=8, ragged=False)


@pytest.fixture(autouse=True)
def _the_pages_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, made in (("dev", Speech(seed=1, lists=40, size=8, ragged=False)), ("test", TEST)):
        made.espnet(f"decode_{name}"), made.trn(f"{name}.trn"), made.keyed_refs(f"{name}.text")
        made.kaldi(f"{name}.words"), made.nemo(f"{name}.tsv")
        made.manifest(f"{name}.manifest.json")
        made.mlm(f"{name}.am.json"), made.mlm(f"{name}.lm.json", column=4)
        made.costs(f"{name}.lm"), made.costs(f"{name}.ac", 3), made.costs(f"{name}.ctc", 3)
        write_lines(f"{name}.scores", (row[4] for row in made.rows))


def assert_better(texts):
    assert TEST.wer(texts) < TEST.wer(TEST.first) - 10


@pytest.mark.parametrize("blocks", [BLOCKS[:2], *([block] for block in BLOCKS[2:])])
def test_the_commands(run, blocks):
    lines = re.findall(r"^(?:\$ )?listnet-fast (.*)", "".join(blocks).replace("\\\n", ""), re.M)
    assert len(lines) >= 2
    for argv in map(shlex.split, lines):
        done = run(*argv)
        if "--test-ref" in argv or argv[0] == "evaluate":
            said = done.out + done.err
            assert f"first-best  {TEST.wer(TEST.first):.2f}" in said and "substitutions" in said
            assert float(re.search(r"rescored +(\S+)", said)[1]) < TEST.wer(TEST.first) - 10
        elif "hyp.trn" in argv:
            pairs = [line.rsplit(" ", 1) for line in Path("hyp.trn").read_text().splitlines()]
            assert [key for _, key in pairs] == [f"({key})" for key in TEST.keys]
        elif argv[0] == "rescore":
            pairs = zip(done.lines, TEST.keys, strict=True)
            assert_better([line.removeprefix(f"{key} ") for line, key in pairs])


def test_the_python_example():
    (code,), names = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), {}
    exec(code, names)
    assert_better([names["best"][key] for key in TEST.keys])
    assert names["transcript"] in names["texts"]
