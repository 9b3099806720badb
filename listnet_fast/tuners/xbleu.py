"""The expected corpus metric alone, from the decoder's ranking and with no ListNet before it."""

from __future__ import annotations

from .._support.arrays import Doubles
from .._support.progress import Progress
from ..lists.container import Lists
from .base import Fit
from .direction import UniformMoments, prior_weights
from .options import XbleuOptions
from .refine import calibrate_temperature, refine


def tune(lists: Lists, options: XbleuOptions, progress: Progress) -> Fit:
    known, name = prior_weights(lists, options)

    def start(part: Lists) -> Doubles:
        uniform = UniformMoments(part)
        return calibrate_temperature(part, uniform.unit(known[: part.size]), uniform.entropy)

    fit = refine(lists, options, start, progress)
    return fit._replace(steps=[f"from {name if known.any() else 'zero'}", *fit.steps])
