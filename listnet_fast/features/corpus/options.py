"""The options of train-feature. Nothing heavy is imported here."""

from __future__ import annotations

from ..._support.options import Choice, Options, Switch, Text, Whole, option
from . import MODELS

# The options that only some kinds have.
_KINDS_WITH = {
    "embedding": ("nce", "soul"),
    "hidden": ("nce", "soul", "rbm"),
    "history": ("nce", "soul", "rbm"),
    "window": ("nce", "soul"),
    "device": ("nce", "soul", "rbm"),
}
MOST_CONTEXT = 50  # words of history, or on each side of a link


class TrainingOptions(Options):
    kind: str = option("", Choice(MODELS), "the model to learn")
    encoding: str = option("utf-8", Text("NAME"), "of both files")
    tokenize: str | None = option(
        None,
        Text("NAME"),
        "for the target: none, 13a, zh, char or another of sacreBLEU's (default: none for "
        "tokenised text, else 13a or what suits an unspaced script)",
    )
    tokenize_source: str | None = option(None, Text("NAME"), "the same for the source")
    lowercase: bool = option(False, Switch(), "ignore case")
    subwords: str = option(
        "auto",
        Choice(["auto", "keep", "undo"]),
        "the markers @@ and U+2581; auto undoes them on a side that is segmented",
    )
    vocabulary: int = option(50_000, Whole(at_least=1), "the most words that are known on a side")
    epochs: int | None = option(
        None, Whole(at_least=1), "the most passes over the corpus (default: by its size)"
    )
    embedding: int | None = option(
        None, Whole(1, 10_000), "nce, soul: the size of a word's vector (default: by the corpus)"
    )
    hidden: int | None = option(
        None, Whole(1, 10_000), "nce, soul, rbm: hidden units (default: by the corpus)"
    )
    history: int | None = option(
        None, Whole(1, MOST_CONTEXT), "nce, soul, rbm: earlier words that it sees (default: 3)"
    )
    window: int | None = option(
        None, Whole(0, MOST_CONTEXT), "nce, soul: words on each side of a link (default: 3)"
    )
    seed: int = option(0, Whole(), "of all random choices")
    device: str | None = option(
        None, Text("NAME"), "nce, soul, rbm: where to train (default: cuda if there is one)"
    )
    threads: int | None = option(None, Whole(at_least=1), "default: all cores")

    def check(self) -> None:
        Choice(MODELS).check("kind", self.kind)  # it has no default

    def ignored(self) -> list[str]:
        """The options that are given, and that this kind does not have."""
        lacks = [name for name, kinds in _KINDS_WITH.items() if self.kind not in kinds]
        return [name for name in lacks if getattr(self, name) is not None]
