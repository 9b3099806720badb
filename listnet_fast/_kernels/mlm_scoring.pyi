from .._support.arrays import Doubles, Ints
from .._support.texts import Texts

class Malformed(Exception):
    """Its arguments are a byte position, and what was expected at or after it."""

def walk(data: bytes) -> tuple[Texts, Texts, Ints, Texts, Ints, Ints, Doubles]:
    """The members of a `Document` in formats/speech/mlm.py, from a whole file."""
