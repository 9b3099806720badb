"""Pairwise ranking optimisation with Moses' sampling, and a logistic regression of our own."""

from __future__ import annotations

from .._support.progress import Progress
from ..errors import InputError
from ..lists.container import Lists
from ..objectives.pairwise import Pairwise
from ..solvers.lbfgs import lbfgs
from ..solvers.problem import Penalty, reporting
from .base import Fit, starting_point
from .options import ProOptions
from .validation import with_chosen_l2

_LEAST_GAP = 5.0  # between a pair's sentence-level values, on a scale of 0 to 100
_DENSE_L2 = 1e-4
_PASSES = 200
_LIST_BYTES = 1000  # two copies of its pairs


def tune(lists: Lists, options: ProOptions, progress: Progress) -> Fit:
    if options.l2 is None and len(lists.sparse_names):
        return with_chosen_l2(tune, lists, options, progress)
    least = lists.gain_spread if lists.metric.from_targets else _LEAST_GAP
    lists.shards.reserve(_LIST_BYTES * len(lists), "holding the pairs of PRO")
    objective = Pairwise(lists, least, options.seed)
    if not objective.count:
        raise InputError(
            f"PRO has nothing to learn: no two hypotheses of a list differ by {least:g} "
            f"in {lists.metric.label}; try another --method"
        )
    l2 = _DENSE_L2 if options.l2 is None else options.l2
    start, free = starting_point(lists, options)
    watched = reporting(objective, progress, "PRO", _PASSES)
    weights = lbfgs(watched, lists.from_raw(start), Penalty(l2, free), passes=_PASSES)
    step = f"PRO: logistic regression on {objective.count:,} pairs at L2 = {l2:g}"
    return Fit(lists.to_raw(weights), [step])
