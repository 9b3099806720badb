"""The expected corpus metric alone, from the decoder's ranking and with no ListNet before it."""

from __future__ import annotations

from ..arrays import Doubles
from ..lists.container import Lists
from ..progress import Progress
from .base import Fit, Tuning
from .direction import Flat, decoder_weights
from .refine import refine, sharpened


def tune(lists: Lists, options: Tuning, progress: Progress) -> Fit:
    known, name = decoder_weights(lists, options)

    def start(part: Lists) -> Doubles:
        flat = Flat(part)
        return sharpened(part, flat.unit(known[: part.size]), flat.entropy)

    fit = refine(lists, options, start, progress)
    return fit._replace(steps=[f"from {name if known.any() else 'zero'}", *fit.steps])
