from ..lists.shard import Shard

PADDING: int

def instruction_sets() -> list[str]:
    """Those that this processor can run, from the oldest to the fastest."""

def instruction_set() -> str:
    """The one in use: the fastest, unless LISTNET_FAST_SIMD names another."""

class Block:
    def __init__(self, shard: Shard) -> None: ...
