"""The introductory pages' commands end as shown, on the bundled sample."""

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
