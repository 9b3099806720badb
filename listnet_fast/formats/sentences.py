"""Files with one sentence per list, references or sources, and which line belongs to which list."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence

import numpy as np

from .._kernels import parsing
from .._kernels.names import Names
from .._support.arrays import Ints, offsets_of
from .._support.texts import TextLists, Texts
from ..errors import InputError, at, quoted
from .base import Source
from .streams import LONE_CR, NOT_UTF8, Path, ends_lines_with_cr, name_of, read_utf8
from .text.faults import explain


def read_lines(path: Path, encoding: str) -> Texts:
    """Only a line feed ends a line; a carriage return before it is dropped."""
    name, text = name_of(path), read_utf8(path, encoding).replace(b"\n" + BOM_UTF8, b"\n")
    if not text:
        raise InputError(f"{name}: the file is empty")
    if b"\0" in text[:4]:
        raise at(name, 1, NOT_UTF8)
    if ends_lines_with_cr(text):
        raise at(name, 1, LONE_CR)
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    lines = Texts.spans(data, np.append(0, ends[:-1] + 1), ends - (data[ends - 1] == ord("\r")))
    try:
        parsing.check_texts(lines)
    except parsing.Fault as fault:
        raise at(name, fault.place + 1, explain(fault)) from None
    return lines


def _keyed(lines: Texts) -> Iterator[tuple[int, str, str]]:
    """The number, key and text of each line "key text", "key<TAB>text" or "key ||| text"."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            mark = None
            if re.match(r"[^\t]*?\|\|\|", line):
                mark = "|||"
            elif "\t" in line.strip():
                mark = "\t"
            key, *text = line.split(mark, 1)
            yield number, key.strip(), "".join(text).strip()


def _by_key(lines: Texts, name: str, source: Source, keys: Texts, kind: str) -> Texts:
    """The text of each key, then a blank one for each line that is left over."""
    advice = 'lists with string ids need lines "id text"'
    texts: dict[str, str] = {}
    for number, key, text in _keyed(lines):
        if key in texts:
            raise at(name, number, f"the id {quoted(key)} stands twice; {advice}")
        texts[key] = text
    known = Names()
    known.add(Texts.of(texts))
    found = known.find(keys).astype(np.int64)
    absent = found[source.ids] < 0
    if absent.any():
        raise source.error(int(absent.argmax()), f"{name} has no {kind} for this id; {advice}")
    spare = np.full(len(texts) - len(found), len(texts))
    return Texts.of([*texts.values(), ""]).take(np.append(found, spare))


def _by_number(lines: Texts, ids: Ints) -> Texts | None:
    """Like `_by_key`, if every line starts with a number of its own and all ids are among them."""
    texts: dict[int, str] = {}
    for _, key, text in _keyed(lines) if lines[0].lstrip()[:1].isdigit() else ():
        if not re.fullmatch("[0-9]{1,18}", key) or int(key) in texts:
            return None
        texts[int(key)] = text
    if not any(texts.values()) or not texts.keys() >= set(ids.tolist()):
        return None
    return Texts.of([*(texts[number] for number in ids.tolist()), *[""] * (len(texts) - len(ids))])


def _positions(source: Source, count: int, filled: int, name: str, kind: str) -> Ints:
    """Each list's line among `count` in the order of the ids, which are blank from `filled` on."""
    ids = source.ids
    if not source.format.has_ids:
        if not filled <= ids.max() + 1 <= count:
            raise InputError(
                f"{name} has {count:,} lines, but {source.name} has "
                f"{ids.max() + 1:,} lists; check --per-source"
            )
        return ids
    first_id = source.first_id
    if first_id is None:
        first_id = int(ids.min() == 1 and ids.max() in (count, filled))
    beyond = (ids < first_id) | (ids >= first_id + count)
    if beyond.any():
        position = int(beyond.argmax())
        held = f"{name} has {count:,} lines, for ids {first_id} to {first_id + count - 1}"
        raise source.error(position, f"id {ids[position]} has no {kind}: {held}")
    return ids - first_id


def read_sentences(
    paths: Sequence[Path],
    source: Source,
    encoding: str,
    kind: str = "reference",
) -> tuple[TextLists, Ints]:
    """One group per sentence, with its line from every file, and the sentence of each list."""
    files, names = [read_lines(path, encoding) for path in paths], list(map(name_of, paths))
    if (keys := source.keys) is not None:
        files = [_by_key(f, name, source, keys, kind) for f, name in zip(files, names, strict=True)]
        return line_by_line(files, paths), source.ids
    ids, positions = np.unique(source.ids, return_inverse=True)
    keyed = [texts for lines in files if (texts := _by_number(lines, ids))]
    if len(keyed) == len(files):
        return line_by_line(keyed, paths), positions
    sentences = line_by_line(files, paths)
    filled = max(len(lines.without_blank_ending()) for lines in files)
    return sentences, _positions(source, len(sentences), filled, names[0], kind)


def line_by_line(files: Sequence[Texts], paths: Sequence[Path]) -> TextLists:
    """List i holds line i of every file. Only blank lines at the end may be left over."""
    sizes, count = list(map(len, files)), min(map(len, files))
    for path, lines in zip(paths, files, strict=True):
        if len(lines.without_blank_ending()) > count:
            short = name_of(paths[sizes.index(count)])
            raise InputError(f"{short} has {count:,} lines, but {name_of(path)} has {len(lines):,}")
    order = (np.arange(count)[:, None] + offsets_of(sizes)[:-1]).ravel()
    texts = files[0] if len(files) == 1 else Texts.concatenate(files).take(order)
    return TextLists(texts, np.arange(count + 1) * len(files))
