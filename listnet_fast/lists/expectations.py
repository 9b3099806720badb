"""What training found its lists to be like. Lists that are rescored are compared with it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._support.members import Members
from ..errors import InputError


class FeatureProfile(NamedTuple):
    """One dense column, as a sample of lists showed it."""

    spread: float = 0.0  # the geometric mean of its standard deviation within lists
    size: float = 0.0  # the same of its mean magnitude
    scatter: float = 0.0  # the standard deviation of the former's logarithm from list to list
    lists: int = 0  # in which it varied
    varies: float = 0.0  # the share of lists whose first two hypotheses differ in it
    present: float = 0.0  # the share of hypotheses in which it is not 0
    sign: int = 0  # 1 or -1 if nearly all its values have that sign
    partner: str = ""  # the column that it correlates with most, or "@rank"
    correlation: float = 0.0  # with that one, within lists


class Expectations(NamedTuple):
    first_id: int = 0
    total_sign: int = 1  # -1 if the decoder's total was a cost
    shapes: tuple[str, ...] = ()  # what nearly every text had, and was accepted as part of it
    features: Mapping[str, FeatureProfile] = {}  # by column

    def to_json(self) -> dict[str, Any]:
        features = {name: profile._asdict() for name, profile in self.features.items()}
        return self._asdict() | {"features": features}

    @classmethod
    def from_json(cls, data: Any) -> Expectations:
        found = Members.record(cls, data, '"expects"')
        profiles = {
            name: Members.record(FeatureProfile, profile, f"the profile of {name}")
            for name, profile in found.features.items()
        }
        for name, profile in profiles.items():
            if profile.lists < 0 or (profile.lists and min(profile.spread, profile.size) <= 0):
                raise InputError(f"the profile of {name} is impossible")
        return found._replace(features=profiles)
