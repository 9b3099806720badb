"""The message for each fault that the compiled reader reports."""

from __future__ import annotations

from collections.abc import Sequence

from ..._kernels.names import MAX_NAMES
from ..._kernels.parsing import MAX_WORDS, Fault
from ...errors import quoted
from ..schema import ColumnGroup
from ..streams import LINE_TOO_LONG, NOT_UTF8

_NO_IDS = "; if the file has N lines per source and no ids, give --per-source N"
_SHAPES = {
    "bars": '"id ||| text ||| features ||| total"' + _NO_IDS,
    "id-text": '"id ||| text"',
    "text-score": "the text, a tab and a score",
    "score-text": '"score ||| text"',
    "fairseq-h": "H-id, a score and the text",
    "fairseq-d": "D-id, a score and the text",
    "svmlight": '"target qid:id index:value ..."',
    "json": 'one object like {"id": "a", "text": "...", "features": {"name": -1.5}}',
    "sockeye": '"sentence_id", "translation", "score", and as many "scores" as "translations"',
}


def _label(label: bytes | str) -> str:
    return quoted(label)[1:-1] or "the unlabelled group"


def explain(fault: Fault, style: str = "bars", groups: Sequence[ColumnGroup] = ()) -> str:
    label, token, plural = _label(fault.label), quoted(fault.token), "s" * (fault.found != 1)
    if fault.kind == "missing feature":
        missing = _label(groups[fault.group].label)
        return f"{missing} is missing, but is required on every line (or as --feature NAME=FILE)"
    return {
        "file changed": "the file changed while it was being read",
        "line too long": LINE_TOO_LONG,
        "text too long": f"the text is past the limit of {MAX_WORDS:,} words or 1 MiB",
        "too many names": f"the ids or feature names are past the limit of {MAX_NAMES:,}",
        "wrong shape": f"found {token}, expected {_SHAPES.get(style)}",
        "too few fields": f"the line has fewer fields than the others: {token}",
        "not utf-8": NOT_UTF8,
        "not a number": f"{label if fault.label else 'a feature'} is {token}, expected a number",
        "bad total": f"the total is {token}, expected a number",
        "wrong width": f"{label} has {fault.found} value{plural}, expected {fault.expected}",
        "extra feature": f"{label} is extra: other lines lack it, or have it fewer times",
        "bad target": f"the target is {token if fault.token else 'missing'}, expected a number",
        "bad json": f"{token} is not whole, valid JSON; expected {_SHAPES['json']} on each line",
        "bad string": f"found {token}, expected a JSON string with valid escapes",
        "disagrees": f"an earlier line with this id has another {token[1:-1]}",
    }[fault.kind]
