"""The settings of features that come from a model. Nothing heavy is imported here."""

from __future__ import annotations

from dataclasses import dataclass

from ..._support.options import FileName, NameList, Options, Switch, Text, Whole, option
from ...lists.preprocessing import FeatureSpec


@dataclass(frozen=True)
class Runtime(Options):
    """How the work is done here and now. No value depends on it, so no model records it."""

    device: str | None = option(None, Text("NAME"), "default: cuda if there is one, else cpu")
    batch_tokens: int = option(1024, Whole(at_least=1), "the size of a neural model's batches")
    threads: int | None = option(None, Whole(at_least=1), "default: all cores")


@dataclass(frozen=True)
class NeuralOptions(Options):
    model: str = option("", FileName("MODEL"), "a name on the Hugging Face hub, or a folder")
    backward: bool = option(False, Switch(), "score the source given the hypothesis")
    prompt: str | None = option(None, Text(), "what the model is given, with {} for the given text")
    languages: tuple[str, ...] = option((), NameList("CODE"), "those of the source and the texts")


@dataclass(frozen=True)
class FileOptions(Options):
    path: str = option("", FileName("FILE"), "the file with the parameters")
    sha256: str | None = option(None, Text(), "its checksum, once it has been read")


def neural(model: str, name: str | None = None, **settings: object) -> FeatureSpec:
    """The log-probability under a Hugging Face model, as a feature for `add`.

    Args:
        model: A causal or sequence-to-sequence model, by its name on the hub or its folder.
        name: The feature's label; by default "forward" or "backward".
        **settings: `backward`, `prompt` and `languages`, as on the command line.
    """
    label = name or ("backward" if settings.get("backward") else "forward")
    return FeatureSpec("neural", label, {"model": model, **settings})
