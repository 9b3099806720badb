"""The model file: JSON, which is not trusted when it is read. docs/model.md describes it."""

from __future__ import annotations

import binascii
import json
import re
from collections.abc import Mapping
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from .._support.arrays import Ints
from .._support.members import Members, is_finite_number
from ..errors import InputError
from ..features import FEATURES
from ..features.models.paths import for_file
from ..formats.streams import Path
from ..lists.expectations import Expectations
from ..lists.preprocessing import Preprocessing
from ..scorers import SCORERS
from ..scorers.linear import Weights
from .migration import from_format_1

if TYPE_CHECKING:
    from .model import Model

FORMAT = 2

_MEMBERS = ("format", "training", "reading", "required", "scorer", "weights", "expects", "tuned_on")
_MOST_FINGERPRINTS = 100_000  # that a file holds; they take 8 characters each
_FINGERPRINT_BYTES = 6


def text_of(model: Model, path: Path | None) -> str:
    head = {
        "format": FORMAT,
        "training": model.training,
        "reading": for_file(model.preprocessing, path).to_json(),
        "required": model.required,
        "scorer": model.scorer.kind,
        **model.scorer.to_json(),
    }
    tail: dict[str, Any] = {}
    if model.expectations is not None:
        tail["expects"] = model.expectations.to_json()
    if 0 < len(model.tuned_on) <= _MOST_FINGERPRINTS:
        packed = model.tuned_on.view(np.uint8).reshape(-1, 8)[:, :_FINGERPRINT_BYTES]
        tail["tuned_on"] = binascii.b2a_base64(packed.tobytes(), newline=False).decode()
    # One line per name. Without `indent` the compiled encoder runs, which matters for a million
    # weights; the values of a wide feature are then joined up again.
    weights = json.dumps(model.weights, ensure_ascii=False, separators=(",\n    ", ": "))[1:-1]
    weights = re.sub(r": \[[^]]*", lambda values: values[0].replace("\n    ", " "), weights)
    lines = [*_lines(head), f'  "weights": {{\n    {weights}\n  }}', *_lines(tail)]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _lines(members: dict[str, Any]) -> list[str]:
    return [f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in members.items()]


def fields_of(text: bytes, name: str) -> dict[str, Any]:
    """Those of the `Model` in a file of any released format."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not a model file: {error}") from None
    if not isinstance(data, dict) or "format" not in data:
        raise InputError(f'{name}: not a model file: it has no "format"')
    if not is_finite_number(data["format"]):
        raise InputError(f'{name}: not a model file: "format" must be a number, such as {FORMAT}')
    if data["format"] not in (1, FORMAT):
        raise InputError(
            f"{name}: this release reads models of format 1 to {FORMAT}; upgrade listnet-fast"
        )
    try:
        return _checked(from_format_1(data) if data["format"] == 1 else data)
    except (InputError, UnicodeError) as error:
        raise InputError(f"{name}: the model file is damaged: {error}") from None


def _checked(data: dict[str, Any]) -> dict[str, Any]:
    scorer = SCORERS[str(data.get("scorer", "linear"))]
    members = Members(data, "it", (*_MEMBERS, *scorer.members))
    if "weights" not in data:
        raise InputError('it has no "weights"')
    weights = checked_weights(members.get("weights", {}))
    "".join(weights).encode()  # JSON can spell lone surrogates, which are no text
    required: tuple[Any, ...] = members.get("required", ())
    for name in required:
        if not isinstance(name, str) or name not in weights:
            raise InputError(f'"{name}" is unknown')
    preprocessing = Preprocessing.from_json(data.get("reading", {}))
    for spec in preprocessing.features:
        if spec.kind not in FEATURES:
            raise InputError(f'there is no built-in feature "{spec.kind}" in this release')
    return {
        "weights": weights,
        "required": required,
        "preprocessing": preprocessing,
        "training": members.get("training", {}),
        "scorer": scorer.from_json(members, weights),
        "expectations": Expectations.from_json(data["expects"]) if "expects" in data else None,
        "tuned_on": _fingerprints(members.get("tuned_on", "")),
    }


def _fingerprints(text: str) -> Ints:
    try:
        packed = np.frombuffer(binascii.a2b_base64(text), np.uint8).reshape(-1, _FINGERPRINT_BYTES)
    except ValueError:
        raise InputError('"tuned_on" is cut or changed') from None
    whole = np.zeros((len(packed), 8), np.uint8)
    whole[:, :_FINGERPRINT_BYTES] = packed
    return np.sort(whole.view(np.int64).ravel())


def checked_weights(given: Mapping[str, Any]) -> Weights:
    """As Python's own floats, or lists of them. Nearly all of a million already are."""
    weights = dict(given)
    for name in [name for name, x in weights.items() if type(x) is not float or not isfinite(x)]:
        value = _plain(weights[name])
        if is_finite_number(value):
            weights[name] = float(value)
        elif isinstance(value, list) and value and all(map(is_finite_number, value)):
            weights[name] = list(map(float, value))
        else:
            raise InputError(f"the weight of {name} is not a finite number")
    return weights


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [x.item() if isinstance(x, np.generic) else x for x in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
