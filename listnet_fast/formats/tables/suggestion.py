"""What to say when the fields are missing or wrong: the columns, and the fields that they suggest.

Nothing is read by these guesses. They only appear in a message.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...errors import FieldsError, InputError, printable
from ..input import Input
from ..schema import feature_name
from .columns import EACH, UNNAMED, Column
from .fields import Fields, fields_of, replaced_roles, spelled
from .values import number_of

_SHOWN = 60  # columns

# The words in the names that each role usually has, the most telling first.
_WORDS = {
    "id": "qid seg segment utt sent task problem id idx index key uid",
    "text": "hyp hyps hypothesis hypotheses candidate candidates completion completions response "
    "responses reply replies generation generations sample samples prediction predictions "
    "translation translations mt solution solutions text texts content output outputs answers",
    "references": "reference references ref refs gold truth transcript transcription label "
    "target tgt output",
    "target": "correct passed pass success label labels target targets relevance",
    "score": "logprob logprobs logp score scores",
    "source": "source src prompt question instruction query original orig article",
    "maker": "system sys model worker rater judge annotator",  # of a candidate or a rating
}


def holds_numbers(column: Column) -> bool:
    """Truth values count, as do texts that spell numbers."""
    numbers = [number_of(str(value)) for value in column.examples[:50]]
    return None not in numbers and not all(math.isnan(x or 0) for x in numbers)


def _is_text(column: Column) -> bool:
    return any(isinstance(value, str) for value in column.examples)


def _is_prose(column: Column) -> bool:
    return _is_text(column) and not holds_numbers(column)


def _variety(column: Column) -> float:
    """The share of its values that are distinct."""
    return len(set(map(str, column.examples))) / len(column.examples)


def _named(role: str, columns: Iterable[Column]) -> Column | None:
    words = [(x, [y.lower() for y in re.findall("[A-Z]*[a-z]*", _last_key(x))]) for x in columns]
    return next((x for word in _WORDS[role].split() for x, parts in words if word in parts), None)


def _last_key(column: Column) -> str:
    return column.name.rpartition(".")[2] if len(column.steps) > 1 else column.name


def _text_column(columns: Sequence[Column]) -> Column | None:
    texts = [x for x in columns if _is_text(x) and not _is_reference(x)]
    nested = [x for x in texts if x.depth == 1 and x.width > 1]
    nested += filter(None, map(_picked, texts))
    texts = nested or [x for x in texts if x.depth == 0 and _is_prose(x)]
    texts = [x for x in texts if not _named("source", [x])] or texts
    texts = [x for x in texts if _variety(x) > 0.1] or texts
    return _named("text", texts) or max(texts, key=_distinct_length, default=None)


def _picked(column: Column) -> Column | None:
    """Where each candidate is an array: the first of a text and its scores, or a chat's reply."""
    key = column.key
    if column.steps == (key, EACH, EACH, "content"):
        return replace(column, steps=(f"{key}.*.-1", EACH, "content"))
    are_texts = [isinstance(value, str) for value in column.examples]
    if column.steps == (key, EACH, EACH) and are_texts[0] and not all(are_texts):
        return replace(column, steps=(f"{key}.*.0", EACH))
    return None


def _is_reference(column: Column) -> bool:
    return re.search("ref|gold|truth|messages|prompt", column.name.lower()) is not None


def _distinct_length(column: Column) -> int:
    return sum(map(len, set(map(str, column.examples))))


def _id_column(columns: Sequence[Column]) -> Column | None:
    """It repeats, unless the rows of a list lie so far apart that the first rows do not show it."""
    columns = [x for x in columns if x.depth == 0 and not _named("maker", [x])]
    repeating = [x for x in columns if 1 / len(x.examples) < _variety(x) < 0.75]
    sources = [x for x in columns if _is_prose(x) and _named("source", [x])]
    found = _named("id", repeating) or _named("source", sources) or _named("id", columns)
    prose = list(filter(_is_prose, repeating)) or list(filter(_is_prose, columns))
    return found or max(prose, key=_distinct_length, default=None)


def _is_of_list(column: Column, key: Column | None) -> bool:
    """Whether it has one value for each id, as far as the examples show."""
    if key is None or len(key.examples) != len(column.examples):
        return True
    pairs = set(zip(map(str, key.examples), map(str, column.examples), strict=True))
    return len(pairs) == len(dict(pairs))


def _side_by_side(column: Column, columns: Sequence[Column]) -> list[Column]:
    """Those named alike but for a number or an outer key: hyp1 and hyp2, a.text and b.text."""

    def pattern(x: Column) -> tuple[str, int, int]:
        return re.sub(r"\d+", "0", _last_key(x)), len(x.steps), x.depth

    return [x for x in columns if pattern(x) == pattern(column)]


def suggested_fields(columns: Sequence[Column], needs_id: bool) -> Fields:
    """Empty if the columns do not show which are the texts and the lists."""
    columns = [x for x in columns if x.examples and x.name]
    text = _text_column(columns)
    if text is None:
        return {}
    texts = [text]
    if needs_id and not text.depth and not text.key.startswith(UNNAMED):
        texts = _side_by_side(text, list(filter(_is_prose, columns)))
    others, key = [x for x in columns if x not in texts], None
    if needs_id and not text.depth and len(texts) == 1 and not (key := _id_column(others)):
        return {}
    found = {"id": [key] if key else [], "text": texts}
    numbers = [x for x in others if x.depth == text.depth and x is not key and holds_numbers(x)]
    for role in ("score", "target"):
        if first := _named(role, numbers):
            some = _side_by_side(first, numbers) if len(texts) > 1 else [first]
            found[role] = some if len(some) == len(texts) else []
    sentences = [x for x in others if x.depth == 0 and _is_prose(x) and _is_of_list(x, key)]
    arrays = [x for x in others if x.depth == 1 and _is_text(x) and "ref" in x.name.lower()]
    if not found.get("target") and (references := _named("references", arrays + sentences)):
        found["references"] = [references]
    return {role: [column.name for column in some] for role, some in found.items() if some}


def listing(columns: Sequence[Column]) -> str:
    names = [printable(x.name) + " (array)" * bool(x.depth) for x in columns if x.name]
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return f"Its columns are {', '.join(names[:_SHOWN])}{more}"


def missing_fields(cause: str, table: str, columns: Sequence[Column], files: Input) -> InputError:
    """It lists the columns, and the user's fields with those that seem to be missing."""
    cause = f"{table}: {cause}. {listing(columns)}"
    given = fields_of(files)
    fields = suggested_fields(columns, needs_id=files.per_source is None)
    taken = {name for names in given.values() for name in names}
    replaced = replaced_roles(files)
    if "text" in given and len(given["text"]) != len(fields.get("text", ())):
        fields = {}
    fields = {
        x: names for x, names in fields.items() if x not in replaced and names[0] not in taken
    }
    fields |= given
    if "text" not in fields or fields == given:
        return InputError(
            f"{cause}. Name that of the candidates as the field text, and with one row per "
            "candidate, that which is the same within a list as the field id"
        )
    cause += ". Further scores can each be a field of the role feature. Going by the names, try:"
    error = FieldsError(f"{cause} {printable(spelled(fields, files.in_memory))}")
    error.cause, error.table = cause, table
    error.fields = tuple(f"{role}={name}" for role, names in fields.items() for name in names)
    numeric = filter(holds_numbers, columns)
    error.features = {feature_name(key): x.name for x in numeric for key in (_last_key(x), x.name)}
    return error
