"""The flags that choose features and steer a tuner."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from .._support.options import Choice, Declaration
from ..checks.options import InputOptions
from ..features.options import FeatureOptions
from ..loading.options import Storage
from ..pipelines.train import tuner_options
from ..tuners.options import METHODS, TunerOptions
from .declared import add_declared, add_flag
from .models import add_models, add_runtime, models_of
from .options import add_checks


def add_reading(parser: ArgumentParser) -> None:
    features = parser.add_argument_group("features")
    add_declared(features, FeatureOptions)
    add_declared(features, InputOptions, ["answer"])
    add_models(parser)
    add_checks(parser, "trust_model", "allow_overlap")
    add_declared(parser.add_argument_group("large lists (results do not depend on these)"), Storage)
    add_runtime(parser, has_cache=True)


def reading_of(args: Namespace) -> dict[str, Any]:
    """The arguments, with the features from other models among those of `add`."""
    return vars(args) | {"add": [*(args.add or ()), *models_of(args)]}


def _tuner_flags() -> dict[str, tuple[Declaration, list[str]]]:
    """Each option of any tuner, and the methods that have it."""
    flags: dict[str, tuple[Declaration, list[str]]] = {}
    for method, options in METHODS.items():
        for name, declaration in options.declarations().items():
            flags.setdefault(name, (declaration, []))[1].append(method)
    return flags


def add_tuning(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("training")
    add_flag(group, "method", Declaration("listnet", Choice(METHODS), "the tuner"))
    for name, (declaration, methods) in _tuner_flags().items():
        if len(methods) < len(METHODS):
            declaration = declaration._replace(help=f"{', '.join(methods)}: {declaration.help}")
        add_flag(group, name, declaration)


def tuning_of(args: Namespace) -> TunerOptions:
    return tuner_options(
        args.method, args.allow_unused, **{name: getattr(args, name) for name in _tuner_flags()}
    )
