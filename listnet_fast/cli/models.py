"""The flags that add features from other models. A model's own flags follow its name."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from .._support.options import flag_of
from ..errors import OptionError
from ..features.models.options import Runtime, neural
from ..lists.preprocessing import FeatureSpec
from .declared import add_declared


class _OfModel(Action):
    """Adds to the latest model. Flags before the first model are taken as its own."""

    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, __: Any = None) -> None:
        models = args.models = args.models or [{}]
        if self.const == "model" and "model" in models[-1]:
            models.append({})
        if self.const in models[-1]:
            raise OptionError(f"{flag_of(self.const)} is given twice for one model")
        models[-1][self.const] = True if self.nargs == 0 else value


def add_models(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "features from other models (repeatable; a model's flags follow it)"
    )

    def add(flag: str, setting: str, **settings: Any) -> None:
        group.add_argument(flag, action=_OfModel, dest="models", const=setting, **settings)

    add("--neural", "model", metavar="MODEL", help="a causal or sequence-to-sequence model")
    add("--name", "name", metavar="LABEL", help="default: forward or backward")
    add("--backward", "backward", nargs=0, help="score the source given the hypothesis")
    add("--prompt", "prompt", metavar="TEXT", help="what it is given, with {} for the given text")
    add("--languages", "languages", nargs=2, metavar=("SRC", "TGT"), help="a multilingual one's")


def add_runtime(parser: ArgumentParser) -> None:
    add_declared(parser.add_argument_group("speed (results do not depend on these)"), Runtime)


def models_of(args: Namespace) -> list[FeatureSpec]:
    models = args.models or []
    if models and "model" not in models[0]:
        raise OptionError(f"{flag_of(next(iter(models[0])))} needs --neural")
    return [neural(**settings) for settings in models]
