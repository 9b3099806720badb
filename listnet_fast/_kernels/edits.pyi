from ..arrays import Floats
from ..texts import Groups

RATES: dict[str, int]

def statistics(hyps: Groups, refs: Groups, name: str) -> Floats:
    """One column of four statistics per hypothesis."""
