"""How the lines of a file are laid out, as the compiled parser takes it."""

from typing import NamedTuple


class Layout(NamedTuple):
    """src_c/lines.h explains the members."""

    fields: int = 3
    features: int = 2
    total: int = -1
    style: str = "bars"  # a key of parsing.STYLES
    extras: int = 0
