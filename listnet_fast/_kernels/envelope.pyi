from collections.abc import Callable, Sequence

from .._support.arrays import Doubles, Floats
from ..lists.shard import Shard
from .formula import Formula

AT_ONCE: int

def row_scores(shard: Shard, weights: Doubles) -> Floats:
    """The score of every row."""

class Directions:
    """How fast each row's score rises along each of at most `AT_ONCE` lines."""

    def __init__(self, shard: Shard, slopes: Sequence[Floats]) -> None: ...

class LineSearch:
    """One thread's search. Its values are `sign` times the corpus metric."""

    def __init__(self, shard: Shard, table: Floats, formula: Formula, sign: float) -> None:
        """`table` holds the shard's statistics row by row."""

    def stand(self, weights: Doubles) -> float:
        """Makes these weights step 0, and returns their value."""

    def along(
        self,
        directions: Directions,
        sizes: Sequence[float],
        floor: float | None = None,
        smooth: Callable[[Doubles], Doubles] | None = None,
    ) -> list[tuple[float, float]]:
        """The highest value on each line, and a step into the leftmost interval that has it.

        A step of a line's size changes the scores by about as much as they differ now.

        A `floor` makes it faster. A line that does not beat it and all earlier lines then gets the
        highest of those values, and step 0.

        Without a floor, `smooth` may replace the values of a line's intervals, from left to right.
        """
