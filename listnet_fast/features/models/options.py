"""The settings of features that come from a model. Nothing heavy is imported here."""

from __future__ import annotations

from dataclasses import field
from typing import Any

from ..._support.options import Choice, FileName, NameList, Options, Switch, Text, Whole, option
from ...formats.streams import Path
from .run import Run

PLACE = "{}"  # what stands for the given text in a prompt
BATCH_TOKENS = 512
RANKINGS = ("order", "highest-total", "lowest-total")


class LanguagePair(NameList):
    expected = "two language codes"

    def convert(self, value: Any) -> tuple[Any, ...]:
        codes = super().convert(value)
        if len(codes) not in (0, 2):
            raise ValueError
        return codes


class Runtime(Options):
    """How the work is done here and now. No value depends on it, so no model records it."""

    device: str | None = option(None, Text("NAME"), "default: cuda if there is one, else cpu")
    batch_tokens: int | None = option(
        None,
        Whole(at_least=1),
        f"the tokens that a neural model reads at once (default: {BATCH_TOKENS})",
    )
    threads: int | None = option(None, Whole(at_least=1), "default: all cores")
    cache: Path | None = option(
        None, FileName("DIR"), "keep other models' scores there for later runs"
    )
    run: Run = field(default_factory=Run, compare=False, repr=False)


class ModelOptions(Options):
    """Those of every kind of model."""

    top: int | None = option(
        None, Whole(at_least=2, metavar="K"), "score only each list's best K, and choose among them"
    )
    case: str | None = option(
        None,
        Choice(["lower", "keep"]),
        "how the model sees the hypotheses "
        "(default: lower if they are in capitals and its vocabulary is not)",
    )
    top_by: str | None = option(None, Choice(RANKINGS), "what shows which K are the best")


class FileOptions(ModelOptions):
    path: str = option("", FileName("FILE"), "a file from train-feature, or an n-gram model")
    sha256: str | None = option(None, Text(), "its checksum")


class CheckpointOptions(ModelOptions):
    """Those of any Hugging Face model."""

    model: str = option("", FileName("MODEL"), "a name on the Hugging Face hub, or a folder")
    revision: str | None = option(None, Text("REV"), "a branch, tag or commit on the hub")
    sha256: str | None = option(None, Text(), "the checksum of a folder")
    prompt: str | None = option(None, Text(), "what the model is given, with {} for the given text")
    precision: str = option(
        "float32", Choice(["float32", "bfloat16", "float16"]), "16 bits give less exact values"
    )


class NeuralOptions(CheckpointOptions):
    backward: bool = option(False, Switch(), "score the source given the hypothesis")
    languages: tuple[str, ...] = option(
        (), LanguagePair(), "a multilingual model's codes for the source and the hypotheses"
    )
    class_name: str | None = option(
        None, Text("NAME"), "the class to score, for a classifier with more than two"
    )


class FunctionOptions(ModelOptions):
    function: str = option("", Text(), "its name, which is never imported")
    batched: bool = option(False, Switch(), "whether it takes a list's texts at once")
    version: str | None = option(None, Text(), "what the user changes along with its values")


# The settings that are found in the model or the lists, and that users do not give.
FOUND = ("sha256", "top_by")
