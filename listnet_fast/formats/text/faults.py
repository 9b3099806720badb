"""The message for each fault that the compiled reader reports."""

from __future__ import annotations

from collections.abc import Sequence

from ..._kernels.names import MAX_NAMES
from ..._kernels.parsing import MAX_WORDS, Fault
from ...errors import counted, quoted
from ..schema import ColumnGroup
from ..streams import LINE_TOO_LONG, NOT_UTF8


def _label(label: bytes | str) -> str:
    return quoted(label)[1:-1] or "the unlabelled group"


def explain(fault: Fault, shape: str = "", groups: Sequence[ColumnGroup] = ()) -> str:
    """`shape` says how a line should look, and `groups` are those that the parser was given."""
    label, token = _label(fault.label), quoted(fault.token)
    if fault.kind == "missing feature":
        missing = _label(groups[fault.group].label)
        return f"{missing} is missing, but is required on every line (or as --feature NAME=FILE)"
    return {
        "file changed": "the file changed while it was being read",
        "line too long": LINE_TOO_LONG,
        "text too long": f"the text is past the limit of {MAX_WORDS:,} words or 1 MiB",
        "too many names": f"the ids or feature names are past the limit of {MAX_NAMES:,}",
        "wrong shape": f"found {token}, expected {shape}",
        "too few fields": f"the line has fewer fields than the others: {token}",
        "not utf-8": NOT_UTF8,
        "not a number": f"{label if fault.label else 'a feature'} is {token}, expected a number",
        "bad total": f"the total is {token}, expected a number",
        "wrong width": f"{label} has {counted(fault.found, 'value')}, expected {fault.expected}",
        "extra feature": f"{label} is extra: other lines lack it, or have it fewer times",
        "bad target": f"the target is {token if fault.token else 'missing'}, expected a number",
        "bad json": f"{token} is not whole, valid JSON; expected {shape} on each line",
        "bad string": f"found {token}, expected a JSON string with valid escapes",
        "key twice": f"{token} has a key twice",
        "disagrees": f"an earlier line with this id has another {token[1:-1]}",
    }[fault.kind]
