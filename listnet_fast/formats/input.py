"""How a set of lists is given."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .companions import files_behind
from .streams import Path

if TYPE_CHECKING:
    from .candidates import Candidates

Paths = Path | Sequence[Path]

ROLES = ("id", "text", "score", "target", "references", "source", "answer", "feature")


class Frame(Protocol):
    """A table of pandas, Arrow, Polars or Hugging Face, a list of rows or a dict of columns."""

    def __getitem__(self, key: Any, /) -> Any: ...


class Input(NamedTuple):
    """One set of n-best lists with the files that belong to it.

    Args:
        nbest: The lists: a file, several files to pool by id, `Candidates`, or a table of pandas,
            Arrow or Hugging Face. A file may be compressed, and "-" is standard input.
        refs: One or more files of references, each with a line per sentence.
        src: A file with the source of each sentence, for the features that use it.
        targets: A file with a number per hypothesis, to learn in place of a metric.
        features: Further features by name, each a file with a number per hypothesis.
        encoding: That of all these files.
        first_id: The id of the first sentence, where the files do not show it.
        per_source: The number of lines in each list, for files without ids.
        format: That of the n-best files, such as "plain", where it is not to be recognised.
        fields: For a table or JSON records, the column or columns of each role: "id", "text",
            "score", "target", "references", "source", "answer" and "feature".
        systems: In place of `nbest`, a file of output for each system, or such files by name.

    Example:
        Input(frame, fields={"id": "qid", "text": "reply", "feature": ["reward", "logprob"]})
    """

    nbest: Paths | Candidates | Frame = ()
    refs: Paths = ()
    src: Path | None = None
    targets: Path | None = None
    features: Mapping[str, Path] = {}
    encoding: str = "utf-8"
    first_id: int | None = None
    per_source: int | None = None
    format: str | None = None
    fields: Mapping[str, str | Sequence[str]] = {}
    systems: Sequence[Path] | Mapping[str, Path] = ()

    @property
    def is_frame(self) -> bool:
        """Whether the lists are a table in memory."""
        if isinstance(self.nbest, list | tuple):
            return any(isinstance(first, Mapping) for first in self.nbest[:1])
        has_columns = hasattr(self.nbest, "column_names") or hasattr(self.nbest, "columns")
        return has_columns or isinstance(self.nbest, Mapping)

    @property
    def in_memory(self) -> bool:
        """Whether the lists are Python objects, and not files."""
        return self.is_frame or hasattr(self.nbest, "texts")

    @property
    def nbest_paths(self) -> list[Path]:
        """The files of hypotheses."""
        if self.systems:
            return (
                list(self.systems.values())
                if isinstance(self.systems, Mapping)
                else as_paths(self.systems)
            )
        return [] if self.in_memory else as_paths(self.nbest)  # type: ignore[arg-type]

    @property
    def paths(self) -> list[Path]:
        """All the files."""
        lists = [file for path in self.nbest_paths for file in files_behind(path)]
        paths = [*lists, *as_paths(self.refs), self.src, self.targets]
        return [path for path in (*paths, *self.features.values()) if path is not None]


def as_paths(paths: Paths) -> list[Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def as_input(nbest: Paths | Candidates | Frame | Input, refs: Paths = ()) -> Input:
    """Lists in any of the forms that the API takes; `refs` take the place of their own."""
    files = nbest if isinstance(nbest, Input) else Input(nbest)
    return files._replace(refs=refs) if as_paths(refs) else files


def paths_of(*sets: Input) -> list[Path]:
    return [path for files in sets for path in files.paths]
