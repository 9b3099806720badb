"""Lists in text files, whose lines have been indexed so that they can be read in any order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._kernels import parsing
from ..._support.arrays import Bytes, Ints, offsets_of, ranges
from ..._support.parallel import each
from ..._support.texts import TextLists, Texts
from ...errors import InputError, at
from ..base import BATCH_BYTES, Source
from ..batch import Batch, Lines, Request, Sparse
from ..counts import Counts
from ..schema import labels_of, width_of
from ..streams import InputFile
from .faults import explain
from .index import Runs, list_bounds
from .layout import Layout

if TYPE_CHECKING:
    from .base import TextFormat


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TextSource(Source):
    format: TextFormat
    runs: Runs
    run_bounds: Ints  # list i is runs run_bounds[i] to run_bounds[i + 1] - 1
    layout: Layout
    label_endings: Mapping[str, str] = field(default_factory=dict)  # "=" unless named here
    cleaning: tuple[str, ...] = ()  # keys of parsing.CLEANING, besides the subword markers

    @classmethod
    def of(
        cls,
        format: TextFormat,
        files: tuple[InputFile, ...],
        layout: Layout,
        runs: Runs,
        keys: Texts | None,
        by_id: bool = True,
    ) -> TextSource:
        """From runs in input order. With `by_id`, all runs with one id make one list."""
        if by_id:
            runs = runs.take(np.argsort(runs.id, kind="stable"))
        lists = _lists(runs, list_bounds(runs, files))
        return cls(format=format, files=files, layout=layout, keys=keys, **lists)

    def of_runs(self, runs: Runs) -> TextSource:
        """Each of these runs as a list."""
        return replace(self, **_lists(runs, np.arange(len(runs.id) + 1)))

    @property
    def index_bytes(self) -> int:
        return super().index_bytes + sum(column.nbytes for column in self.runs)

    def may_lack(self, name: str) -> bool:
        if self.format.underscores_vary and "_" in name:
            return True
        return self.omits_zeros and self.layout.style != "json"  # which sets its sparse ones apart

    def error(self, position: int, cause: str) -> InputError:
        run = self.run_bounds[position]
        return at(self.files[self.runs.file[run]].name, self.runs.line[run], cause)

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        first, last = self.run_bounds[start], self.run_bounds[stop]
        return {
            "runs": self.runs.take(slice(first, last)),
            "run_bounds": self.run_bounds[start : stop + 1] - first,
        }

    def input_order(self) -> tuple[Ints, Ints]:
        in_input = np.lexsort((self.runs.offset, self.runs.file))
        return self.runs.rows[in_input], np.argsort(in_input)

    def first_lines(self, count: int) -> list[bytes]:
        """The first line of at most `count` lists, evenly spread."""
        runs = self.runs.take(self.run_bounds[: -1 : -(-len(self) // count)])
        lines, size = [], 0
        for file, offset in zip(runs.file.tolist(), runs.offset.tolist(), strict=True):
            lines.append(self.files[file].line_at(offset))
            size += len(lines[-1])
            if size > parsing.MAX_LINE:
                break
        return lines

    @property
    def ids_recur(self) -> bool:
        return len(self.runs.id) > len(self)

    def line_files(self) -> Ints | None:
        return np.repeat(self.runs.file, self.runs.rows) if len(self.files) > 1 else None

    def excerpt(self, positions: Ints, depths: Ints) -> tuple[TextSource, Ints]:
        """The first line of each of a list's first runs is among its lines too."""
        starts, stops = self.run_bounds[positions], self.run_bounds[positions + 1]
        counts = np.minimum(stops - starts, depths)
        leading = ranges(starts, starts + counts)
        line_starts = offsets_of(self.runs.rows)
        before = line_starts[leading] - np.repeat(line_starts[starts], counts)
        heads = self._cut(leading, np.maximum(np.repeat(depths, counts) - before, 1))
        tails = self._cut(stops - 1, np.zeros(len(stops), np.int64))
        head_lines, tail_lines = line_starts[leading], line_starts[stops] - tails.rows
        is_new = tail_lines >= (head_lines + heads.rows)[np.cumsum(counts) - 1]
        first_lines = np.append(head_lines, tail_lines[is_new])
        order = np.argsort(first_lines)
        runs = Runs(*map(np.append, heads, tails.take(np.flatnonzero(is_new)))).take(order)
        lines = ranges(first_lines[order], first_lines[order] + runs.rows)
        return replace(self, **_lists(runs, offsets_of(counts + is_new))), lines

    def _cut(self, which: Ints, wanted: Ints) -> Runs:
        runs = self.runs.take(which)
        extents = np.column_stack([runs.offset, runs.size, runs.rows])
        with self._naming_faults():
            cut = parsing.cut_runs(self._handles()[runs.file], extents, wanted, self.layout.style)
        return runs._replace(offset=cut[:, 0], size=cut[:, 1], rows=cut[:, 2])

    def own_sentences(self, role: str, threads: int) -> TextLists | None:
        """The strings under this key of JSON lines; None if the first lists have none."""
        if self.layout.style != "json":
            return None

        def collect(part: TextSource) -> TextLists:
            data = part._read()
            with part._naming_faults(data):
                return parsing.collect(data, part.byte_bounds, role)

        whole = TextSource.of(self.format, self.files, self.layout, self.runs, self.keys)
        first, *others = whole.split(BATCH_BYTES)
        parts = [collect(first)]
        if not len(parts[0].texts):
            return None
        parts += each(collect, others, threads)
        return TextLists.concatenate(parts).take(np.searchsorted(whole.ids, self.ids))

    def batches(self, request: Request = Request()) -> Iterator[Batch]:
        given_width = width_of(self.given_groups)
        parser = parsing.Parser(
            self.layout,
            Texts.of(labels_of(self.groups)),
            [(g.width, g.required, self.label_endings.get(g.name, "=")) for g in self.groups],
            sum(parsing.CLEANING[name] for name in self.cleaning + self.subwords),
            given_width,
            width_of(self.groups) + given_width + request.spare + request.total,
            request.total,
            request.needs_total,
            self.has_own_targets and request.targets,
        )
        for part in self.batch_parts():
            yield part.with_sentences(part._parse(parser, request))

    def _parse(self, parser: parsing.Parser, request: Request) -> Batch:
        spans, sizes = request.spans or self.format.writes_records, np.diff(self.line_bounds)
        data = self._read()
        with self._naming_faults(data):
            found = parser.parse(data, self.byte_bounds, sizes, self.given, self.targets, spans)
        tally, names = found["tally"], parser.sparse_names
        without_total = tally.pop("first_without_total")
        if request.needs_total and (tally["no_total"] or not self.has_total):
            cause = "the line has no total, which the model uses as a feature"
            raise self._error_at(data, without_total, cause)
        sparse = Sparse(found["indptr"], found["indices"], found["values"], len(names))
        return Batch(
            found["bounds"],
            found["dense"],
            found["row_of"],
            self.line_bounds,
            TextLists(Texts(found["text"], found["text_offsets"]), found["text_bounds"]),
            found["text_of"],
            sparse if len(sparse.indices) else None,
            names,
            found["targets"] if self.has_targets and request.targets else None,
            has_total=request.total,
            lines=Lines(data, found["spans"], Counts(**tally), bool(parser.missed().any())),
        )

    def _handles(self) -> Ints:
        return np.array([file.handle.fileno() for file in self.files])

    def _read(self) -> Bytes:
        """The lines, end to end."""
        runs = self.runs
        with self._naming_faults():
            return parsing.read_extents(self._handles()[runs.file], runs.offset, runs.size)

    @contextmanager
    def _naming_faults(self, data: Bytes = np.empty(0, np.uint8)) -> Iterator[None]:
        """A fault in `data`, which holds the lines, becomes an error that names the line."""
        try:
            yield
        except parsing.Fault as fault:
            cause = explain(fault, self.format.shape, self.groups)
            raise self._error_at(data, fault.place, cause) from None

    def _error_at(self, data: Bytes, place: int, cause: str) -> InputError:
        starts = offsets_of(self.runs.size)
        run = np.searchsorted(starts, place, side="right") - 1
        line = self.runs.line[run] + np.count_nonzero(data[starts[run] : place] == ord("\n"))
        return at(self.files[self.runs.file[run]].name, line, cause)


def _lists(runs: Runs, run_bounds: Ints) -> dict[str, Any]:
    """The fields of a source that say where its lists lie."""
    return {
        "runs": runs,
        "run_bounds": run_bounds,
        "ids": runs.id[run_bounds[:-1]],
        "line_bounds": offsets_of(runs.rows)[run_bounds],
        "byte_bounds": offsets_of(runs.size)[run_bounds],
    }
