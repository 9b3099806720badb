"""Built-in features by name. Each module is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from .base import Feature

FEATURES = {
    "length": "length.Length",
    "length-ratio": "length.LengthRatio",
    "per-token": "length.PerToken",
    "consensus": "consensus.Consensus",
    "consensus-bleu": "consensus.ConsensusBleu",
    "consensus-chrf": "consensus.ConsensusChrf",
    "posterior-bleu": "consensus.PosteriorBleu",
    "posterior-chrf": "consensus.PosteriorChrf",
    "pairwise-bleu": "consensus.PairwiseBleu",
    "pairwise-chrf": "consensus.PairwiseChrf",
    "words": "terms.Words",
    "bigrams": "terms.Bigrams",
    "lexicon": "terms.Lexicon",
    "hit-rates": "references.ReferenceTerms",
    "auto": "references.ReferenceTerms",
}
AUTO = "auto"
# Those that only training can complete, and the others that each brings along.
LEARNT = {"hit-rates": ("words", "bigrams"), AUTO: ("consensus", "words", "bigrams")}
# Those that can choose a hypothesis alone.
SELECTORS = [name for name in FEATURES if name.endswith(("-bleu", "-chrf"))]


def completed(names: Sequence[str]) -> tuple[str, ...]:
    """Each name once, with those that it brings along."""
    names = [AUTO if name in LEARNT and AUTO in names else name for name in names]
    return tuple(dict.fromkeys(each for name in names for each in (name, *LEARNT.get(name, ()))))


def feature_class(name: str) -> type[Feature]:
    if name not in FEATURES:
        raise InputError(
            f'there is no built-in feature "{name}"; choose from {", ".join(FEATURES)}'
        )
    module, member = FEATURES[name].split(".")
    found: type[Feature] = getattr(import_module(f"{__name__}.{module}"), member)
    return found
