from .._support.arrays import Bytes, Ints
from .._support.texts import Texts

SLACK: int
TOKENIZERS: dict[str, int]

def tokenize(texts: Texts, name: str) -> tuple[Bytes, Ints]:
    """The data and offsets of the texts' words, each followed by one space."""

def count_words(words: Texts) -> Ints:
    """The number of words in each tokenised text."""

def encode(strings: list[str]) -> tuple[Bytes, Ints]:
    """The data and offsets of the strings as UTF-8."""

def strings(texts: Texts) -> list[str]: ...
def gather(
    data: Bytes | bytes, starts: Ints, stops: Ints, ending: bytes = b""
) -> tuple[Bytes, Ints]:
    """The data and offsets of these spans laid end to end, each followed by `ending`."""
