"""The corpus metric of the statistics that are expected under softmax(scores).

For BLEU this is the expected BLEU of Rosti et al. (2010). Unlike a sentence-level target it knows
the corpus' brevity penalty, and that long sentences count for more.
"""

from __future__ import annotations

import numpy as np

from .._kernels import expected
from .._support.arrays import Doubles
from ..lists.container import Lists
from ..metrics.base import Metric

# New text will not have quite the length ratio of the tuning set. Averaging the metric over these
# changes to the references' length says so, and rounds off the corner of BLEU's brevity penalty.
_STRETCHES = np.linspace(0.98, 1.02, 32)
_STEP = 1e-5  # of the central differences, as a share of each statistic


def linearise(metric: Metric, stats: Doubles) -> tuple[float, Doubles]:
    """The smoothed metric of a corpus' mean statistics, higher being better, and its gradient."""
    steps = _STEP * (np.abs(stats) + _STEP)
    points = stats[:, None] + np.hstack([np.diag(steps), -np.diag(steps), 0 * steps[:, None]])
    stretched = np.repeat(points[:, :, None], len(_STRETCHES), axis=2)
    if metric.lengths:
        stretched[metric.lengths[1]] *= _STRETCHES
    values = metric.corpora(stretched.reshape(len(stats), -1)).reshape(-1, len(_STRETCHES))
    smooth = metric.sign * values.mean(axis=1)
    above, below = smooth[:-1].reshape(2, -1)
    return float(smooth[-1]), (above - below) / (2 * steps)


class ExpectedMetric:
    """Minus the metric, in units of the sentence-level metric's spread within lists."""

    def __init__(self, lists: Lists) -> None:
        self.lists = lists
        # The corpus value of targets is their mean, and the gains hold it free of any offset. The
        # gains also stand in for a corpus metric that is stuck at 0, as BLEU is without a 4-gram.
        self.sentence = lists.metric.from_targets or (lists.metric.sign > 0 and not lists.value())

    def __call__(self, weights: Doubles) -> tuple[float, Doubles]:
        lists = self.lists
        stats = lists.sum(expected.expected_stats, weights, self.sentence) / len(lists)
        value, slopes = (
            (float(stats[0]), np.ones(1)) if self.sentence else linearise(lists.metric, stats)
        )
        slopes /= -lists.gain_spread
        gradient = lists.sum(expected.expected_gradient, weights, slopes, self.sentence)
        return -value / lists.gain_spread, gradient / len(lists)
