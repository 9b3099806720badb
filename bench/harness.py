"""What every suite uses: the inputs, ways to time, and the rows of the table."""

from __future__ import annotations

import gzip
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from . import data
from .data import Corpus

Command = Sequence[str | Path | int]

_STABLE = 0.03  # the standard error of a ratio, as a share of it, at which a race ends
_FEWEST_ROUNDS = 3
_TURN = 1.0  # seconds, for which a quick side is repeated in each round


class Run(NamedTuple):
    seconds: float
    megabytes: float = 0  # peak resident memory
    rounds: Sequence[float] = ()  # the seconds in each round of a race

    def times(self, factor: float) -> Run:
        """In another unit, such as seconds per gigabyte."""
        return self._replace(seconds=self.seconds * factor)


Side = Callable[[], Run]  # does some work once


def ratio_error(a: Run, b: Run) -> float | None:
    """The standard error of the logarithm of their ratio, over the rounds of one race."""
    logs = [math.log(x / y) for x, y in zip(a.rounds, b.rounds, strict=True)]
    return statistics.stdev(logs) / math.sqrt(len(logs)) if len(logs) > 1 else None


def calling(function: Callable[[], object]) -> Side:
    """A call in this process."""

    def side() -> Run:
        start = time.perf_counter()
        function()
        return Run(time.perf_counter() - start)

    return side


def _median(runs: Sequence[Run]) -> Run:
    seconds = [run.seconds for run in runs]
    return Run(statistics.median(seconds), max(run.megabytes for run in runs), seconds)


def _turn(side: Side) -> Run:
    runs, end = [], time.monotonic() + _TURN
    while time.monotonic() < end:
        runs.append(side())
    return _median(runs)


class Row(NamedTuple):
    """One comparison. It passes if `theirs / ours` is at least `target`."""

    work: str
    ours: float
    against: str
    theirs: float
    target: float | None = None
    unit: str = "s"
    binding: bool = False  # whether falling short fails the run; true against the NumPy reference
    error: float | None = None  # of the ratio, as a share of it

    @classmethod
    def of(
        cls,
        work: str,
        ours: Run,
        against: str,
        theirs: Run,
        target: float | None = None,
        unit: str = "s",
        binding: bool = False,
    ) -> Row:
        """From two sides of one race."""
        error = ratio_error(ours, theirs)
        return cls(work, ours.seconds, against, theirs.seconds, target, unit, binding, error)

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def short(self) -> bool:
        return self.target is not None and self.ratio < self.target


@dataclass
class Setup:
    folder: Path  # scratch space
    real: Path | None  # the folder of real lists
    moses: Path | None  # the folder of Moses' programs
    repeats: int  # of work that is timed alone
    patience: float = 300  # seconds, after which a race starts no further round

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

    @cached_property
    def gzipped(self) -> Corpus:
        """The large list, at the level that the gzip program uses."""
        packed = self.folder / "large.nbest.gz"
        packed.write_bytes(gzip.compress(self.large.nbest.read_bytes(), 6))
        return self.large._replace(nbest=packed)

    def race(self, *sides: Side) -> list[Run]:
        """Runs the sides in turn, round after round, until each one's ratio to the first is stable.

        A spell in which the machine is slow then falls on all sides alike.
        """
        rounds, end = [], time.monotonic() + self.patience
        for number in count(1):
            rounds.append([_turn(side) for side in sides])
            runs = [_median(turns) for turns in zip(*rounds, strict=True)]
            worst = max(ratio_error(run, runs[0]) or 0 for run in runs)
            if (number >= _FEWEST_ROUNDS and worst <= _STABLE) or time.monotonic() > end:
                break
        return runs

    def running(self, *commands: Command, stdin: Path | None = None) -> Side:
        """Whole processes, one after another."""

        def side() -> Run:
            runs = [self._run(command, stdin) for command in commands]
            return Run(sum(run.seconds for run in runs), max(run.megabytes for run in runs))

        return side

    def process(self, *commands: Command, stdin: Path | None = None, once: bool = False) -> Run:
        """The median time of commands that race nothing."""
        side = self.running(*commands, stdin=stdin)
        return _median([side() for _ in range(1 if once else self.repeats)])

    def call(self, function: Callable[[], object], once: bool = False) -> float:
        """The same for a call in this process."""
        side = calling(function)
        return _median([side() for _ in range(1 if once else self.repeats)]).seconds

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
