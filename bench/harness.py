"""What every suite uses: the inputs, ways to time, and the rows of the table."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from . import data
from .data import Corpus

Command = Sequence[str | Path | int]


class Row(NamedTuple):
    """One comparison. It passes if `theirs / ours` is at least `target`."""

    work: str
    ours: float
    against: str
    theirs: float
    target: float | None = None
    unit: str = "s"
    binding: bool = False  # whether falling short fails the run; true against the NumPy reference

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def short(self) -> bool:
        return self.target is not None and self.ratio < self.target


class Run(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory


@dataclass
class Setup:
    folder: Path  # scratch space
    real: Path | None  # the folder of real lists
    moses: Path | None  # the folder of Moses' programs
    repeats: int

    @cached_property
    def small(self) -> Corpus:
        return (
            data.real(self.real, self.folder, runs=1)
            if self.real
            else data.made(self.folder, runs=1)
        )

    @cached_property
    def large(self) -> Corpus:
        return (
            data.real(self.real, self.folder, runs=11)
            if self.real
            else data.made(self.folder, runs=11)
        )

    def process(self, *commands: Command, stdin: Path | None = None, once: bool = False) -> Run:
        """The median of the commands' summed time, as whole processes; `once` for slow peers."""
        rounds = [
            [self._run(command, stdin) for command in commands]
            for _ in range(1 if once else self.repeats)
        ]
        seconds = sorted(sum(run.seconds for run in runs) for runs in rounds)
        return Run(
            seconds[len(seconds) // 2], max(run.megabytes for runs in rounds for run in runs)
        )

    def call(self, function: Callable[[], object], once: bool = False) -> float:
        """The median time of a call in this process."""
        seconds = []
        for _ in range(1 if once else self.repeats):
            start = time.perf_counter()
            function()
            seconds.append(time.perf_counter() - start)
        return sorted(seconds)[len(seconds) // 2]

    def _run(self, command: Command, stdin: Path | None) -> Run:
        # A child's peak memory starts from its parent's, so a small process does the measuring.
        argv = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
        with open(stdin or os.devnull, "rb") as source, tempfile.TemporaryFile() as log:
            done = subprocess.run(
                argv, cwd=self.folder, stdin=source, stdout=subprocess.PIPE, stderr=log, check=False
            )
            if done.returncode:
                log.seek(0)
                said = log.read()[-2000:].decode(errors="replace")
                raise RuntimeError(f"{command} failed:\n{said}")
        seconds, peak = map(float, done.stdout.split())
        return Run(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


_MEASURE = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


def ours(command: str, *options: str | Path | int) -> Command:
    return [sys.executable, "-m", f"listnet_fast.{command}", *options]


def train(corpus: Corpus, *options: str | Path | int) -> Command:
    files = ("--nbest", corpus.nbest, "--ref", corpus.ref, "--out", "model.json")
    tokenize = () if "--tokenize" in options else ("--tokenize", "none")
    return ours("train", *files, *tokenize, *options)


def extractor(programs: Path, corpus: Corpus) -> Command:
    files = (
        "--scfile",
        "scores.dat",
        "--ffile",
        "features.dat",
        "-r",
        corpus.ref,
        "-n",
        corpus.nbest,
    )
    return [programs / "extractor", "--sctype", "BLEU", "--scconfig", "case:true", *files]


def kbmira(programs: Path, folder: Path, width: int, epochs: int = 60) -> Command:
    """The call that follows `extractor`, from zero weights."""
    (folder / "init.dense").write_text("".join(f"F{i}= 0\n" for i in range(width)))
    files = ("--dense-init", "init.dense", "--ffile", "features.dat", "--scfile", "scores.dat")
    return [programs / "kbmira", *files, "-o", "mert.out", "--iters", epochs, "-r", 1]
