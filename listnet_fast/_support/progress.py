"""How long work tells its caller where it stands."""

from collections.abc import Callable

# Called, from any thread, with a stage's name, the amount just done and the stage's total.
Progress = Callable[[str, int, int], None]


def quiet(stage: str, done: int, total: int) -> None:
    """Reports to nobody."""
