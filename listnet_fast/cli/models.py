"""The flags that add features from other models. A model's own flags follow its name."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

from .._support.options import Declaration, Switch, flag_of
from ..checks.unused import refuse_unused
from ..errors import OptionError
from ..features.models import specs
from ..features.models.labels import with_distinct_labels
from ..features.models.options import (
    FOUND,
    CheckpointOptions,
    FileOptions,
    LanguagePair,
    ModelOptions,
    NeuralOptions,
    Runtime,
)
from ..lists.preprocessing import FeatureSpec
from .arguments import check_overwriting
from .declared import add_declared, add_flag


class _Kind(NamedTuple):
    make: Callable[..., FeatureSpec]
    options: type[ModelOptions]
    names_model: str  # the option that takes the value of the kind's own flag
    help: str


_KINDS = {
    "--neural": _Kind(
        specs.neural,
        NeuralOptions,
        "model",
        "a causal or sequence-to-sequence model or a classifier: its hub name or its folder",
    ),
    "--embedding": _Kind(
        specs.embedding,
        CheckpointOptions,
        "model",
        "an embedding model, for the similarity to the source",
    ),
    "--feature-model": _Kind(
        specs.feature_model, FileOptions, "path", "a file from train-feature, or an n-gram model"
    ),
}


class _InOrder(Action):
    """Notes the flags of all models as they come."""

    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, __: Any = None) -> None:
        args.models = [*(args.models or ()), (self.const, True if self.nargs == 0 else value)]


def _settings() -> dict[str, tuple[Declaration, list[str]]]:
    """Each option that users give to a model, and the flags of the kinds that have it."""
    settings: dict[str, tuple[Declaration, list[str]]] = {}
    for flag, kind in _KINDS.items():
        for name, declaration in kind.options.declarations().items():
            if name not in (*FOUND, kind.names_model):
                settings.setdefault(name, (declaration, []))[1].append(flag)
    return settings


def add_models(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "features from other models (repeatable; a model's flags follow it)"
    )
    noted: dict[str, Any] = {"action": _InOrder, "dest": "models"}
    for flag, kind in _KINDS.items():
        metavar = kind.options.declarations()[kind.names_model].kind.metavar
        group.add_argument(flag, const=flag, metavar=metavar, help=kind.help, **noted)
    label_help = "default: forward, backward, similarity, or the kind of file"
    group.add_argument("--name", const="name", metavar="LABEL", help=label_help, **noted)
    for name, (declaration, flags) in _settings().items():
        if len(flags) < len(_KINDS):
            declaration = declaration._replace(help=f"{', '.join(flags)}: {declaration.help}")
        shape: dict[str, Any] = {}
        if isinstance(declaration.kind, Switch):
            shape = {"nargs": 0}
        elif isinstance(declaration.kind, LanguagePair):
            shape = {"nargs": 2, "metavar": ("SRC", "TGT")}
        add_flag(group, name, declaration, const=name, **noted, **shape)


def add_runtime(parser: ArgumentParser, has_cache: bool = False) -> None:
    """With `has_cache` the command has that flag already, and its value serves both purposes."""
    names = [name for name in Runtime.declarations() if not (has_cache and name == "cache")]
    add_declared(
        parser.add_argument_group("speed (results do not depend on these)"), Runtime, names
    )


def models_of(args: Namespace) -> tuple[FeatureSpec, ...]:
    given: list[tuple[str, Any]] = args.models or []
    count = sum(name in _KINDS for name, _ in given)
    if given and given[0][0] not in _KINDS:
        if count > 1:
            flag = flag_of(given[0][0])
            raise OptionError(f"with several models, {flag} must follow the one it is for")
        given = sorted(given, key=lambda item: item[0] not in _KINDS)  # the only model comes first
    models: list[tuple[str, str, dict[str, Any]]] = []
    for name, value in given:
        if name in _KINDS:
            models.append((name, value, {}))
            continue
        flags = list(_KINDS) if name == "name" else _settings()[name][1]
        if not models:
            refuse_unused(f"{flag_of(name)} needs {' or '.join(flags)}", args.allow_unused)
            continue
        flag, model, settings = models[-1]
        if flag not in flags:
            refuse_unused(f"{flag_of(name)} does not apply to {flag}", args.allow_unused)
            continue
        if name in settings:
            refuse_unused(f"{flag_of(name)} is given twice for {model}", args.allow_unused)
        settings[name] = value
    features = [_KINDS[flag].make(model, **settings) for flag, model, settings in models]
    check_overwriting(args, features)
    return with_distinct_labels(features)
