from ..arrays import Floats
from ..texts import Groups

REFERENCE_LENGTHS: dict[str, int]

def statistics(
    hyps: Groups, refs: Groups, reference_length: str = "closest", reuse: bool = True
) -> Floats:
    """One column of ten statistics per hypothesis; `reuse` keeps the counts of shared prefixes."""
