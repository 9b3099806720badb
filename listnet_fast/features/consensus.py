"""Minimum Bayes risk: how well a hypothesis agrees with the others in its list.

The pairwise form (Kumar and Byrne, 2004) takes quadratic time. The aggregate form scores against
the list's mean n-gram counts in linear time (DeNero et al., 2009; Vamvas and Sennrich, 2024).
"""

from __future__ import annotations

import numpy as np

from .._kernels import formula, overlap, screen
from .._support.arrays import Doubles, Ints
from .._support.options import Options, Switch, option
from .._support.texts import TextLists
from ..errors import InputError
from ..formats.batch import Batch
from ..formats.schema import Schema
from .base import Context, Feature

MAX_PAIRWISE = 10_000  # distinct texts in one list

_FORMULAS = {"bleu": formula.BLEU_PLUS_ONE, "chrf": formula.CHRF}


def posterior(totals: Doubles, bounds: Ints) -> Doubles:
    """Each list's softmax, not yet normalised, at the temperature of its totals' deviation.

    Decoders scale their totals as they like. An infinite total or a filler gets nothing.
    """
    usable = np.abs(totals) < screen.FILLER
    starts = bounds[:-1]

    def by_list(combine: np.ufunc, values: Doubles) -> Doubles:
        return np.repeat(combine.reduceat(values, starts), np.diff(bounds))

    top = by_list(np.maximum, np.where(usable, totals, -np.inf))
    below = np.subtract(totals, top, out=np.zeros(len(totals)), where=usable)
    count = np.maximum(by_list(np.add, usable.astype(np.float64)), 1)
    centred = usable * (below - by_list(np.add, below) / count)
    deviation = np.sqrt(by_list(np.add, centred**2) / count)
    weights: Doubles = np.where(usable, np.exp(below / np.where(deviation > 0, deviation, 1)), 0)
    return weights


class VoteOptions(Options):
    distinct: bool = option(False, Switch(), "a repeat has no vote of its own")


class Aggregate(Feature):
    """The utility, BLEU+1 or chrF, against the list's mean n-gram counts."""

    Options = VoteOptions

    @property
    def utility(self) -> str:
        return "chrf" if self.spec.kind.endswith("chrf") else "bleu"

    def compute(self, batch: Batch, context: Context) -> Doubles:
        tokenizer = context.tokenizer
        words = batch.words(
            tokenizer._replace(name="none") if self.utility == "chrf" else tokenizer
        )
        votes = self.votes(batch, context)
        weights = np.bincount(batch.text_of, votes, len(words.texts)).astype(np.float64)
        return self.values(words, weights[None]).T.take(batch.text_of, axis=0)

    def votes(self, batch: Batch, context: Context) -> Doubles | Ints | None:
        """How much each row counts; None if all count alike."""
        return (
            None
            if self.options.distinct or len(batch.row_of) == len(batch.dense)
            else batch.votes()
        )

    def values(self, words: TextLists, weights: Doubles) -> Doubles:
        """One row per column of the feature, with one value per text."""
        (stats,) = overlap.aggregate_statistics(words, self.utility, weights)
        return formula.values(_FORMULAS[self.utility], stats)[None]


class Posterior(Aggregate):
    """Each hypothesis counts with its share of the decoder's posterior."""

    def needs(self, schema: Schema) -> set[str]:
        return {"total"}

    def votes(self, batch: Batch, context: Context) -> Doubles:
        shares = posterior(context.schema.total_sign * self.totals(batch), batch.bounds)
        copies = super().votes(batch, context)
        return shares if copies is None else shares * copies


class Pairwise(Aggregate):
    def values(self, words: TextLists, weights: Doubles) -> Doubles:
        if (size := np.diff(words.bounds).max(initial=0)) > MAX_PAIRWISE:
            raise InputError(
                f"a list has {size:,} distinct texts, and the limit for pairwise consensus is "
                f"{MAX_PAIRWISE:,}; consensus-{self.utility} has none"
            )
        return overlap.pairwise_values(words, self.utility, weights)


class Consensus(Aggregate):
    """The matches of orders 1 to 4, clipped at the list's mean counts, and the BLEU+1 of them."""

    width = 5

    def values(self, words: TextLists, weights: Doubles) -> Doubles:
        (stats,) = overlap.aggregate_statistics(words, "bleu", weights)
        return np.vstack([stats[2:6], formula.values(formula.BLEU_PLUS_ONE, stats)])
