from .._support.arrays import Doubles, Flags
from ..lists.shard import Shard
from ..tuners.options import MiraOptions
from .formula import Formula

class Mira:
    def __init__(
        self,
        shard: Shard,
        weights: Doubles,
        free: Flags,
        formula: Formula,
        factor: float,
        length: int,
        options: MiraOptions,
        seed: int,
    ) -> None:
        """A gain is `factor` times the formula's value times a size: the statistic numbered
        `length` or, if that is -1, the number of sentences."""

    def reorder(self) -> None:
        """Begins an epoch."""

    def run(self, start: int, stop: int) -> tuple[int, float]:
        """Visits this stretch of the epoch's lists; returns the updates and their summed loss."""

    def averaged(self) -> Doubles:
        """The starting weights plus those after each update, over the number of updates."""

    def chosen_sums(self, weights: Doubles) -> Doubles:
        """For each row of weights, the summed statistics of the hypotheses that it chooses.

        It may run while another thread learns.
        """
