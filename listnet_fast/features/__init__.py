"""The features that are computed from the lists, by kind."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._support.registry import Registry
from ..lists.preprocessing import FeatureSpec

if TYPE_CHECKING:
    from .base import Feature

# Those that `--add` names. They need no settings.
BUILT_IN = {
    "length": "length.Length",
    "length-ratio": "length.LengthRatio",
    "length-deviation": "length.LengthDeviation",
    "order": "order.Order",
    "votes": "votes.Votes",
    "per-token": "length.PerToken",
    "agreement": "terms.Agreement",
    "consensus": "consensus.Consensus",
    "consensus-bleu": "consensus.Aggregate",
    "consensus-chrf": "consensus.Aggregate",
    "posterior-bleu": "consensus.Posterior",
    "posterior-chrf": "consensus.Posterior",
    "pairwise-bleu": "consensus.Pairwise",
    "pairwise-chrf": "consensus.Pairwise",
    "words": "terms.Terms",
    "bigrams": "terms.Terms",
    "chars": "terms.Terms",
    "lexicon": "terms.Lexicon",
    "hit-rates": "references.ReferenceTerms",
    "auto": "references.ReferenceTerms",
}
# Those that come from a model of their own.
FROM_MODELS = {
    "neural": "models.neural.Neural",
    "embedding": "models.neural.Similarity",
    "ngram": "models.ngram.Ngram",
    "function": "models.function.FunctionFeature",
    "corpus": "corpus.feature.CorpusFeature",
}
FEATURES: Registry[type[Feature]] = Registry("feature", __name__, BUILT_IN | FROM_MODELS)

# How the names start of the kinds that have many weights. Any other has one, `FeatureSpec.name`.
PREFIXES = {
    "per-token": "@per-token-",
    "words": "@word_",
    "bigrams": "@bigram_",
    "chars": "@chars_",
    "lexicon": "@lexicon_",
    "hit-rates": "@reference",
    "auto": "@reference",
}
AUTO = "auto"
# Those that only training can complete, and the others that each brings along.
LEARNT = {"hit-rates": ("words", "bigrams"), AUTO: ("agreement", "votes", "words", "bigrams")}
# Those that are added by default to lists that have no score.
WITHOUT_SCORES = ("order", "votes", "length-deviation")
# Those that `auto` also tries where lists have one score or none, so that the text must do more.
WITH_FEW_SCORES = ("consensus", "consensus-chrf", "chars")
# The ways to choose a hypothesis without a model, and the feature that each chooses by.
SELECTORS = {kind: kind for kind in BUILT_IN if kind.endswith(("-bleu", "-chrf"))}
SELECTORS["majority"] = "votes"


def completed(specs: Iterable[FeatureSpec]) -> tuple[FeatureSpec, ...]:
    """Each feature once, with those that it brings along."""
    specs = list(specs)
    if FeatureSpec(AUTO) in specs:
        specs = [FeatureSpec(AUTO) if spec.kind in LEARNT else spec for spec in specs]
    found: list[FeatureSpec] = []
    for spec in specs:
        for each in (spec, *map(FeatureSpec, LEARNT.get(spec.kind, ()))):
            if each not in found:
                found.append(each)
    return tuple(found)
