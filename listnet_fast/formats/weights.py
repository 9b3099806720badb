"""Decoders' weights files: moses.ini, dense-init, "name value" and "name=value"."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..errors import InputError, at, quoted
from .schema import ColumnGroup
from .streams import Path, name_of, read_utf8

Named = Mapping[str, Sequence[float]]

# Up to release 1.0, moses.ini has a section for each label, with one number per line.
_OLD_SECTIONS = {
    "weight-d": "d",
    "weight-l": "lm",
    "weight-t": "tm",
    "weight-w": "w",
    "weight-generation": "g",
    "weight-i": "I",
    "weight-lex": "lex",
}
_HEADER = re.compile(r"^[ \t]*\[([-\w]+)\][ \t\r]*(?:#.*)?$", re.MULTILINE)
_NO_PLAIN_NAME = re.compile(r".*=|[-+]?[.\d]+(e[-+]?\d+)?")  # a label, or a number
_WORD = re.compile(r"[^ \t\r]+")  # a name may hold other kinds of space


class Line(NamedTuple):
    """A line of a moses.ini."""

    number: int
    text: str  # without its line end
    section: str
    words: list[str]  # before any comment; none for a section's header
    opens: bool


def written(value: float) -> str:
    """Exactly, and without the "+" at which mert-moses.pl stops reading a number."""
    return repr(float(value) + 0.0).replace("e+", "e")


def numbers(words: Sequence[str], name: str, line: int) -> list[float]:
    values = []
    for word in words:
        try:
            values.append(float(word))
        except ValueError:
            values.append(math.nan)
        if not math.isfinite(values[-1]):
            raise at(name, line, f"found {quoted(word)}, expected a finite number")
    return values


def read_weights(path: Path) -> dict[str, list[float]]:
    return parse_weights(read_utf8(path).decode(), name_of(path))


def parse_weights(text: str, name: str) -> dict[str, list[float]]:
    """The weights by feature name, from any of the kinds of file."""
    return _parse_ini(text, name) if _HEADER.search(text) else _parse_lines(text, name)


def _entries(words: list[str], name: str, line: int) -> Iterator[tuple[str, list[float]]]:
    """Those of a line: "name value", or any run of "name= value..." and "name=value"."""
    if len(words) == 2 and "=" not in words[1] and not _NO_PLAIN_NAME.fullmatch(words[0]):
        yield words[0], numbers(words[1:], name, line)
        return
    starts = [k for k, word in enumerate(words) if "=" in word[1:]]
    if starts[:1] != [0]:
        cause = 'expected "name= value...", "name=value" or "name value"'
        raise at(name, line, f"the line is {quoted(' '.join(words))}, {cause}")
    for start, stop in zip(starts, [*starts[1:], len(words)], strict=True):
        label, _, glued = words[start].rpartition("=")
        values = [glued, *words[start + 1 : stop]] if glued else words[start + 1 : stop]
        if not values:
            raise at(name, line, f"{quoted(label)} has no value")
        yield label, numbers(values, name, line)


def _parse_lines(text: str, name: str) -> dict[str, list[float]]:
    """In a dense-init file the columns of a wide feature repeat its label, line after line."""
    weights: dict[str, list[float]] = {}
    last = key = ""
    for number, line in enumerate(text.split("\n"), 1):
        words = _WORD.findall(line)
        if not words or words[0].startswith("#"):
            continue
        words = words[: words.index("#")] if "#" in words else words
        for label, values in _entries(words, name, number):
            if not words[0].endswith("="):
                weights[label], last = values, ""
                continue
            if label != last:
                last, key, occurrence = label, label, 1
                while key in weights:
                    occurrence += 1
                    key = f"{label}#{occurrence}"
            weights.setdefault(key, []).extend(values)
    return weights


def _ini_lines(text: str) -> Iterator[Line]:
    section = ""
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        header = _HEADER.match(line)
        section = header[1] if header else section
        words = [] if header else _WORD.findall(line.partition("#")[0])
        yield Line(number, line.removesuffix("\r"), section, words, bool(header))


def _tuneable(lines: Sequence[Line]) -> dict[str, list[bool]]:
    """Which components are in the n-best lists, for the features that hide some."""
    found: dict[str, list[bool]] = {}
    unnamed: dict[str, int] = {}
    for line in lines:
        if line.section == "feature" and line.words:
            kind, settings = line.words[0], dict(w.partition("=")[::2] for w in line.words[1:])
            if "name" not in settings:
                unnamed[kind] = unnamed.get(kind, -1) + 1
                settings["name"] = f"{kind}{unnamed[kind]}"
            if "tuneable-components" in settings:
                flags = settings["tuneable-components"].lower().split(",")
                found[settings["name"]] = [flag in ("true", "t", "yes", "y", "1") for flag in flags]
    return found


def _stated(lines: Sequence[Line], name: str) -> dict[str, list[float]]:
    """The weights as they stand in the file, untuneable ones included."""
    weights: dict[str, list[float]] = {}
    for line in lines:
        if line.words and line.section == "weight":
            weights.update(_entries(line.words, name, line.number))
        elif line.words and line.section in _OLD_SECTIONS:
            values = numbers(line.words, name, line.number)
            weights.setdefault(_OLD_SECTIONS[line.section], []).extend(values)
    for label, flags in _tuneable(lines).items():
        if len(weights.get(label, flags)) != len(flags):
            raise InputError(f"{name}: {label} has not one weight for each of its components")
    return weights


def _parse_ini(text: str, name: str) -> dict[str, list[float]]:
    lines = list(_ini_lines(text))
    weights = _stated(lines, name)
    for label, flags in _tuneable(lines).items():
        if label in weights:
            weights[label] = [x for x, shown in zip(weights[label], flags, strict=True) if shown]
    for line in lines:
        if line.words and line.section == "weight-file":
            path = " ".join(line.words)
            for label, values in _parse_lines(read_utf8(path).decode(), path).items():
                weights[label] = [values[0] + weights.get(label, [0])[0]]  # the decoder adds them
    return weights


def _labelled(label: str, values: Sequence[float]) -> str:
    return f"{label}= {' '.join(map(written, values))}"


def dense_text(weights: Named) -> str:
    """A dense-init file."""
    return "".join(
        f"{_labelled(ColumnGroup(name).label, [value])}\n"
        for name, values in weights.items()
        for value in values
    )


def column_text(weights: Named, between: str) -> str:
    """A line for each column: its name, `between`, and its weight."""
    return "".join(
        f"{column}{between}{written(value)}\n"
        for name, values in weights.items()
        for column, value in zip(ColumnGroup(name, len(values)).columns, values, strict=True)
    )


def ini_text(dense: Named, sparse: Named, original: str = "[weight]", name: str = "") -> str:
    """A copy of a moses.ini with these weights. Sparse ones take the place of all that it had.

    Comments within [weight] move above it, because Moses' rescore.py cannot read past them.
    """
    lines, weights = list(_ini_lines(original)), {**dense, **sparse}
    stated, sections = _stated(lines, name), {line.section for line in lines}
    if sections == {""}:
        raise InputError(f"{name}: not a moses.ini: it has no [section]")
    for label in weights:
        if "#" in label:
            why = "its label stands twice" if label in dense else '"#" starts a comment there'
            raise InputError(f"a moses.ini cannot hold {quoted(label)}: {why}; use another format")
    hidden = _tuneable(lines)
    for label in dense.keys() & stated.keys():
        flags = hidden.get(label, [True] * len(stated[label]))
        if sum(flags) != len(dense[label]):
            raise InputError(
                f"{name}: {label} has {sum(flags)} tuneable weights, the model {len(dense[label])}"
            )
        new = iter(dense[label])
        weights[label] = [
            next(new) if on else x for x, on in zip(stated[label], flags, strict=True)
        ]
    functions = {word[5:] for line in lines for word in line.words if word.startswith("name=")}
    old = {_OLD_SECTIONS[section] for section in sections & _OLD_SECTIONS.keys()}
    table = {
        label: values
        for label, values in stated.items()
        if not sparse or "_" not in label or label in functions or len(values) > 1
    } | weights
    block = [
        "#" + line.text.partition("#")[2]
        for line in lines
        if line.section == "weight" and "#" in line.text
    ]
    entries = [_labelled(label, values) for label, values in table.items() if label not in old]
    block += ["[weight]", *entries] if entries else []
    out: list[str] = []
    pending = {label: iter(table[label]) for label in old & table.keys()}
    for line in lines:
        if line.section == "weight":
            out += block if line.text.strip() else [*block, ""]
            block = []
        elif line.words and line.section in _OLD_SECTIONS:
            values = (next(pending[_OLD_SECTIONS[line.section]]) for _ in line.words)
            out.append(" ".join([*map(written, values), *re.findall("#.*", line.text)]))
        elif line.section == "weight-file" and sparse and (line.words or line.opens):
            out.append(f"# {line.text}")
        else:
            out.append(line.text)
    return "".join(line + ("\r\n" if "\r\n" in original else "\n") for line in out + block)
