from collections.abc import Callable

from .._support.arrays import Bytes, Ints
from .._support.texts import Texts

class CharacterMap:
    """A function of a text that treats each character alone, and at most doubles its bytes."""

    def __init__(self, convert: Callable[[str], str], contextual: str) -> None:
        """`contextual` holds the exceptions: a text with one of these is converted as a whole."""

    def apply(self, texts: Texts) -> tuple[Bytes, Ints]:
        """The data and offsets of the converted texts. Threads may call it at once."""
