"""The introductory pages' commands end as shown on the bundled sample, and all links work."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import listnet_fast as lf

ROOT = Path(__file__).parents[1]
INTRODUCTORY = [
    "commands",
    "coming-from",
    "evaluation",
    "input",
    "method",
    "metrics",
    "model",
    "moses",
    "tuners",
]
# A command with its continuation lines, and the output under it.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in INTRODUCTORY)])
def test_commands_end_as_shown(page, tmp_path):
    package = Path(lf.__file__).parent
    shutil.copytree(package / "sample", tmp_path, dirs_exist_ok=True)
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    for command, shown in COMMAND.findall("".join(blocks)):
        done = subprocess.run(
            command.replace("listnet-fast", f"{shlex.quote(sys.executable)} -m listnet_fast"),
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(package.parent)},
            capture_output=True,
            check=False,
        )
        fails = "listnet-fast: error:" in shown
        assert (done.returncode != 0, b"error:" in done.stderr) == (fails, fails), done.stderr


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages, broken = sorted((ROOT / "docs").glob("*.md")), []
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *pages]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken, "\n".join(broken)
    assert not [page for page in pages if f"(docs/{page.name}" not in prose_of(ROOT / "README.md")]
