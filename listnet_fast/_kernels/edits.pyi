from .._support.arrays import Floats
from .._support.texts import TextLists

RATES: dict[str, int]

def statistics(hyps: TextLists, refs: TextLists, name: str) -> Floats:
    """One column per hypothesis, with the six statistics of src_c/edits.h."""
