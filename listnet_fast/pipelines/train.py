"""From input and options to a model, for `train`, `compare` and the Python API alike."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._support.options import Choice, flag_of, is_set
from .._support.progress import Progress, quiet
from ..checks.options import InputOptions
from ..checks.unused import refuse_unused
from ..errors import OptionError, note
from ..features import FROM_MODELS, completed
from ..features.feature_set import load_features
from ..features.models.options import Runtime
from ..features.options import FeatureOptions
from ..formats.input import Input, paths_of
from ..formats.schema import places
from ..lists.container import Lists
from ..lists.preprocessing import FeatureSpec
from ..loading.load import load
from ..loading.options import MetricOptions, Storage
from ..metrics.function import FunctionMetric
from ..model.model import Model
from ..tuners.base import Fit
from ..tuners.options import METHODS, TunerOptions
from ..tuners.rules import strongest_rule
from ..tuners.run import tune


class ReadOptions(NamedTuple):
    """All that decides what `Lists` hold and where."""

    metric: MetricOptions = MetricOptions()
    features: FeatureOptions = FeatureOptions()
    storage: Storage = Storage()
    runtime: Runtime = Runtime()
    input: InputOptions = InputOptions()

    @classmethod
    def among(cls, given: dict[str, Any]) -> ReadOptions:
        """The options of every group out of `given`."""
        return cls._make(group.among(given) for group in cls())

    def for_tuner(self, tuner: TunerOptions) -> ReadOptions:
        """The published method has the file's own features only."""
        if not tuner.is_published_preset:
            return self
        return self._replace(features=replace(self.features, decoder_only=True))


def tuner_options(
    method: str | None = None, allow_unused: bool = False, **given: Any
) -> TunerOptions:
    """The options of a method, from the command line's text or from Python's values."""
    kind = METHODS[Choice(METHODS).check("method", method) or "listnet"]
    known = list(dict.fromkeys(name for each in METHODS.values() for name in each.declarations()))
    for name, value in given.items():
        if name not in known:
            raise OptionError(f"{name} is no training option; they are method, {', '.join(known)}")
        if name not in kind.declarations() and is_set(value):
            refuse_unused(f"{flag_of(name)} does not apply to --method {kind.method}", allow_unused)
    init = given.get("init")
    if isinstance(init, str | os.PathLike):
        from ..model.decoder import read_weights

        given["init"] = read_weights(init)
    elif isinstance(init, Model):
        given["init"] = init.weights
    options = kind.among(given)
    for name, cause in options.ignored().items():
        refuse_unused(f"{flag_of(name)} does not apply to {cause}", allow_unused)
    return replace(options, **dict.fromkeys(options.ignored()))  # type: ignore[arg-type]


def read_lists(sets: Sequence[Input], options: ReadOptions, progress: Progress = quiet) -> Lists:
    """The tuning sets with their features. Those include the length and the total by default."""
    with_defaults = not options.features.decoder_only
    defaults = [FeatureSpec("length")] if with_defaults else []
    specs = completed([*defaults, *options.features.add])
    if options.storage.backend == "numpy":
        from ..reference import reading

        lists = reading.load(sets, options.metric, specs, with_defaults)
        return replace(lists, origin=(tuple(sets), options))
    features, threads = load_features(specs, options.runtime), options.runtime.threads
    scoring, storage = options.metric, options.storage
    kinds = {spec.kind for spec in specs}
    has_code = "function" in kinds or isinstance(scoring.metric, FunctionMetric)
    if has_code or (kinds & FROM_MODELS.keys() and any(files.in_memory for files in sets)):
        storage = replace(storage, cache=None)  # it then keeps the models' scores alone
    lists = load(sets, scoring, options.input, features, with_defaults, threads, progress, storage)
    inputs = tuple(map(os.path.abspath, paths_of(*sets)))
    return replace(lists, inputs=inputs, origin=(tuple(sets), options))


def train(lists: Lists, options: TunerOptions, progress: Progress = quiet) -> tuple[Model, Fit]:
    fit = tune(lists, options, progress)
    if fit.rule is None:
        fit = fit._replace(rule=strongest_rule(lists, options))
    if not options.is_default or lists.is_for_decoder:
        _note_loss(lists, fit)
    return model_of(lists, fit, options), fit


def _note_loss(lists: Lists, fit: Fit) -> None:
    """A published method can end below the strongest rule, and so can weights for a decoder."""
    assert fit.rule is not None
    metric = lists.metric
    trained = metric.corpus(fit.training_sums(lists))
    untrained = lists.value(lists.from_raw(fit.rule.weights))
    if metric.sign * (trained - untrained) < 0:
        note(
            f"this model is worse than {fit.rule.name} on its own training set ({metric.label} "
            f"{trained:.4g} against {untrained:.4g})"
        )


def model_of(lists: Lists, fit: Fit, options: TunerOptions) -> Model:
    values = (fit.weights + 0.0).tolist()  # without minus zero
    weights = {
        name: values[place] if place.stop - place.start > 1 else values[place.start]
        for name, place in places(lists.groups).items()
    }
    used = np.flatnonzero(fit.weights[lists.width :])
    sparse = fit.weights[lists.width + used].tolist()
    weights.update(zip(lists.sparse_names.take(used), sparse, strict=True))
    prints = np.sort(lists.fingerprints[lists.ids], axis=None)
    rule = fit.rule or strongest_rule(lists, options)
    baseline = {"name": rule.name, "column": rule.column, "sign": rule.sign}
    return Model(
        weights,
        required=tuple(group.name for group in lists.groups if group.required),
        preprocessing=lists.preprocessing,
        training={
            "metric": lists.metric.signature,
            **options.settings(),
            "rule": baseline,
            "steps": list(fit.steps),
        },
        scorer=fit.scorer,
        expectations=lists.expectations,
        tuned_on=prints[np.flatnonzero(np.diff(prints, prepend=0))],
        inputs=lists.inputs,
    )
