"""What to say when the fields are missing or wrong: the columns, and the fields that they suggest.

Nothing is read by these guesses. They only appear in a message.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ...errors import printable
from .columns import Column
from .fields import Fields, spelled
from .values import number_of

_SHOWN = 40  # columns

# The words in the names that each role usually has, the most telling first.
_WORDS = {
    "id": "qid seg segment utt id idx key uid prompt question query source src",
    "text": "hyp hyps hypothesis hypotheses candidate candidates completion completions response "
    "responses generation generations sample samples prediction predictions translation "
    "translations mt text texts content output outputs answers",
    "references": "reference references ref refs gold truth transcript transcription label "
    "target tgt output",
    "target": "correct passed pass success label labels target targets relevance",
    "score": "logprob logprobs logp score scores",
    "source": "source src prompt question instruction query",
}


def holds_numbers(column: Column) -> bool:
    """Truth values count, as do texts that spell numbers."""
    numbers = [number_of(str(value)) for value in column.examples[:50]]
    return None not in numbers and not all(math.isnan(x or 0) for x in numbers)


def _is_text(column: Column) -> bool:
    return any(isinstance(value, str) for value in column.examples)


def _variety(column: Column) -> float:
    """The share of values that differ from the one before."""
    values = column.examples
    return sum(a != b for a, b in pairwise(values)) / max(len(values) - 1, 1)


def _named(role: str, columns: Iterable[Column]) -> Column | None:
    words = [(x, re.findall("[a-z]+", _last_key(x).lower())) for x in columns]
    return next((x for word in _WORDS[role].split() for x, parts in words if word in parts), None)


def _last_key(column: Column) -> str:
    return column.name.rpartition(".")[2] if len(column.steps) > 1 else column.name


def _text_column(columns: Sequence[Column]) -> Column | None:
    texts = [x for x in columns if _is_text(x)]
    nested = [x for x in texts if x.depth == 1 and x.width > 1 and not _is_reference(x)]
    flat = [x for x in texts if x.depth == 0 and not holds_numbers(x) and not _is_reference(x)]
    varied = [x for x in nested or flat if _variety(x) > 0.3] or nested or flat
    return _named("text", varied) or max(varied, key=_mean_length, default=None)


def _is_reference(column: Column) -> bool:
    return re.search("ref|gold|truth|messages|prompt", column.name.lower()) is not None


def _mean_length(column: Column) -> float:
    return sum(len(str(value)) for value in column.examples) / len(column.examples)


def suggested_fields(columns: Sequence[Column]) -> Fields:
    """Empty if the columns do not show which are the texts and the lists."""
    text = _text_column(columns)
    if text is None:
        return {}
    others = [x for x in columns if x is not text and x.examples]
    of_list = [x for x in others if (x.depth == 0 if text.depth else _variety(x) < 0.75)]
    numbers = [x for x in others if x.depth == text.depth and holds_numbers(x)]
    sentences = [x for x in of_list if _is_text(x) and not holds_numbers(x)]
    found = {"id": None if text.depth else _named("id", of_list), "text": text}
    if not text.depth and found["id"] is None:
        return {}
    numbers = [x for x in numbers if x is not found["id"]]
    found["score"] = _named("score", numbers)
    found["target"] = _named("target", numbers)
    if found["target"] is None:
        arrays = [x for x in others if x.depth == 1 and _is_text(x) and "ref" in x.name.lower()]
        found["references"] = _named("references", arrays + sentences)
    found["source"] = _named("source", sentences)
    return {role: [column.name] for role, column in found.items() if column is not None}


def listing(columns: Sequence[Column]) -> str:
    names = [printable(x.name) + " (array)" * bool(x.depth) for x in columns[:_SHOWN] if x.name]
    more = f" and {len(columns) - _SHOWN:,} more" if len(columns) > _SHOWN else ""
    return f"Its columns are {', '.join(names)}{more}"


def advice(columns: Sequence[Column], given: Fields, in_python: bool) -> str:
    """The columns, and the user's fields with those that seem to be missing."""
    fields = suggested_fields(columns) | given
    if "text" not in fields:
        return (
            f"{listing(columns)}. Name that of the candidates as the field text, and with one row "
            "per candidate, that which is the same within a list as the field id"
        )
    return (
        f"{listing(columns)}. Further scores can each be a field of the role feature. Going by "
        f"the names, try: {printable(spelled(fields, in_python))}"
    )
