"""The two things that a kind of input provides: a `Source` of batches, and its `Format`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from .._support.arrays import Bytes, Doubles, Ints, offsets_of, ranges
from .._support.cgroups import allowed_memory
from .._support.texts import TextLists, Texts
from ..errors import InputError
from .batch import Batch, Request
from .schema import ColumnGroup, Schema
from .streams import InputFile

if TYPE_CHECKING:
    from .head import Head
    from .input import Input

BATCH_BYTES = 2 << 20
MAX_LIST_LINES = 1_000_000

_AMPLE_MEMORY = 3 << 30

AnySource = TypeVar("AnySource", bound="Source")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Source(ABC):
    """Lists that can be divided among threads or workers, and read as batches.

    "By line" means one item for each hypothesis of the input, list after list.
    """

    format: Format
    ids: Ints  # by list: its id if all are whole numbers, and otherwise its place in `keys`
    line_bounds: Ints  # list i is lines line_bounds[i] to line_bounds[i + 1] - 1
    byte_bounds: Ints  # the same in bytes of input
    keys: Texts | None = None
    groups: tuple[ColumnGroup, ...] = ()  # the dense features that the lists hold themselves
    has_total: bool = False
    total_sign: int | None = None  # 1 if the total is known to be a gain, -1 if a cost
    unused_columns: tuple[str, ...] = ()  # those that hold numbers, and are not read
    has_own_targets: bool = False  # whether the lists hold targets themselves
    omits_zeros: bool = False  # whether a feature that is 0 may be left out
    files: tuple[InputFile, ...] = ()  # the open files that it reads
    first: int = 0  # the position of the first list among all lists

    # What is learnt from the options, and from the files that run parallel to the lists:
    work_bounds: Ints | None = None  # takes the place of `byte_bounds` where features weigh more
    subwords: tuple[str, ...] = ()  # the markers to undo
    first_id: int | None = None  # the id of the first sentence, if anything shows it
    sentences: int = 0  # how many there are, with a list or without, if anything shows it
    given_groups: tuple[ColumnGroup, ...] = ()  # features from files of their own
    given: Doubles | None = None  # their values, by line
    targets: Doubles | None = None  # by line
    references: TextLists | None = None  # by list
    source_sentences: TextLists | None = None  # by list

    @abstractmethod
    def batches(self, request: Request = Request()) -> Iterator[Batch]:
        """The lists in order, about `BATCH_BYTES` at a time."""

    @abstractmethod
    def error(self, position: int, cause: str) -> InputError:
        """The error for a list, which says where in the input it starts."""

    @abstractmethod
    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        """The fields of the subclass, for lists start to stop - 1."""

    @abstractmethod
    def excerpt(self, positions: Ints, depths: Ints) -> tuple[Source, Ints]:
        """These lists with only their first `depths` lines and their last, and those lines' places.

        Only the subclass' own fields and the bounds need to be right; `take_sample` does the rest.
        """

    @abstractmethod
    def own_sentences(self, role: str, threads: int) -> TextLists | None:
        """Each list's "references" or "source", if the lists hold them themselves."""

    def input_order(self) -> tuple[Ints, Ints]:
        """The sizes of the input's runs of lines with one id, and the order they are read in."""
        return self.line_bounds[-1:], np.zeros(1, np.int64)

    def excerpt_lines(self, positions: Ints, depths: Ints) -> tuple[Ints, Ints]:
        """The lines of an `excerpt`, and the bounds of its lists among them."""
        starts, stops = self.line_bounds[positions], self.line_bounds[positions + 1]
        sizes = np.minimum(stops - starts, depths + 1)
        lines, bounds = ranges(starts, starts + sizes), offsets_of(sizes)
        lines[bounds[1:] - 1] = stops - 1
        return lines, bounds

    def with_known_targets(self: AnySource) -> AnySource:
        """Without the hypotheses whose own target is missing."""
        return self

    def portable(self: AnySource) -> AnySource:
        """Without open files, so that it can be sent to a worker."""
        return replace(self, files=())

    def may_lack(self, name: str) -> bool:
        """Whether a feature of this name may be absent from lines, and is then 0."""
        return False

    @property
    def ids_recur(self) -> bool:
        """Whether an id comes up again in the input, after another one."""
        return False

    def line_files(self) -> Ints | None:
        """By line, which of several pooled files it is from."""
        return None

    def line_ranks(self) -> Ints:
        """By line, the rank that keyed files know it by: by default its place, from 1."""
        sizes = np.diff(self.line_bounds)
        return ranges(np.ones_like(sizes), sizes + 1)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def name(self) -> str:
        return self.files[0].name if self.files else "the candidates"

    @property
    def size(self) -> int:
        return int(self.byte_bounds[-1])

    @property
    def work(self) -> Ints:
        """Bounds by list, in bytes of ordinary input that would take as much memory to read."""
        return self.byte_bounds if self.work_bounds is None else self.work_bounds

    @property
    def index_bytes(self) -> int:
        """The memory that the places of its lists, and their sentences, take while it is open."""
        arrays: list[Ints | Bytes] = [self.ids, self.line_bounds, self.byte_bounds]
        for lists in (self.references, self.source_sentences):
            if lists is not None:
                arrays += [lists.texts.joined(), lists.texts.offsets, lists.bounds]
        return sum(array.nbytes for array in arrays)

    @property
    def reader_bytes(self) -> int:
        """The memory that a library's reader, and what it has read, take while it is open."""
        return 0

    @property
    def has_targets(self) -> bool:
        return self.has_own_targets or self.targets is not None

    @property
    def schema(self) -> Schema:
        return Schema(
            self.groups + self.given_groups,
            self.has_total,
            self.source_sentences is not None,
            pooled=len(self.files) > 1,
            total_sign=self.total_sign or 1,
        )

    def placed(self: AnySource, positions: Ints, sentences: int) -> AnySource:
        """With what is shown by the lists' positions in a file of so many sentences."""
        return replace(self, first_id=int(self.ids[0] - positions[0]), sentences=sentences)

    def split(self: AnySource, size: int) -> list[AnySource]:
        """Parts of whole lists, each of about `size` bytes."""
        cuts = (np.flatnonzero(np.diff(self.work[:-1] // size)) + 1).tolist()
        return [self.part(start, stop) for start, stop in pairwise([0, *cuts, len(self)])]

    def batch_parts(self: AnySource) -> list[AnySource]:
        """The parts that make one batch each."""
        return self.split(BATCH_BYTES) if self.work[-1] > 1.5 * BATCH_BYTES else [self]

    def part(self: AnySource, start: int, stop: int) -> AnySource:
        """Lists start to stop - 1."""
        lines = slice(self.line_bounds[start], self.line_bounds[stop])
        return replace(
            self,
            ids=self.ids[start:stop],
            line_bounds=self.line_bounds[start : stop + 1] - lines.start,
            byte_bounds=self.byte_bounds[start : stop + 1] - self.byte_bounds[start],
            work_bounds=None
            if self.work_bounds is None
            else self.work[start : stop + 1] - self.work[start],
            first=self.first + start,
            given=None if self.given is None else self.given[lines],
            targets=None if self.targets is None else self.targets[lines],
            references=self.references and self.references.part(start, stop),
            source_sentences=self.source_sentences and self.source_sentences.part(start, stop),
            **self.own_part(start, stop),
        )

    def size_of(self, batch: Batch) -> int:
        """The bytes of input behind one of its batches."""
        start = batch.first - self.first
        return int(self.byte_bounds[start + len(batch)] - self.byte_bounds[start])

    def with_sentences(self, batch: Batch) -> Batch:
        """A batch of all these lists, given their place, references and sources."""
        batch.first, batch.line_files = self.first, self.line_files
        batch.references, batch.sources = self.references, self.source_sentences
        return batch


class Format:
    """How the lists of a source are written out. These defaults serve lists of plain texts."""

    first_id: ClassVar[int | None] = None  # the id of the first sentence, if the format settles it
    has_ids: ClassVar[bool] = True  # otherwise lists are numbered as they come
    # Whether a choice is written as a record that names its list, so that gaps need no blank line.
    writes_records: ClassVar[bool] = False
    # Whether it is a table, whose own records are written again with further columns.
    keeps_table: ClassVar[bool] = False
    # Whether a text is set apart so clearly that an id or a score cannot have slipped into it.
    delimits_texts: ClassVar[bool] = True

    def write_best(self, source: Source, batch: Batch, rows: Ints, scores: Doubles) -> Texts:
        """One line for each list, whose best row is in `rows`. `scores` are by row."""
        return batch.texts.texts.as_lines(batch.text_of[rows])

    def write_reordered(self, source: Source, batch: Batch, scores: Doubles) -> Bytes:
        """The batch's lines, best first, with the scores as their totals."""
        raise InputError(f"{source.name} cannot be written in another order")

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        """The batch's lines, each with its row's further features."""
        raise InputError(f"{source.name} cannot be written with further features")


class AddedFeatures(NamedTuple):
    """Features to write on the lines of a batch."""

    fields: Sequence[str]  # by row, spelled as on a line of the "|||" family
    dense: int  # how many of each row's values are dense; those come first


class Opening(NamedTuple):
    """What a format needs to know to open its files."""

    input: Input
    threads: int
    closing: ExitStack  # closes what is opened
    required: Sequence[ColumnGroup] = ()  # the features that every line must have
    by_id: bool = True  # otherwise lines stay in input order, and an id may come as several lists
    bounded: bool = False  # whether --max-memory is given

    @property
    def saves_memory(self) -> bool:
        """Whether a reader should hold little, at some cost in time."""
        return self.bounded or allowed_memory() < _AMPLE_MEMORY


class FileFormat(Format, ABC):
    """A format of files. Each has a line in `FORMATS`."""

    takes_fields: ClassVar[bool] = False  # whether --field names its columns

    @abstractmethod
    def detect(self, head: Head) -> bool:
        """Whether a file that starts so is in this format."""

    def check_per_source(self, name: str, per_source: int | None) -> None:
        """Refuses `--per-source` if the file `name` has no use for it, or else its absence."""
        if self.has_ids and per_source is not None:
            raise InputError(f"{name}: the lines have ids, so leave out --per-source")
        if not self.has_ids and per_source is None:
            raise InputError(f"{name}: lines without ids need --per-source N")

    @abstractmethod
    def open(self, heads: Sequence[Head], opening: Opening) -> Source:
        """The lists of these files, pooled by id."""
