from .._support.arrays import Codes
from .._support.texts import Texts

MAX_NAMES: int

class Names:
    """Numbers strings from 0 in order of first appearance. One thread at a time may add."""

    def __len__(self) -> int: ...
    def add(self, texts: Texts) -> Codes: ...
    def find(self, texts: Texts) -> Codes:
        """Each text's number, or -1."""

    def texts(self) -> Texts: ...
