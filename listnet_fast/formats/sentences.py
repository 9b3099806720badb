"""Files with one sentence per list, references or sources, and which line belongs to which list."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import keyed, parsing
from .._support.arrays import Ints, offsets_of
from .._support.texts import TextLists, Texts
from ..errors import InputError, at, note, quoted
from .base import Source
from .speech.archive import whole_lines
from .streams import LONE_CR, NOT_UTF8, Path, ends_lines_with_cr, name_of, read_chunks
from .text.faults import explain
from .wrappers import Entry, Wrappers, keyed_entries, manifest_texts, tab_columns, trn_entries

_NEED_KEYS = 'lists with string ids need lines "id text" or "text (id)"'


class References(NamedTuple):
    sentences: TextLists  # all of them, with a list or without
    places: Ints  # each list's among them
    names: Sequence[str]  # of their files


def read_lines(path: Path, encoding: str) -> Texts:
    """Only a line feed ends a line; a carriage return before it is dropped."""
    return Texts.concatenate(list(lines_in(path, encoding)))


def lines_in(path: Path, encoding: str) -> Iterator[Texts]:
    """The same, some at a time."""
    name, count = name_of(path), 0
    for piece in whole_lines(read_chunks(path, encoding), name):
        if not count and b"\0" in piece[:4]:
            raise at(name, 1, NOT_UTF8)
        if not count and ends_lines_with_cr(piece[:-1]):
            raise at(name, 1, LONE_CR)
        lines = Texts.spans(piece, *keyed.line_spans(piece))
        try:
            parsing.check_texts(lines)
        except parsing.Fault as fault:
            raise at(name, count + fault.place + 1, explain(fault)) from None
        count += len(lines)
        yield lines
    if not count:
        raise InputError(f"{name}: the file is empty")


def read_sentences(
    paths: Sequence[Path], source: Source, encoding: str, kind: str
) -> tuple[TextLists, Ints]:
    """One group per sentence, with its line from every file, and the sentence of each list.

    `kind` is what messages call a line. A "source" may look like anything, so it has no wrappers.
    """
    files, names = [read_lines(path, encoding) for path in paths], list(map(name_of, paths))
    wrappers, named = Wrappers(source), zip(files, names, strict=True)
    if source.keys is not None:
        files = [_for_keys(lines, name, source, wrappers, kind) for lines, name in named]
        return line_by_line(files, names), source.ids
    if kind != "source":
        files = [_unwrapped(lines, name, wrappers) for lines, name in named]
    ids, positions = np.unique(source.ids, return_inverse=True)
    numbered = [texts for lines in files if (texts := _by_number(lines, ids))]
    if len(numbered) == len(files):
        return line_by_line(numbered, names), positions
    sentences = line_by_line(files, names)
    filled = max(len(lines.without_blank_ending()) for lines in files)
    return sentences, _positions(source, len(sentences), filled, names[0], kind)


def read_reference_files(paths: Sequence[Path], source: Source, encoding: str) -> References:
    """A file may hold several references to a line, parted by tabs."""
    sentences, places = read_sentences(paths, source, encoding, "reference")
    names, wrappers = list(map(name_of, paths)), Wrappers(source)
    if ord("\t") not in sentences.texts.joined():
        return References(sentences, places, names)
    columns: list[Texts] = []
    labels = []
    for k, name in enumerate(names):
        lines = sentences.texts.take(sentences.bounds[:-1] + k)
        in_file = tab_columns(lines) if wrappers.has_columns(lines) else [lines]
        columns += in_file
        if len(in_file) == 1:
            labels.append(name)
        else:
            labels += [f"column {number} of {name}" for number in range(1, len(in_file) + 1)]
            note(f"{name}: each line is read as {len(in_file)} references, parted by tabs")
    return References(line_by_line(columns, labels), places, labels)


def _unwrapped(lines: Texts, name: str, wrappers: Wrappers) -> Texts:
    """The texts in the file's own order. The lists have numbers, so no key can name one."""
    if wrappers.is_manifest(lines):
        return manifest_texts(lines, name)
    if wrappers.is_trn(lines):
        return Texts.of(entry.text for entry in trn_entries(lines, name))
    if wrappers.is_keyed(lines):
        return Texts.of("".join(line.split(None, 1)[1:]) for line in lines if line.strip())
    return lines


