from .._support.arrays import Codes, Ints
from .._support.texts import Texts

def distances(source: Codes, hyp: Codes) -> Codes:
    """The edit distance between each two prefixes, where a substitution costs 2."""

class Lattice:
    """All edits along the cheapest alignments, each with at most `most_unchanged` kept words.

    An OverflowError says that there are too many.
    """

    def __init__(self, source: Codes, hyp: Codes, most_unchanged: int) -> None: ...
    def best_edits(self, words: Texts, spans: Ints, corrections: Texts) -> tuple[int, int]:
        """The correct edits, and all edits, on the path that has most of the gold ones.

        A gold edit replaces a span (start, end) of the source. It equals an edit of the same span
        whose `words` of the hypothesis, end to end, are its correction.
        """
