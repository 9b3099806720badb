"""A metric with Moses' tokens, from the flags that describe it."""

from __future__ import annotations

import os
from argparse import ArgumentParser
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from .._support.arrays import Floats
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer
from ..checks.options import InputOptions
from ..errors import InputError, note
from ..formats.base import Source
from ..formats.input import Input
from ..formats.opening import open_source
from ..formats.sample import take_sample
from ..formats.sentences import References, line_by_line, read_lines
from ..formats.text.indexed import TextSource
from ..loading.inspection import check_against_references
from ..metrics import METRICS
from ..metrics.base import Metric
from ..metrics.bleu import MosesBleu

_TYPES = ("BLEU", "TER", "WER", "CHRF")
_SETTINGS = {"case": ("true", "false"), "reflen": ("closest", "shortest", "average")}


def commas(text: str) -> list[str]:
    return [part for part in text.split(",") if part]


def add_scorer(parser: ArgumentParser) -> None:
    short = [] if parser.prog == "kbmira" else ["-s"]  # its -s is --sparse-init
    parser.add_argument("--sctype", *short, help=", ".join(_TYPES))
    parser.add_argument("--scconfig", "-c", default="", help="such as case:false,reflen:shortest")


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the text (not a flag of Moses)")


def reported(metric: Metric, value: float) -> float:
    """A corpus value as Moses gives it: from 0 to 1, and higher being better."""
    return value / 100 if metric.sign > 0 else 1 - value / 100


class Scorer:
    def __init__(
        self, kind: str | None = None, config: str = "", factors: str = "", command: str = ""
    ) -> None:
        self.kind, self._command = (kind or "BLEU").upper(), command
        if self.kind not in _TYPES:
            raise InputError(f"--sctype {kind} is not supported; choose from {', '.join(_TYPES)}")
        settings = dict(part.partition(":")[::2] for part in commas(config))
        for key, value in settings.items():
            if value not in _SETTINGS.get(key, ()):
                raise InputError(f"--scconfig {key}:{value} is not supported")
        self._lowercase, words = settings.get("case") == "false", Tokenizer("spaces")
        self.metric: Metric = (
            MosesBleu(words, settings.get("reflen", "closest"))
            if self.kind == "BLEU"
            else METRICS[self.kind.lower()](words)
        )
        if factors and not all(map(str.isdecimal, factors.split("|"))):
            raise InputError(f'--factors is "{factors}", expected numbers such as 0 or 0|2')
        self._factors = [int(factor) for factor in factors.split("|") if factor]

    def statistics(self, hyps: TextLists, references: TextLists) -> Floats:
        """Those of hypotheses as they were read, against references from `words`."""
        return self.metric.statistics(self.words(hyps), references)

    def words(self, groups: TextLists) -> TextLists:
        texts = self._filtered(groups.texts) if self._command else groups.texts
        if self._factors:
            texts = Texts.of(" ".join(map(self._factored, text.split(" "))) for text in texts)
        if self._lowercase:  # of ASCII letters only
            texts = Texts(np.frombuffer(texts.data.tobytes().lower(), np.uint8), texts.offsets)
        return TextLists(self.metric.tokenizer(texts), groups.bounds)

    def _factored(self, word: str) -> str:
        factors = word.split("|")
        if word and max(self._factors) >= len(factors):
            raise InputError(f'--factors: "{word}" has no factor {max(self._factors)}')
        return word and "|".join(factors[k] for k in self._factors)

    def _filtered(self, texts: Texts) -> Texts:
        import subprocess

        lines = texts.take(np.arange(len(texts)), b"\n").joined().tobytes()
        done = subprocess.run(self._command, shell=True, input=lines, stdout=subprocess.PIPE)
        output = done.stdout.decode(errors="replace").removesuffix("\n").split("\n")
        if done.returncode or len(output) != len(texts):
            raise InputError(
                f"--filter gave {len(output):,} lines for {len(texts):,}, "
                f"and exit status {done.returncode}"
            )
        return Texts.of(output)

    def references(self, paths: list[str], encoding: str, needed: int) -> TextLists:
        """The words of each line's references. There must be `needed` lines or more."""
        if not paths:
            raise InputError("no reference file was given")
        found = self.words(line_by_line([read_lines(path, encoding) for path in paths], paths))
        if len(found) < needed:
            raise InputError(f"{paths[0]} has {len(found):,} lines; the input needs {needed:,}")
        return found


def open_lists(
    paths: list[str], encoding: str, closing: ExitStack, threads: int, by_id: bool = True
) -> Source:
    """As Moses sees them: no marker is undone, and a label with "_" and one value is sparse."""
    source = open_source(Input(paths, encoding=encoding), closing, threads, by_id=by_id)
    if source.keys is not None and by_id:
        raise source.error(0, "the ids must be line numbers of the references, from 0")
    if not isinstance(source, TextSource):
        raise InputError(f"{source.name}: Moses' programs read n-best lists in text files")
    dense = tuple(group for group in source.groups if "_" not in group.name or group.width > 1)
    return replace(source, groups=dense, cleaning=("spaces",))


def warn_of_misfits(source: Source, paths: list[str], encoding: str) -> None:
    """Runs the checks of references and texts. Moses has none, so a failure is only a note."""
    if not paths or not all(map(os.path.isfile, paths)):  # a pipe cannot be read twice
        return
    sentences = line_by_line([read_lines(path, encoding) for path in paths], paths)
    if source.ids.max() >= len(sentences):
        return  # which is an error of its own
    sample, references = take_sample(source, broad=True), References(sentences, source.ids, paths)
    try:
        check_against_references(source, sample, references, InputOptions())
    except InputError as error:
        note(str(error).rpartition("; --trust")[0])
