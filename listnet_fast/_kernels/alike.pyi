from .._support.arrays import Floats, Ints

def first_alike(table: Floats, starts: Ints, stops: Ints) -> Ints:
    """For each row of `table`, the earliest row of its list that has the same bits."""
