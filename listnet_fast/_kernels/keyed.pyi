from .._support.arrays import Ints
from .._support.texts import Texts

def line_spans(data: bytes) -> tuple[Ints, Ints]:
    """Where each line's text starts and stops. The last line must have a line feed."""

def split_lines(data: bytes) -> tuple[tuple[Ints, Ints, Ints, Ints, Ints, Ints], int]:
    """Six arrays over the lines that are not blank, and the count of all lines.

    The arrays hold the line's number from 0, its start, and the start and end of its first word
    and of the rest. `data` ends in a line feed.
    """

def split_ranks(keys: Texts) -> tuple[Ints, Ints]:
    """For keys "id-rank": where each id ends in `keys.data`, and the rank, or -1 if it has none."""

def unwrapped(values: Texts) -> tuple[Ints, Ints]:
    """The span in `values.data` of each value, or of the X in "tensor(X)" or "tensor([X], ...)"."""
