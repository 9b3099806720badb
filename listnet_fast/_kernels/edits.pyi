from .._support.arrays import Floats
from .._support.texts import TextLists

RATES: dict[str, int]

def statistics(hyps: TextLists, refs: TextLists, name: str) -> Floats:
    """One column of four statistics per hypothesis."""
