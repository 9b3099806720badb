"""A Python function as a feature. A model file names it, and nothing is ever imported by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..._support.arrays import Doubles
from ...errors import InputError, note
from ...formats.batch import Batch
from ...formats.schema import Schema
from ...lists.preprocessing import FeatureSpec, Preprocessing
from ...metrics.function import UserFunction, name_of_function
from ..base import Context
from .base import ModelFeature, one_list
from .options import FunctionOptions, Runtime

Function = Callable[..., Any] | FeatureSpec
Functions = Function | Iterable[Function] | Mapping[str, Function]


class FunctionFeature(ModelFeature):
    Options = FunctionOptions
    thread_safe = False  # nothing is known about the user's code
    rounds_by_list = False

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        if spec.function is None:
            raise InputError(
                f"the feature {self.label} is a Python function, which a model file only names; "
                f'pass it in again with Model.load(path, functions={{"{self.label}": ...}})'
            )
        self._function = UserFunction(spec.function, self.label, self.options.batched, ["source"])
        self.sees_whole_list = self.options.batched
        if runtime.cache is not None and self.cache() is None:
            note(
                f"the cache does not keep the values of {self.label}, since nothing would show "
                "that its code has changed; give it a version, as in function(f, version='1')"
            )

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"label": self.label}  # all lambdas have one name

    def cache(self) -> str | None:
        return None if self.options.version is None else super().cache()

    def needs(self, schema: Schema) -> set[str]:
        return {"sources"} if "source" in self._function.wants else set()

    def compute(self, batch: Batch, context: Context) -> Doubles:
        texts, source = one_list(batch)
        return self._function.values(texts, source=source)[:, None]


def with_functions(preprocessing: Preprocessing, functions: Functions) -> Preprocessing:
    """With the functions given back to its features, by their labels or else by their own names."""
    if callable(functions) or isinstance(functions, FeatureSpec):
        functions = [functions]
    if isinstance(functions, Mapping):
        named = list(functions.items())
    else:
        named = [(_name(each), each) for each in functions]
    specs = list(preprocessing.features)
    for name, given in named:
        place = _place(specs, name)
        if isinstance(given, FeatureSpec):
            _check_same(specs[place], given)
        function = given.function if isinstance(given, FeatureSpec) else given
        specs[place] = specs[place]._replace(function=function)
    return preprocessing._replace(features=tuple(specs))


def _name(function: Function) -> str:
    return function.label if isinstance(function, FeatureSpec) else name_of_function(function)


def _place(specs: list[FeatureSpec], name: str) -> int:
    functions = {place: spec for place, spec in enumerate(specs) if spec.kind == "function"}
    places = [place for place, spec in functions.items() if spec.label == name]
    places = places or [x for x, spec in functions.items() if spec.options.get("function") == name]
    if len(places) != 1 or functions[places[0]].function is not None:
        labels = ", ".join(spec.label for spec in functions.values())
        advice = f"give a dictionary by label: {labels}" if functions else "it has none"
        raise InputError(f"{name} does not name one function of the model; {advice}")
    return places[0]


def _check_same(recorded: FeatureSpec, given: FeatureSpec) -> None:
    for name in ("version", "batched"):
        then, now = recorded.options.get(name), given.options.get(name)
        if then != now:
            raise InputError(
                f"the function {recorded.label} has changed since its weight was trained: "
                f"it had {name}={then!r}, and has {name}={now!r}"
            )
