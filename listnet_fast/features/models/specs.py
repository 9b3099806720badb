"""The functions that name another model as a feature, for `add`. They load nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from ..._support.options import flag_of, is_set
from ...errors import OptionError
from ...formats.streams import Path
from ...lists.preprocessing import FeatureSpec
from .labels import DefaultLabel, unreserved
from .options import (
    FOUND,
    CheckpointOptions,
    FileOptions,
    FunctionOptions,
    ModelOptions,
    NeuralOptions,
)


def neural(model: Path, name: str | None = None, **settings: Any) -> FeatureSpec:
    """The score under a Hugging Face model, as a feature for `add`.

    That is the log-probability under a causal or sequence-to-sequence model, and the logit of a
    sequence classifier, such as a reward model or a cross-encoder.

    Args:
        model: Its name on the hub, or its folder.
        name: The feature's label; by default "forward" or "backward".
        **settings: `prompt`, `backward`, `languages`, `class_name`, `revision`, `precision`, `top`
            and `case`, as on the command line.

    Example:
        read("dev.nbest", "dev.ref", add=neural("openai-community/gpt2", top=10))
    """
    options = _checked(NeuralOptions, "--neural", settings, model=model)
    usual = "backward" if options.get("backward") else "forward"
    return FeatureSpec("neural", name or DefaultLabel(usual), options)


def embedding(model: Path, name: str | None = None, **settings: Any) -> FeatureSpec:
    """The cosine of the embeddings of a hypothesis and its source, as a feature for `add`.

    Args:
        model: A sentence-embedding model, by its name on the Hugging Face hub or its folder.
        name: The feature's label; by default "similarity".
        **settings: `prompt`, `revision`, `precision`, `top` and `case`, as on the command line.
    """
    options = _checked(CheckpointOptions, "--embedding", settings, model=model)
    return FeatureSpec("embedding", name or DefaultLabel("similarity"), options)


def feature_model(path: Path, name: str | None = None, **settings: Any) -> FeatureSpec:
    """The score under the model in a file, as a feature for `add`.

    Args:
        path: A file from `train-feature`, or an n-gram model in ARPA or KenLM's binary format.
        name: The feature's label; by default the kind of model, such as "soul" or "ngram".
        **settings: `top` and `case`, as on the command line.
    """
    from ..corpus.file import kind_of
    from .checksums import check_regular

    options = _checked(FileOptions, "--feature-model", settings, path=path)
    check_regular(options["path"])
    kind = kind_of(path)
    return FeatureSpec(
        "corpus" if kind else "ngram", name or DefaultLabel(kind or "ngram"), options
    )


def function(score: Callable[..., Any], name: str | None = None, **settings: Any) -> FeatureSpec:
    """A function of your own as a feature for `add`, which also takes a bare function.

    A model file only names it, so give it to `Model.load` again.

    Args:
        score: Takes a hypothesis and returns a number, or None to leave that hypothesis out.
            If it has a parameter called `source`, that gets the source sentence.
        name: The feature's label; by default the function's own name.
        **settings: With `batched=True` it takes the distinct texts of one list, and returns a
            number for each. With a `version`, any text that you change whenever its values change,
            `cache` keeps them. `top` and `case` are as on the command line.

    Example:
        read("dev.nbest", "dev.ref", add=function(lambda text: text.count("!"), "shouts"))
    """
    from ...metrics.function import name_of_function

    own_name = name_of_function(score)
    options = _checked(FunctionOptions, "a function", settings, function=own_name)
    label = name or DefaultLabel(unreserved(own_name, "function"))
    return FeatureSpec("function", label, options, score)


def _checked(
    kind: type[ModelOptions], what: str, settings: Mapping[str, Any], **model: Any
) -> dict[str, Any]:
    """The settings as plain values, led by the one that names the `model`."""
    for name in settings:
        if name not in kind.declarations() or name in (*FOUND, *model):
            raise OptionError(f"{flag_of(name)} does not apply to {what}")
    given = model | dict(settings)
    options = kind(**given)
    if not all(map(os.fspath, model.values())):
        raise OptionError(f"{what} needs the name of a model, not an empty text")
    return {name: getattr(options, name) for name in given if is_set(getattr(options, name))}
