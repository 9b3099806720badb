"""The message for each fault that the compiled reader reports."""

from __future__ import annotations

from collections.abc import Sequence

from .._kernels.names import MAX_NAMES
from .._kernels.parsing import MAX_WORDS, Fault
from .schema import Group
from .streams import LINE_TOO_LONG, NOT_UTF8

SHAPE = "id ||| text ||| features ||| total"


def quoted(text: bytes | str) -> str:
    """Input as it may appear in a message: short, and with control characters spelled out."""
    text = text if isinstance(text, str) else text[:200].decode(errors="replace")
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:40])
    return f'"{shown}{"..." * (len(text) > 40)}"'


def _label(label: bytes | str) -> str:
    return quoted(label)[1:-1] or "the unlabelled group"


def explain(fault: Fault, groups: Sequence[Group] = ()) -> str:
    label, token, plural = _label(fault.label), quoted(fault.token), "s" * (fault.found != 1)
    if fault.kind == "missing feature":
        return f"{_label(groups[fault.group].label)} is missing, but is required on every line"
    return {
        "file changed": "the file changed while it was being read",
        "line too long": LINE_TOO_LONG,
        "text too long": f"the text is past the limit of {MAX_WORDS:,} words or 1 MiB",
        "too many names": f"the ids or feature names are past the limit of {MAX_NAMES:,}",
        "no id": f'the line does not start with an id and "|||"; expected "{SHAPE}"',
        "too few fields": f"the line has fewer fields than the others: {token}",
        "not utf-8": NOT_UTF8,
        "not a number": f"{label if fault.label else 'a feature'} is {token}, expected a number",
        "bad total": f"the total is {token}, expected a number",
        "wrong width": f"{label} has {fault.found} value{plural}, expected {fault.expected}",
        "extra feature": f"{label} is extra: other lines lack it, or have it fewer times",
    }[fault.kind]
