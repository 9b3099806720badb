"""The commands and code of the pages on tables, LLM samples and systems work as printed."""

import glob
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import planted
import tabular
from planted import write_lines

import listnet_fast as lf

DOCS = Path(__file__).parents[2] / "docs"
# A command with its continuation lines, and the output under it.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S))


def follow(run, page):
    """Each command's shown and real output, and the names that the page's code defines."""
    outputs, names = [], {}
    for command, shown in COMMAND.findall(blocks(page, "console")):
        program, *words = shlex.split(command.replace("\\\n", " "))
        if program == "listnet-fast":
            found = run(*(x for word in words for x in sorted(glob.glob(word)) or [word])).out
        elif program == "cat" and shown:
            found = shown
            Path(words[0]).write_text(shown)
        else:
            found = subprocess.check_output(command, shell=True, encoding="utf-8")
        outputs.append((shown, found))
    exec(blocks(page, "python"), names)
    return outputs, names


def labels(output):
    return re.findall(r"^  (first-best|baseline|rescored|oracle|gain) ", output, re.MULTILINE)


def test_formats(run, tmp_path):
    shutil.copytree(Path(lf.__file__).parent / "sample", tmp_path, dirs_exist_ok=True)
    shown, found = zip(*follow(run, "formats.md")[0], strict=True)
    assert found == shown


def test_tables(run):
    outputs, names = follow(run, "tables.md")
    shown, found = zip(*outputs, strict=True)
    assert found == shown
    assert names["frame"]["score"].tolist() == names["frame"]["reward"].tolist()


def dated(seed):
    """Half of the samples give the right date, and the others all differ."""
    draw = random.Random(seed)
    for number in range(80):
        days = [1 if draw.random() < 0.5 else k + 2 for k in range(8)]
        texts = [f"Step {draw.random():.3f}: it is 01/{day:02}/{1900 + number}" for day in days]
        yield {
            "prompt": f"{seed} {number}",
            "completions": texts,
            "correct": [x == 1 for x in days],
        }


def test_llm(run):
    tabular.write("dev.jsonl", dated(1))
    tabular.write("test.jsonl", dated(2))
    lists = planted.make(seed=1)
    choices = ([{"message": {"content": text}} for text in texts] for texts in lists.texts)
    bodies = ({"body": {"choices": some}} for some in choices)
    tabular.write(
        "batch_output.jsonl", ({"custom_id": f"q{k}", "response": x} for k, x in enumerate(bodies))
    )
    write_lines("references.txt", (f"q{k} {text}" for k, text in enumerate(lists.refs)))
    outputs, names = follow(run, "llm.md")
    assert all(labels(shown) == labels(found) for shown, found in outputs)
    best = tabular.load("best.jsonl")
    assert sum(record["correct"][record["listnet_index"]] for record in best) > 0.9 * len(best)
    assert [names["best_of"](x["completions"]) for x in best] == [x["listnet_text"] for x in best]


def test_systems(run):
    for folder, seed in (("dev", 1), ("test", 2)):
        lists = planted.make(seed=seed)
        Path(folder).mkdir()
        write_lines(f"{folder}.ref", lists.refs)
        for k, name in enumerate("abcd"):
            write_lines(f"{folder}/{name}.txt", (texts[k] for texts in lists.texts))
            write_lines(f"{folder}/{name}.qe", (x[k, 0] - 2 * x[k, 1] for x in lists.features))
    outputs, names = follow(run, "systems.md")
    assert all(labels(shown) == labels(found) for shown, found in outputs)
    assert lists.bleu(Path("combined.txt").read_text().splitlines()) > lists.bleu(lists.first()) + 5
    chosen = lf.choose("model.json", lf.Input(systems=sorted(glob.glob("test/*.txt"))))
    assert [names["combine"](dict(zip("abcd", x, strict=False))) for x in lists.texts] == chosen
