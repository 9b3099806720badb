"""Check 4: nothing that is given is ignored, and what was left out is said."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import OptionError, counted, note, printable
from ..formats.counts import Counts

_SHOWN = 8


def refuse_unused(cause: str, allowed: bool) -> None:
    """For an option that would have no effect."""
    if not allowed:
        raise OptionError(f"{cause}; leave it out, or give --allow-unused")
    note(cause)


def listed(names: Sequence[object]) -> str:
    """The first few, and how many more there are."""
    shown = ", ".join(printable(str(name)[:40]) for name in names[:_SHOWN])
    return f"{shown} and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else shown


def describe(counts: Counts) -> list[str]:
    """A line for each thing that was handled in the input."""
    hypotheses = "hypothesis", "hypotheses"
    lines = [
        (counts.repeats, ("repeat",), ", counted once in the loss"),
        (counts.same_texts, ("text repeats", "texts repeat"), " with other scores"),
        (
            counts.unusable,
            hypotheses,
            " left out: a missing or infinite value, a filler, or past --top",
        ),
        (counts.empty, ("empty hypothesis", "empty hypotheses"), ""),
        (counts.empty_references, ("empty reference",), ""),
        (counts.spare_references, ("reference",), " without a list"),
        (counts.ties, ("list",), " in which all hypotheses tie, so that the first wins"),
        (counts.cached, hypotheses, " came from the cache"),
        (counts.on_disk, hypotheses, " stream from disk, to stay within --max-memory"),
    ]
    return [counted(count, *noun) + rest for count, noun, rest in lines if count]


def note_counts(counts: Counts) -> None:
    for line in describe(counts):
        note(line)
