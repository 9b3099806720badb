"""Model files of earlier formats, rewritten as the current one before they are checked."""

from __future__ import annotations

from typing import Any

_MEMBERS = ("training", "reading", "required", "network", "weights")
_CONSENSUS = ("consensus", "posterior-", "pairwise-")
_READING = ("tokenize", "lowercase", "subwords", "features", "tokenize_source")


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 ignored the members that it did not know, and did not name its scorer."""
    new = {name: old[name] for name in _MEMBERS if name in old}
    new["scorer"] = "mlp" if "network" in old else "linear"
    if isinstance(reading := old.get("reading"), dict):
        new["reading"] = _reading({name: reading[name] for name in _READING if name in reading})
    return new


def _reading(reading: dict[str, Any]) -> dict[str, Any]:
    if isinstance(features := reading.get("features"), list):
        # Its consensus weights were learnt with no vote for a repeat.
        reading["features"] = [
            {"kind": kind, "options": {"distinct": True}}
            if str(kind).startswith(_CONSENSUS)
            else kind
            for kind in features
        ]
    # It listed both markers for any plain references. One alone says how the lists are segmented.
    if isinstance(subwords := reading.get("subwords"), list) and len(subwords) == 1:
        reading["segmented"] = subwords
    return reading
