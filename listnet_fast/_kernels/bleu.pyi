from .._support.arrays import Floats
from .._support.texts import TextLists

REFERENCE_LENGTHS: dict[str, int]

def statistics(
    hyps: TextLists, refs: TextLists, reference_length: str = "closest", reuse: bool = True
) -> Floats:
    """One column of ten statistics per hypothesis; `reuse` keeps the counts of shared prefixes."""
