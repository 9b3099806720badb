"""`Lists` as one file, which is untrusted when it is read.

A head is followed by the shards (executors/store.py) and by the manifest: a table with each
shard's record and checksum, the lists' fingerprints, the names of the sparse features, and JSON
for all else.
"""

from __future__ import annotations

import json
import os
import struct
import zlib
from typing import Any

import numpy as np

from .._kernels.names import Names
from .._support.arrays import Bytes, Doubles, Ints, offsets_of
from .._support.texts import Texts
from .._support.tokenizers import Tokenizer
from ..errors import InputError
from ..executors.budget import Budget
from ..executors.disk import DiskShards, MappedShards
from ..executors.store import Record, Store, aligned
from ..formats.counts import Counts
from ..formats.schema import ColumnGroup, width_of
from ..lists.container import Lists
from ..lists.expectations import Expectations
from ..lists.preprocessing import Preprocessing
from ..lists.shard import Shard
from ..metrics import METRICS
from .bounded import LIST_BYTES

FORMAT = 3

_MAGIC = b"listnet-fast lists\n\0"
# The magic, the format, the file's size, the manifest's place and checksum, and the sizes of its
# first four parts. On a machine with the other byte order it is another format.
_HEAD = struct.Struct(f"={len(_MAGIC)}sI7Q")
_TABLE_WIDTH = len(Record._fields) + 1
_VECTORS = ("spread", "extent", "scale")
_MALFORMED = (ValueError, AttributeError, TypeError, LookupError, OverflowError, RecursionError)


def write(descriptor: int, origin: list[object], lists: Lists) -> None:
    """`origin` is what the lists were made from; `read` gives them back only for the same."""
    store = Store(os.dup(descriptor), aligned(_HEAD.size))

    def add(shard: Shard) -> list[int]:
        record = store.write(shard)
        return [*record, zlib.crc32(store.mapped(record.offset, record.size).data)]

    table, names = np.array(list(lists.map(add)), np.int64), lists.sparse_names
    facts = {
        "origin": origin,
        "groups": lists.groups,
        "metric": [lists.metric.name, *lists.metric.tokenizer],
        "preprocessing": lists.preprocessing.to_json(),
        "counts": list(map(int, lists.counts)),
        "total_left_out": lists.total_left_out,
        "expectations": lists.expectations.to_json(),
        "gain_spread": lists.gain_spread,
        "unit": lists.unit,
        **{name: getattr(lists, name).tolist() for name in _VECTORS},
    }
    parts = [
        table.tobytes(),
        lists.fingerprints.tobytes(),
        names.offsets.tobytes(),
        names.data.tobytes(),
    ]
    manifest = b"".join([*parts, json.dumps(facts).encode()])
    manifest = manifest.ljust(aligned(len(manifest)))
    place = store.add([np.frombuffer(manifest, np.uint8)])
    head = _HEAD.pack(_MAGIC, FORMAT, store.end, place, zlib.crc32(manifest), *map(len, parts))
    os.pwrite(descriptor, head, 0)


def _refusal(path: str, state: str) -> InputError:
    return InputError(f"{path}: the cache is {state}; delete this file, and it will be made anew")


def _expect(condition: object, subject: str) -> None:
    if not condition:
        raise ValueError(f"wrong {subject}")