def _for_keys(lines: Texts, name: str, source: Source, wrappers: Wrappers, kind: str) -> Texts:
    """The texts in the order of the source's keys."""
    assert source.keys is not None
    if kind != "source" and wrappers.is_manifest(lines):
        texts = manifest_texts(lines, name)
        if len(texts) != len(source.keys):
            raise InputError(
                f"{name} has {len(texts):,} lines, but {source.name} has {len(source.keys):,} "
                "lists; a manifest has no ids, so it needs a line for each list, in their order"
            )
        return texts
    keys = set(source.keys)
    if wrappers.is_trn(lines) and not any(entry.key in keys for entry in keyed_entries(lines)):
        entries = [_without_speaker(entry, keys) for entry in trn_entries(lines, name)]
        return _by_key(entries, name, source, kind)
    return _by_key(keyed_entries(lines), name, source, kind)


def _without_speaker(entry: Entry, keys: set[str]) -> Entry:
    """sclite wants the speaker at the start of an id, so ESPnet writes "speaker-utterance"."""
    key = entry.key
    while key and key not in keys:
        key = key.partition("-")[2]
    return entry._replace(key=key) if key else entry


def _by_key(entries: Iterable[Entry], name: str, source: Source, kind: str) -> Texts:
    """The text of each of the source's keys, then a blank one for each line that is left over."""
    assert source.keys is not None
    texts: dict[str, str] = {}
    for line, key, text in entries:
        if key in texts:
            raise at(name, line, f"the id {quoted(key)} stands twice; {_NEED_KEYS}")
        texts[key] = text
    found = [texts.get(key) for key in source.keys]
    absent = np.array([text is None for text in found])[source.ids]
    if absent.any():
        raise source.error(int(absent.argmax()), f"{name} has no {kind} for this id; {_NEED_KEYS}")
    return Texts.of([text or "" for text in found] + [""] * (len(texts) - len(found)))


def _by_number(lines: Texts, ids: Ints) -> Texts | None:
    """Like `_by_key`, if every line starts with a number of its own and all ids are among them."""
    texts: dict[int, str] = {}
    for _, key, text in keyed_entries(lines) if lines[0].lstrip()[:1].isdigit() else ():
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
        lists = source.sentences or ids.max() + 1
        if not filled <= lists <= count:
            is_counted = source.files and not source.format.delimits_texts
            advice = "; check --per-source" if is_counted else ""
            raise InputError(
                f"{name} has {count:,} lines, but {source.name} has {lists:,} lists{advice}"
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


def common_length(sizes: Sequence[int], filled: Sequence[int], names: Sequence[str]) -> int:
    """Of files with so many lines. Only those from `filled` on, all blank, may be left over."""
    count = min(sizes)
    for name, size, needed in zip(names, sizes, filled, strict=True):
        if needed > count:
            short = names[sizes.index(count)]
            raise InputError(f"{short} has {count:,} lines, but {name} has {size:,}")
    return count


def line_by_line(files: Sequence[Texts], names: Sequence[str]) -> TextLists:
    """List i holds line i of every file."""
    sizes = list(map(len, files))
    count = common_length(sizes, [len(lines.without_blank_ending()) for lines in files], names)
    order = (np.arange(count)[:, None] + offsets_of(sizes)[:-1]).ravel()
    texts = files[0] if len(files) == 1 else Texts.concatenate(files).take(order)
    return TextLists(texts, np.arange(count + 1) * len(files))
