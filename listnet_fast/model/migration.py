"""Model files of earlier formats, rewritten as the current one before they are checked."""

from __future__ import annotations

from typing import Any

_MEMBERS = ("training", "reading", "required", "network", "weights")
_READING = ("tokenize", "lowercase", "subwords", "features", "tokenize_source")


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 ignored the members that it did not know, and did not name its scorer."""
    new = {name: old[name] for name in _MEMBERS if name in old}
    new["scorer"] = "mlp" if "network" in old else "linear"
    if isinstance(reading := old.get("reading"), dict):
        new["reading"] = {name: reading[name] for name in _READING if name in reading}
    return new
