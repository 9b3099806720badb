"""The tuners, each with its options. The one named here as `method` is the module of that name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar

import numpy as np

from .._support.arrays import Doubles
from .._support.options import (
    Choice,
    Kind,
    NameList,
    Number,
    Options,
    Switch,
    Whole,
    is_set,
    option,
)
from ..scorers import MAX_UNITS

StartingWeights = Mapping[str, float | Sequence[float]]


class WeightsByName(Kind):
    expected = "a model, a weights file or numbers by name"

    def convert(self, value: Any) -> StartingWeights:
        return {str(name): np.asarray(x, np.float64).tolist() for name, x in dict(value).items()}


class TunerOptions(Options):
    method: ClassVar[str]
    linear: ClassVar[bool] = True  # whether the model is a weighted sum, which a decoder can use
    in_reference: ClassVar[bool] = False  # whether `--backend numpy` has its kernels

    seed: int = option(0, Whole(), "of the random numbers")
    init: StartingWeights | None = option(
        None, WeightsByName("FILE"), "starting weights: a model, a moses.ini or another such file"
    )
    freeze: tuple[str, ...] = option((), NameList(), "features that keep their starting weights")

    def settings(self) -> dict[str, Any]:
        """The starting weights are left out, as they may be a million."""
        settings = {name: value for name, value in super().settings().items() if name != "init"}
        return {"method": self.method, **settings}

    def ignored(self) -> dict[str, str]:
        """The options that are set but have no effect, each with the setting that is the cause."""
        return {}

    @property
    def is_default(self) -> bool:
        """Whether it asks for the default recipe."""
        return False

    @property
    def is_published_preset(self) -> bool:
        """Whether it asks for the file's own features only."""
        return False


class PenalisedOptions(TunerOptions):
    l2: float | None = option(None, Number(), "the strength of regularisation")


class SoftmaxOptions(PenalisedOptions):
    temperature: float | None = option(
        None, Number("T", positive=True), "the target is softmax(metric / T)"
    )


class ListNetOptions(SoftmaxOptions):
    """The default recipe or, with `temperature` or any option declared here, ListNet alone."""

    method = "listnet"
    in_reference = True

    pure: bool = option(False, Switch(), "the ListNet loss alone; the options below imply it")
    preset: str | None = option(None, Choice(["paper"]), "the published method")
    solver: str | None = option(None, Choice(["exact", "sgd"]), "default: exact")
    normalize: str | None = option(
        None, Choice(["spread", "features", "scores"]), "default: spread, which is within lists"
    )
    range: float | None = option(
        None, Number("R", positive=True), "features or scores are mapped to [-R, R] (default: 1)"
    )
    batches: int | None = option(None, Whole(at_least=1), "of SGD (default: 100000)")
    batch_size: int | None = option(None, Whole(at_least=1), "in lists (default: 10)")
    rate: float | None = option(
        None, Number(positive=True), "SGD's first step size (default: from the data)"
    )
    # Called during SGD with the number of lists seen and the weights on the features' own scale.
    watch: Callable[[int, Doubles], None] | None = field(default=None, compare=False)

    def ignored(self) -> dict[str, str]:
        causes: dict[str, str] = {}
        if self.solver == "exact":
            causes |= dict.fromkeys(("batches", "batch_size", "rate"), "--solver exact")
        if self.normalize == "spread":
            causes["range"] = "--normalize spread"
        return {name: cause for name, cause in causes.items() if getattr(self, name) is not None}

    @property
    def is_default(self) -> bool:
        implying_pure = self.declarations().keys() - PenalisedOptions.declarations().keys()
        return not any(is_set(getattr(self, name)) for name in implying_pure)

    @property
    def is_published_preset(self) -> bool:
        return self.preset is not None


class XbleuOptions(PenalisedOptions):
    method = "xbleu"
    in_reference = True


class MertOptions(TunerOptions):
    method = "mert"

    restarts: int = option(20, Whole(), "random starting points")
    directions: int = option(0, Whole(), "random directions in each round")
    axes: bool = True  # if not, a round is one random direction, and `directions` idle ones end it
    box: tuple[float | Doubles, float | Doubles] = (0.0, 1.0)  # of the restarts and directions


class MiraOptions(TunerOptions):
    method = "kbmira"

    epochs: int = option(300, Whole(at_least=1), "passes over the lists")
    max_step: float = option(0.01, Number("C", positive=True), "the largest step")
    decay: float = 0.999  # of the background, per list
    shuffle: bool = True
    model_background: bool = False  # the background follows the model's choice, not hope
    safe_hope: bool = False


class ProOptions(PenalisedOptions):
    method = "pro"


class MlpOptions(SoftmaxOptions):
    method = "mlp"
    linear = False

    hidden: int = option(8, Whole(1, MAX_UNITS), "hidden units")


METHODS: dict[str, type[TunerOptions]] = {
    options.method: options
    for options in (ListNetOptions, XbleuOptions, MertOptions, MiraOptions, ProOptions, MlpOptions)
}
