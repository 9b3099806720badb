"""What is done to lists before they are scored, in training and again in rescoring."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._support.members import Members
from ..errors import InputError

SUBWORD_MARKERS: tuple[str, ...] = ("bpe", "sentencepiece")
SUITABLE = "auto"  # in place of a tokeniser: the one that suits the script of the lists at hand

_RECORDED = ("kind", "label", "options")


class FeatureSpec(NamedTuple):
    """A feature to compute, with all the settings that its values depend on.

    Args:
        kind: One of the names of `--add`, or a kind of model, such as "neural".
        label: What to call it, where one kind can be added several times.
        options: The settings of this kind, such as {"model": "openai-community/gpt2"}.
        function: The user's own, for the kind "function". No file holds it.
    """

    kind: str
    label: str = ""
    options: Mapping[str, Any] = {}
    function: Callable[..., Any] | None = None

    @property
    def name(self) -> str:
        """That of its weight in a model."""
        return f"@{self.label or self.kind}"

    def to_json(self) -> str | dict[str, Any]:
        if not self.label and not self.options:
            return self.kind
        return {name: getattr(self, name) for name in _RECORDED if getattr(self, name)}

    @classmethod
    def from_json(cls, data: Any) -> FeatureSpec:
        if isinstance(data, str):
            return cls(data)
        members = Members(data, 'an item of "features"', _RECORDED)
        return cls(members.get("kind", ""), members.get("label", ""), members.get("options", {}))


class Preprocessing(NamedTuple):
    tokenize: str = "13a"  # for computed features; the metric has its own
    lowercase: bool = False
    subwords: tuple[str, ...] = ()  # the markers to undo, where hypotheses are segmented with them
    features: tuple[FeatureSpec, ...] = ()
    tokenize_source: str = "13a"
    segmented: tuple[str, ...] = ()  # the markers that the tuning set was segmented with
    text_norm: str = "none"

    def has(self, *kinds: str) -> bool:
        """Whether a feature is of one of these kinds."""
        return any(spec.kind in kinds for spec in self.features)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"features": [spec.to_json() for spec in self.features]}

    @classmethod
    def from_json(cls, data: Any) -> Preprocessing:
        found = Members.record(cls, data, '"reading"')
        for marker in found.subwords + found.segmented:
            if marker not in SUBWORD_MARKERS:
                raise InputError(f'"{marker}" is unknown')
        return found._replace(features=tuple(map(FeatureSpec.from_json, found.features)))
