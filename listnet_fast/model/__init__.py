"""The model and its file."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..formats.schema import TOTAL, ColumnGroup, places
from ..formats.streams import Path, name_of, read_utf8, replacing
from ..lists.container import Lists, Preprocessing
from ..loading.references import SUBWORD_MARKERS
from ..tuners.base import Fit, Tuning

if TYPE_CHECKING:
    from ..objectives.network import Network

FORMAT = 1


class _Whole(float):
    """A number written without a point. It serves as a weight, and as a setting it stays whole."""


class Model(NamedTuple):
    """Named weights on the features' own scale, and how to read the lists that they apply to."""

    weights: Mapping[str, float | list[float]]  # a list for a feature with several values
    required: tuple[str, ...] = ()  # the features that every line must have
    reading: Preprocessing = Preprocessing()
    training: Mapping[str, Any] = {}  # the settings that produced it; rescoring does not use them
    network: Network | None = None  # it adds to the weights' score

    @classmethod
    def of(cls, lists: Lists, fit: Fit, options: Tuning) -> Model:
        values = (fit.weights + 0.0).tolist()
        weights = {
            name: values[place] if place.stop - place.start > 1 else values[place.start]
            for name, place in places(lists.groups).items()
        }
        used = np.flatnonzero(fit.weights[lists.width :])
        weights.update(
            zip(
                lists.sparse_names.take(used), fit.weights[lists.width + used].tolist(), strict=True
            )
        )
        required = tuple(group.name for group in lists.groups if group.required)
        training = {
            "metric": lists.metric.signature,
            **options.settings(),
            "steps": list(fit.steps),
        }
        return cls(weights, required, lists.reading, training, fit.network)

    @property
    def required_groups(self) -> list[ColumnGroup]:
        return [ColumnGroup(name, np.size(self.weights[name]), True) for name in self.required]

    @property
    def needs_total(self) -> bool:
        inputs = self.network.inputs if self.network else ()
        return bool(self.weights.get(TOTAL)) or any(group.name == TOTAL for group in inputs)

    def to_json(self) -> str:
        head = {
            "format": FORMAT,
            "training": self.training,
            "reading": self.reading._asdict(),
            "required": self.required,
            **({"network": self.network.to_json()} if self.network else {}),
        }
        lines = [
            f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in head.items()
        ]
        # One line per name. Without `indent` the compiled encoder runs, which matters for a
        # million weights; the values of a wide feature are then joined up again.
        weights = json.dumps(dict(self.weights), ensure_ascii=False, separators=(",\n    ", ": "))
        weights = re.sub(r',\n    (?!")', ", ", weights[1:-1])
        lines.append(f'  "weights": {{\n    {weights}\n  }}')
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.to_json().encode())

    @classmethod
    def load(cls, path: Path) -> Model:
        return cls.parse(read_utf8(path), name_of(path))

    @classmethod
    def parse(cls, text: bytes, name: str) -> Model:
        try:
            data = json.loads(text, parse_int=_Whole)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{name}: not a model file: {error}") from None
        if not isinstance(data, dict) or "format" not in data:
            raise InputError(f'{name}: not a model file: it has no "format"')
        if data["format"] != FORMAT:
            raise InputError(
                f"{name}: this release reads models of format {FORMAT} only; upgrade listnet-fast"
            )
        try:
            return cls._checked(data)
        except (InputError, UnicodeError) as error:
            raise InputError(f"{name}: the model file is damaged: {error}") from None

    @classmethod
    def _checked(cls, data: dict[str, Any]) -> Model:
        weights, given = _member(data, "weights", {}), _member(data, "reading", {})
        "".join(weights).encode()  # JSON can spell lone surrogates, which are no text
        for name, value in weights.items():
            for number in value if isinstance(value, list) and value else (value,):
                if not isinstance(number, float) or not math.isfinite(number):
                    raise InputError(f"the weight of {name} is not a finite number")
        reading = Preprocessing(
            *(_member(given, key, usual) for key, usual in Preprocessing()._asdict().items())
        )
        required = _member(data, "required", ())
        unknown = [name for name in required if name not in weights]
        unknown += [name for name in reading.subwords if name not in SUBWORD_MARKERS]
        if unknown or "weights" not in data:
            raise InputError(f'"{unknown[0]}" is unknown' if unknown else 'it has no "weights"')
        network = None
        if "network" in data:
            from ..objectives.network import Network

            network = Network.from_json(data["network"], weights)
        training = {
            key: int(value) if isinstance(value, _Whole) and math.isfinite(value) else value
            for key, value in _member(data, "training", {}).items()
        }
        return cls(weights, required, reading, training, network)


def _member(data: dict[str, Any], key: str, usual: Any) -> Any:
    """data[key], which must have the type of `usual`; a tuple stands for a list of strings."""
    value = data.get(key, usual)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = tuple(value)
    if not isinstance(value, type(usual)):
        raise InputError(f'"{key}" has the wrong type')
    return value
