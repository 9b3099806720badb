from .._support.arrays import Doubles, Ints
from .._support.texts import Texts

class Malformed(Exception):
    """Its arguments are a byte position, and what was expected at or after it."""

def walk(
    data: bytes, is_start: bool, is_end: bool
) -> tuple[int, tuple[Texts, Texts, Ints, Texts, Ints, Ints, Doubles]]:
    """The bytes up to the end of the last whole utterance, and the members of their `Utterances`.

    `data` starts where the file does, or after an utterance. It may end anywhere.
    """
