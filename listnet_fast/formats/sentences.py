"""Files with one sentence per list, references or sources, and which line belongs to which list."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from .._kernels.names import Names
from ..arrays import Ints
from ..errors import InputError, at
from ..texts import Groups, Texts
from .faults import quoted
from .source import Source
from .streams import Path, name_of, read_utf8

_KEYED = re.compile(r"\s*(.*?)\s*(?:\|\|\||\t)(.*)|\s*(\S+)(.*)", re.DOTALL)


def read_lines(path: Path, encoding: str) -> Texts:
    """Only a line feed ends a line; a carriage return before it is dropped."""
    text = read_utf8(path, encoding)
    if not text:
        raise InputError(f"{name_of(path)}: the file is empty")
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    return Texts.spans(data, np.append(0, ends[:-1] + 1), ends - (data[ends - 1] == ord("\r")))


def _by_key(lines: Texts, name: str, source: Source, keys: Texts, kind: str) -> Texts:
    """Each key's text, from lines of the form "key text", "key<TAB>text" or "key ||| text"."""
    texts: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if match := _KEYED.fullmatch(line):
            key, text = (part for part in match.groups() if part is not None)
            if key in texts:
                cause = (
                    f'the id {quoted(key)} stands twice; lists with string ids need lines "id text"'
                )
                raise at(name, number, cause)
            texts[key] = text.strip()
    known = Names()
    known.add(Texts.of(texts))
    found = known.find(keys).astype(np.int64)
    absent = found[source.ids] < 0
    if absent.any():
        cause = f'{name} has no {kind} for this id; lists with string ids need lines "id text"'
        raise source.error(int(absent.argmax()), cause)
    return Texts.of(texts.values()).take(found)


def read_sentences(
    paths: Sequence[Path],
    source: Source,
    encoding: str,
    first_id: int | None,
    kind: str = "reference",
) -> tuple[Groups, Ints]:
    """One group per sentence, with its line from every file, and the sentence of each list."""
    files = [read_lines(path, encoding) for path in paths]
    if source.keys is not None:
        names = map(name_of, paths)
        files = [
            _by_key(f, name, source, source.keys, kind)
            for f, name in zip(files, names, strict=True)
        ]
        first_id = 0
    sentences = line_by_line(files, paths)
    count, ids = len(sentences), source.ids
    if first_id is None:
        first_id = int(ids.min() == 1 and ids.max() == count)
    beyond = (ids < first_id) | (ids >= first_id + count)
    if beyond.any():
        position = int(beyond.argmax())
        held = (
            f"{name_of(paths[0])} has {count:,} lines, for ids {first_id} to {first_id + count - 1}"
        )
        raise source.error(position, f"id {ids[position]} has no {kind}: {held}")
    return sentences, ids - first_id


def line_by_line(files: Sequence[Texts], paths: Sequence[Path]) -> Groups:
    """Group i holds line i of every file."""
    count = len(files[0])
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != count:
            raise InputError(
                f"{name_of(path)} has {len(lines):,} lines, but {name_of(paths[0])} has {count:,}"
            )
    order = np.arange(count * len(files)).reshape(len(files), count).T.ravel()
    texts = files[0] if len(files) == 1 else Texts.concatenate(files).take(order)
    return Groups(texts, np.arange(count + 1) * len(files))
