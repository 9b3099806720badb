"""From a batch of records to a column's values, as texts or numbers."""

from __future__ import annotations

import re
from typing import Any, NamedTuple, SupportsInt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._support.arrays import Doubles, Flags, Ints, offsets_of
from ..._support.texts import Texts
from ...errors import quoted
from .columns import EACH, Column

TRUTHS = {
    **dict.fromkeys(["true", "yes", "pass", "passed", "correct"], 1.0),
    **dict.fromkeys(["false", "no", "fail", "failed", "incorrect", "wrong"], 0.0),
}
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}

_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity)", re.ASCII)
_GROUPED = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"  # 1,234 may be a thousand, or little more than one


class ValueFault(Exception):
    """A value that cannot be used, and its place among those that were being looked at."""

    def __init__(self, place: SupportsInt, cause: str) -> None:
        self.place, self.cause = int(place), cause


class Values(NamedTuple):
    """A column's values end to end, and the sizes of the arrays around them, outermost first."""

    items: pa.Array
    sizes: list[Ints]

    def record_of(self, place: int) -> int:
        """The one that holds an item."""
        for sizes in reversed(self.sizes):
            place = int(np.searchsorted(sizes.cumsum(), place, "right"))
        return place


def is_array(kind: pa.DataType) -> bool:
    return type(kind) in (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())


# Arrow's own conversions to and from NumPy import pandas, which takes longer than most runs.
def as_numpy(array: pa.Array, dtype: Any) -> Any:
    """Whatever its buffer holds stands for a null."""
    if array.type != (kind := pa.from_numpy_dtype(dtype)):
        array = array.cast(kind, safe=False)
    return np.frombuffer(array.buffers()[1] or b"", dtype)[array.offset :][: len(array)]


def flags_of(truths: pa.Array) -> Flags:
    """A null is false."""
    flags: Flags = as_numpy(pc.and_kleene(truths, truths.is_valid()), np.uint8).view(np.bool_)
    return flags


def taken(array: pa.Array | pa.Table, places: Ints) -> Any:
    """A negative place gives a null."""
    valid = pa.py_buffer(np.packbits(places >= 0, bitorder="little"))
    indices = pa.py_buffer(np.ascontiguousarray(places, np.int64))
    return array.take(pa.Array.from_buffers(pa.int64(), len(places), [valid, indices]))


def values_of(batch: pa.Table, column: Column) -> Values:
    chunks = batch[column.key]
    items, sizes = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks(), []
    for step in column.steps[1:]:
        if isinstance(step, str):
            items = pc.struct_field(items, [step])
            continue
        counts = as_numpy(pc.list_value_length(items), np.int64) * flags_of(items.is_valid())
        items = items.flatten()
        if step is EACH:
            sizes.append(counts)
        else:
            place = np.full(len(counts), step) if step >= 0 else counts + step
            is_there = (place >= 0) & (place < counts)
            items = taken(items, np.where(is_there, offsets_of(counts)[:-1] + place, -1))
    return Values(items.dictionary_decode() if pa.types.is_dictionary(items.type) else items, sizes)


def strings_of(items: pa.Array) -> pa.Array:
    """Numbers and dates are spelled out."""
    try:
        if "binary" not in str(items.type):
            return items.cast(pa.large_string())
    except pa.ArrowException:
        pass
    raise ValueFault(0, "holds neither texts nor numbers")


def trimmed(items: pa.Array) -> pa.Array:
    """Ids or answers as strings. Spaces around one do not count, and 7.0 is 7."""
    if pa.types.is_integer(items.type):
        return strings_of(items)
    strings = pc.utf8_trim_whitespace(strings_of(items))
    return pc.replace_substring_regex(strings, r"^(\d+)\.0+$", r"\1")


def texts_of(items: pa.Array) -> Texts:
    """A null is an empty text."""
    return Texts.concatenate([texts_in_place(items)])


def texts_in_place(items: pa.Array) -> Texts:
    """The same in Arrow's own buffer, which lacks the spare bytes that most kernels need."""
    strings = strings_of(items)
    if strings.null_count:  # there may be bytes under a null, which are not copied
        strings = taken(strings, np.arange(len(strings)))
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets or bytes(8), np.int64)[strings.offset :][: len(strings) + 1]
    return Texts(np.frombuffer(data or b"", np.uint8), bounds)


def number_of(text: str) -> float | None:
    """NaN for a missing value, and None for what is no number."""
    word = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(word):
        return float(word.replace(",", "."))
    return np.nan if word in MISSING else TRUTHS.get(word)


class NumberReader:
    """Reads one column, batch after batch. A missing value is NaN.

    A comma is a decimal comma if no number of the column has a point, and if either the cells
    are divided by semicolons or some number cannot be thousands, as 1,234 can.
    """

    def __init__(self, between_semicolons: bool) -> None:
        self.has_commas = self._has_points = False
        self._commas_are_decimal = between_semicolons

    def __call__(self, items: pa.Array) -> Doubles:
        return _with_nan(items) if is_number(items.type) else self._parsed(strings_of(items))

    def _parsed(self, strings: pa.Array) -> Doubles:
        data = np.frombuffer(strings.buffers()[2] or b"", np.uint8)
        spelled = strings
        if ord(",") in data and (commas := flags_of(pc.match_substring(strings, ","))).any():
            self._check_commas(strings, commas)
            spelled = pc.replace_substring(strings, ",", ".")
        if not self._has_points and ord(".") in data:
            self._has_points = bool(flags_of(pc.match_substring(strings, ".")).any())
        try:
            numbers = _with_nan(spelled.cast(pa.float64()))
        except pa.ArrowInvalid:
            numbers = _one_by_one(strings)
        if self.has_commas and self._has_points:
            place = flags_of(pc.match_substring_regex(strings, "[.,]")).argmax()
            raise ValueFault(place, "has numbers with a comma and with a point; use only one")
        return numbers

    def _check_commas(self, strings: pa.Array, commas: Flags) -> None:
        self.has_commas = True
        if not self._commas_are_decimal:
            if (commas == flags_of(pc.match_substring_regex(strings, _GROUPED))).all():
                found = quoted(strings[int(commas.argmax())].as_py())
                cause = f"is {found}, whose comma may mark decimals or thousands"
                raise ValueFault(int(commas.argmax()), f"{cause}; save the numbers without commas")
            self._commas_are_decimal = True


def _with_nan(numbers: pa.Array) -> Doubles:
    found: Doubles = as_numpy(numbers, np.float64)
    return np.where(flags_of(numbers.is_valid()), found, np.nan) if numbers.null_count else found


def _one_by_one(strings: pa.Array) -> Doubles:
    """Each distinct text is looked at once."""
    coded = strings.dictionary_encode(null_encoding="encode")
    words, codes = coded.dictionary.to_pylist(), as_numpy(coded.indices, np.int64)
    numbers = [number_of(word or "") for word in words]
    if None in numbers:
        code = numbers.index(None)
        cause = f"is {quoted(words[code])}, expected a number, true or false, or pass or fail"
        raise ValueFault((codes == code).argmax(), cause)
    found: Doubles = np.array(numbers)[codes]
    return found