class _CheckedStore(Store):
    """Checks each shard when it is first read, so that opening reads none of them."""

    def __init__(self, path: str) -> None:
        super().__init__(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        self.path = path
        self.unchecked: dict[Record, tuple[int, int]] = {}  # the checksum, and the first list

    def read(self, record: Record, data: Bytes | None = None) -> Shard:
        data = self.mapped(record.offset, record.size) if data is None else data
        shard = record.shard(data)
        if (expected := self.unchecked.get(record)) is not None:
            try:
                _expect(zlib.crc32(data.data) == expected[0], "checksum of a shard")
                _check(shard, expected[1])
            except _MALFORMED as error:
                raise _refusal(self.path, f"damaged ({error})") from None
            self.unchecked.pop(record, None)
        return shard


def _check(shard: Shard, first: int) -> None:
    """A checksum can be forged, so the contents must make sense too."""
    _expect(np.array_equal(shard.ids, first + np.arange(len(shard.ids))), "ids")
    _expect(np.array_equal(np.append(0, shard.stop), np.append(shard.start, shard.rows)), "lists")
    _expect(shard.block is not None, "indices")  # making it checks every index
    for values in (shard.dense, shard.stats, shard.gain, shard.first, *(shard.sparse or ())[2:3]):
        _expect(np.isfinite([np.min(values, initial=0), np.max(values, initial=0)]).all(), "values")


def read(path: str, origin: list[object], budget: Budget, threads: int) -> Lists | None:
    """The lists, or None if the file is absent, of another format or from another origin."""
    try:
        store = _CheckedStore(path)
    except FileNotFoundError:
        return None
    held = os.fstat(store.descriptor).st_size
    head = os.pread(store.descriptor, _HEAD.size, 0) if held else b""
    if not _MAGIC.startswith(head[: len(_MAGIC)]):
        raise _refusal(path, "damaged (it does not begin like one)")
    if len(head) < _HEAD.size:
        raise _refusal(path, f"cut short ({held} bytes)")
    _, version, size, place, checksum, *sizes = _HEAD.unpack(head)
    if version != FORMAT:
        return None
    if held < size:
        raise _refusal(path, f"cut short ({held:,} of {size:,} bytes)")
    try:
        _expect(place + sum(sizes) < size == held, "size")
        manifest = store.mapped(place, size - place)
        _expect(zlib.crc32(manifest.data) == checksum, "checksum of the manifest")
        table, prints, offsets, text, rest = np.split(manifest, np.cumsum(sizes))
        facts = json.loads(rest.tobytes())
        if facts["origin"] != origin:
            return None
        rows = table.view(np.int64).reshape(-1, _TABLE_WIDTH)
        records = _records(rows, place)
        fields = _fields(facts, records, Texts(text.copy(), offsets.view(np.int64).copy()))
        fields["fingerprints"] = prints.view(np.int64).reshape(fields["counts"].lists, 2).copy()
    except _MALFORMED as error:
        raise _refusal(path, f"damaged ({error})") from None
    firsts = offsets_of([record.lists for record in records]).tolist()
    store.unchecked = dict(
        zip(records, zip(rows[:, -1].tolist(), firsts, strict=False), strict=True)
    )
    budget = budget.spending(LIST_BYTES * firsts[-1], "training on these lists")
    scaling = Shard.scaled, [(fields["scale"], fields["unit"])] * len(records)
    shards = DiskShards(store, records, budget, threads, [scaling])
    fits, counts = budget.holds(place), fields["counts"]
    fields["counts"] = counts._replace(cached=counts.lines, on_disk=0 if fits else counts.lines)
    return Lists(
        MappedShards(shards) if fits else shards, np.arange(firsts[-1]), threads=threads, **fields
    )


def _records(table: Ints, end: int) -> list[Record]:
    """The shards must fill the file from the head to the manifest."""
    _expect(len(table) and table.min() >= 0, "table")
    records, offset = [Record(*row) for row in table[:, :-1].tolist()], aligned(_HEAD.size)
    for record in sorted(records):
        _expect(record.offset == offset and 0 < record.lists <= record.rows, "table")
        offset += record.size
    _expect(offset == end, "table")
    return records


def _fields(facts: dict[str, Any], records: list[Record], names: Texts) -> dict[str, Any]:
    """Those of `Lists`, which must agree with the shards."""
    groups = tuple(
        ColumnGroup(str(name), int(width), bool(required))
        for name, width, required in facts["groups"]
    )
    kind, tokenizer, lowercase, text_norm = facts["metric"]
    metric = METRICS[kind](Tokenizer(str(tokenizer), bool(lowercase), str(text_norm)))
    _expect(facts["preprocessing"] and facts["expectations"], "settings")
    counts = Counts._make(map(int, facts["counts"]))
    vectors: dict[str, Doubles] = {name: np.array(facts[name], np.float64) for name in _VECTORS}
    width = width_of(groups)
    _expect(all(group.width > 0 for group in groups), "features")
    _expect(all(vector.shape == (width,) for vector in vectors.values()), "scales")
    shapes = {(record.columns, record.statistics, record.vocabulary) for record in records}
    _expect(shapes == {(width, metric.width, len(names))}, "features")
    _expect(counts.lists == sum(record.lists for record in records), "number of lists")
    _expect(counts.rows == sum(record.rows for record in records), "number of rows")
    Names().find(names)  # checks the offsets
    names.take(np.arange(len(names)), b"\n").joined().tobytes().decode()
    return {
        "groups": groups,
        "sparse_names": names,
        "metric": metric,
        "preprocessing": Preprocessing.from_json(facts["preprocessing"]),
        "total_left_out": str(facts["total_left_out"]),
        "counts": counts,
        "expectations": Expectations.from_json(facts["expectations"]),
        "gain_spread": float(facts["gain_spread"]),
        "unit": float(facts["unit"]),
        **vectors,
    }
