"""A metric with Moses' tokens, from the flags that describe it."""

from __future__ import annotations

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
from ..metrics.base import Metric
from ..metrics.bleu import MosesBleu
from ..metrics.chrf import Chrf
from ..metrics.interpolated import Interpolated
from .config import Config
from .error_rates import MosesTer, MosesWer
from .max_match import MAX_WORDS, MaxMatch, read_m2

_TYPES = ("BLEU", "TER", "WER", "CHRF", "M2SCORER")
_WORDS = Tokenizer("spaces")
_UNCHANGED = "max_unchanged_words"


def commas(text: str) -> list[str]:
    return [part for part in text.split(",") if part]


def add_scorer(parser: ArgumentParser) -> None:
    short = [] if parser.prog == "kbmira" else ["-s"]  # its -s is --sparse-init
    parser.add_argument("--sctype", *short, help=f"{', '.join(_TYPES)}, or several as in TER,BLEU")
    parser.add_argument("--scconfig", "-c", default="", help="such as case:false,weights:1+2")


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the text (not a flag of Moses)")


def reported(metric: Metric, value: float) -> float:
    """A corpus value as Moses gives it: from 0 to 1, and higher being better."""
    return value / 100 if metric.sign > 0 else 1 - value / 100


class Scorer:
    """One of the `_TYPES`, or several joined by commas. Those have factors and a filter each."""

    def __init__(
        self, kind: str | None = None, config: str = "", factors: str = "", command: str = ""
    ) -> None:
        self.kind, self.config, self._settings = (kind or "BLEU").upper(), config, Config(config)
        kinds = self.kind.split(",")
        if not set(kinds) <= set(_TYPES):
            raise InputError(f"--sctype {kind} is not supported; choose from {', '.join(_TYPES)}")
        if len(kinds) > 1 and "M2SCORER" in kinds:
            raise InputError("M2SCORER cannot be interpolated: its references are an M2 file")
        flags = _for_each("--factors", factors, kinds), _for_each("--filter", command, kinds)
        self.parts = [_Part(*part, self._settings) for part in zip(kinds, *flags, strict=True)]
        self.metric = self.parts[0].metric
        if len(kinds) > 1:
            weights = self._settings.numbers("weights", [1] * len(kinds))
            if not all(weights):
                raise InputError("--scconfig weights has a 0; leave that scorer out of --sctype")
            self.metric = Interpolated([part.metric for part in self.parts], weights, _WORDS)

    def note_unused_settings(self) -> None:
        self._settings.note_unused(self.kind)

    def statistics(self, hyps: TextLists, references: TextLists) -> Floats:
        """Those of hypotheses and references as they were read."""
        stats = [part.statistics(hyps, references) for part in self.parts]
        return stats[0] if len(stats) == 1 else np.vstack(stats)

    def references(self, paths: list[str], encoding: str, needed: int) -> TextLists:
        """Each sentence's references. There must be `needed` sentences or more."""
        if not paths:
            raise InputError("no reference file was given")
        if self.kind != "M2SCORER":
            found, unit = line_by_line([read_lines(x, encoding) for x in paths], paths), "lines"
        else:
            if len(paths) > 1:
                note(f"M2SCORER reads only the first file of references, {paths[0]}")
            found, unit = read_m2(paths[0], encoding), "sentences"
        if len(found) < needed:
            raise InputError(f"{paths[0]} has {len(found):,} {unit}; the input needs {needed:,}")
        return found

    def warn_of_misfits(self, source: Source, references: TextLists, paths: list[str]) -> None:
        """Runs the checks of references and texts. Moses has none, so a failure is only a note."""
        if self.kind == "M2SCORER":  # the sentences before correction stand in for references
            sources = references.texts.take(references.bounds[:-1])
            references, paths = TextLists.singletons(sources), paths[:1]
        sample, found = take_sample(source, broad=True), References(references, source.ids, paths)
        try:
            check_against_references(source, sample, found, InputOptions())
        except InputError as error:
            note(str(error).rpartition("; --trust")[0])


def _for_each(flag: str, value: str, kinds: list[str]) -> list[str]:
    if len(kinds) == 1 or not value:
        return [value] * len(kinds)
    if len(values := value.split(",")) != len(kinds):
        raise InputError(f"{flag} needs a value for each of {', '.join(kinds)}, joined by commas")
    return values


def _metric(kind: str, settings: Config) -> Metric:
    if kind == "BLEU":
        return MosesBleu(_WORDS, settings.choice("reflen", ["closest", "shortest", "average"]))
    if kind == "M2SCORER":
        (beta,), (words,) = settings.numbers("beta", [0.5]), settings.numbers(_UNCHANGED, [2])
        truecase = settings.choice("truecase", ["0", "1", "false", "true"]) == "1"
        return MaxMatch(beta, int(min(words, MAX_WORDS)), truecase)
    return {"TER": MosesTer, "WER": MosesWer, "CHRF": Chrf}[kind](_WORDS)


class _Part:
    """A single metric, and how texts become its words."""

    def __init__(self, kind: str, factors: str, command: str, settings: Config) -> None:
        self.kind, self.metric, self._command = kind, _metric(kind, settings), command
        case = settings.choice("case", ["true", "false"])
        self._lowercase = kind != "M2SCORER" and case == "false"
        if factors and not all(map(str.isdecimal, factors.split("|"))):
            raise InputError(f'--factors is "{factors}", expected numbers such as 0 or 0|2')
        self._factors = [int(factor) for factor in factors.split("|") if factor]

    def statistics(self, hyps: TextLists, references: TextLists) -> Floats:
        if self.kind != "M2SCORER":
            references = self._words(references)
        return self.metric.statistics(self._words(hyps), references)

    def _words(self, groups: TextLists) -> TextLists:
        texts = self._filtered(groups.texts) if self._command else groups.texts
        if self._factors:
            texts = Texts.of(" ".join(map(self._factored, text.split(" "))) for text in texts)
        if self._lowercase:  # of ASCII letters only
            texts = Texts(np.frombuffer(texts.data.tobytes().lower(), np.uint8), texts.offsets)
        return TextLists(_WORDS(texts), groups.bounds)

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
