"""What training gives, and rescoring takes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._support.arrays import Ints
from ..checks.overwriting import check_outputs
from ..features.models.function import Functions, with_functions
from ..features.models.paths import from_file
from ..formats.schema import TOTAL, ColumnGroup, feature_name
from ..formats.streams import Path, name_of, read_utf8, replacing
from ..lists.expectations import Expectations
from ..lists.preprocessing import Preprocessing
from ..scorers.linear import Scorer, Weights
from . import file

_HAS_SPACE = re.compile(r"[\x00-\x20]").search


@dataclass(frozen=True, eq=False)
class Model:
    """Weights by name, and how to read the lists that they apply to.

    `fit` and `Model.load` make one. To write one by hand, give the weights alone:
    `Model({"lm": 0.5, "@length": 0.1})`.

    Args:
        weights: On the features' own scale, with a list for a feature that has several values.
            Names that start with "@" are built in.
        required: The features that every hypothesis must have.
        preprocessing: The tokeniser, the subword markers to undo, and the features to compute.
        training: The settings and the steps that produced it. They do not affect its scores.
        scorer: What it adds to the weighted sum, if anything.
        expectations: What its tuning lists were like, which other lists are checked against.
        tuned_on: The fingerprints of its tuning sentences, in rising order.
        inputs: The files that it was trained on, which `save` does not overwrite.
    """

    weights: Weights
    required: tuple[str, ...] = ()
    preprocessing: Preprocessing = Preprocessing()
    training: Mapping[str, Any] = field(default_factory=dict)
    scorer: Scorer = Scorer()
    expectations: Expectations | None = None
    tuned_on: Ints = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    inputs: tuple[Path, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", file.checked_weights(self.weights))
        if _HAS_SPACE("".join(self.weights)):  # no line of a file can spell such a name
            weights = {_spelled(name): value for name, value in self.weights.items()}
            object.__setattr__(self, "weights", weights)
            object.__setattr__(self, "required", tuple(map(_spelled, self.required)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.to_json() == other.to_json()

    @property
    def is_trained(self) -> bool:
        """Whether a tuner made it. Otherwise it was written by hand."""
        return "method" in self.training

    @property
    def required_groups(self) -> list[ColumnGroup]:
        return [ColumnGroup(name, np.size(self.weights[name]), True) for name in self.required]

    @property
    def needs_total(self) -> bool:
        return bool(self.weights.get(TOTAL)) or any(g.name == TOTAL for g in self.scorer.inputs)

    def to_json(self, path: Path | None = None) -> str:
        """The text of its file at `path`, by default in the working directory."""
        return file.text_of(self, path)

    def save(self, path: Path, overwrite: bool = False) -> None:
        """Writes its file.

        Args:
            path: Where to. An existing file is replaced only once the new one is whole.
            overwrite: Allows `path` to be a file that the model was trained on, or a feature's.
        """
        if not overwrite:
            check_outputs([path], self.inputs, "give overwrite=True", self.preprocessing.features)
        with replacing(path) as output:
            output.write(self.to_json(path).encode())

    @classmethod
    def load(cls, path: Path, functions: Functions = ()) -> Model:
        """Reads the file at `path`, from this release or an earlier one. It runs no code, so
        Python features are passed in again as `functions`: a list, or a dictionary by label."""
        model = cls.parse(read_utf8(path), name_of(path), path)
        return replace(model, preprocessing=with_functions(model.preprocessing, functions))

    @classmethod
    def parse(cls, text: bytes, name: str, path: Path | None = None) -> Model:
        """The model in `text`, which messages call `name`. `path` is as for `to_json`."""
        fields = file.fields_of(text, name)
        fields["preprocessing"] = from_file(fields["preprocessing"], path)
        return cls(**fields)


def _spelled(name: str) -> str:
    return feature_name(name) if _HAS_SPACE(name) else name
