"""The expected corpus metric alone, from the decoder's ranking and with no ListNet before it."""

from __future__ import annotations

from .._support.arrays import Doubles
from .._support.progress import Progress
from ..lists.container import Lists
from .base import Fit
from .direction import UniformMoments, prior_weights
from .options import XbleuOptions
from .refine import Refinement, calibrate_temperature
from .validation import choose_l2


def tune(lists: Lists, options: XbleuOptions, progress: Progress) -> Fit:
    known, name = prior_weights(lists, options)

    def start(part: Lists) -> Doubles:
        uniform = UniformMoments(part)
        return calibrate_temperature(part, uniform.unit(known[: part.size]), uniform.entropy)

    refinement = Refinement(lists, options, start)
    l2, strengths = refinement.strengths[0], refinement.strengths
    if len(strengths) > 1:
        l2 = choose_l2(lists, lambda part: refinement.path(part, strengths), strengths, progress)
    (weights,) = refinement.path(lists, [l2], progress)
    return Fit(
        lists.to_raw(weights), [f"from {name if known.any() else 'zero'}", refinement.step(l2)]
    )
