from .._support.arrays import Doubles, Floats, Ints

class Layer:
    """W x + b, where `weights` has a row for each unit. It keeps copies. Threads may share it."""

    def __init__(self, weights: Floats, biases: Floats) -> None: ...
    def outputs(self, vectors: Floats) -> Floats:
        """A row for each of the `vectors`."""

    def log_softmax(self, vectors: Floats, starts: Ints, stops: Ints, chosen: Ints) -> Doubles:
        """For each vector, the log-probability of its chosen unit among start to stop - 1."""
