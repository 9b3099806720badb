from .._support.arrays import Codes, Ints
from .._support.texts import Texts

class Numbering:
    """Numbers keys from 1 in order of first appearance. Nobody else may use it while one adds."""

    def __len__(self) -> int: ...
    def add(self, keys: Ints) -> Codes: ...
    def find(self, keys: Ints) -> Codes:
        """Each key's number, or 0."""

    def keys(self) -> Ints:
        """In the order of their numbers."""

def text_hashes(texts: Texts) -> Ints:
    """64 bits for each text, the same on every machine."""
