from collections.abc import Iterable

from .._support.arrays import Bytes, Doubles, Ints

# Rows are numbered through all chunks, and stretch i is rows starts[i] to stops[i] - 1.
# No chunk may be appended while another thread takes rows.

class NumberChunks:
    def append(self, columns: Iterable[Doubles], rows: int) -> None: ...
    def take(self, starts: Ints, stops: Ints) -> Doubles:
        """A table with the rows of these stretches."""

class TextChunks:
    def append(self, data: Bytes, offsets: Ints) -> None:
        """As in `Texts`, but no spare bytes need follow."""

    def sizes(self, starts: Ints, stops: Ints) -> Ints:
        """The bytes of text in each stretch."""

    def take(self, starts: Ints, stops: Ints) -> tuple[Bytes, Ints]:
        """The data and offsets of the texts of these stretches."""
