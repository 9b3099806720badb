"""What a language model can take, found by trying it on made-up tokens.

The verdicts depend on no list, so neither does the way that another list is scored.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .decoders import Decoder, Encoded, Seq2SeqDecoder
from .prefix_tree import PrefixTree
from .scorer import succeeds
from .tokens import Example

_SMALLEST = 32  # the size of the smallest tree that is tried
_BRANCH = 8  # the tokens of the branch whose outputs are compared
_SOURCE = 5  # the tokens of a made-up source, at most


class Probes:
    def __init__(self, decoder: Decoder, tokenizer: Any) -> None:
        self._decoder, self._network = decoder, decoder.network
        size = min(len(tokenizer), len(decoder.model.get_output_embeddings().weight))
        self._ordinary = np.setdiff1d(np.arange(size), tokenizer.all_special_ids)
        if len(self._ordinary) < _BRANCH:
            raise self._network.checkpoint.refusal("its tokeniser knows next to no words")
        self._verdicts: dict[tuple[int, int, bool], bool] = {}

    def example(self, length: int) -> Example:
        tokens = np.random.default_rng(0).choice(self._ordinary, length + 1).tolist()
        has_source = isinstance(self._decoder, Seq2SeqDecoder)
        return Example(tokens[:-1], tokens[1:], tokens[:_SOURCE] if has_source else [])

    def looks_ahead(self) -> bool:
        """A masked model such as BERT loads as a causal one, and would give meaningless values."""
        first, second = (
            self._decoder.row_outputs([example], 0, Encoded())[0, :1]
            for example in self._fork(1, [_BRANCH, _BRANCH])
        )
        return not self._network.agree(first, second)

    def takes_tree(self, nodes: int, depth: int, stem_apart: bool) -> bool:
        """Whether a tree of so many nodes and this depth gives the outputs of its sequences alone.

        The model must heed the mask and the positions, and carry no state from one branch into
        the next. One that attends within a window passes only for trees that fit in it. So a branch
        is tried where it lies as deep, and where as many nodes come before it."""
        deep, wide = self._rounded_up(depth), self._rounded_up(nodes)
        trials = (deep - _BRANCH, deep, stem_apart), (_BRANCH, wide, stem_apart)
        return all(map(self._passes, trials))

    def _rounded_up(self, tokens: int) -> int:
        """To a power of two, so that few sizes are tried, but within the model's positions."""
        size, positions = max(_SMALLEST, 1 << (tokens - 1).bit_length()), self._network.positions
        return min(size, positions - _BRANCH - 1) if positions else size

    def _passes(self, trial: tuple[int, int, bool]) -> bool:
        if trial not in self._verdicts:
            self._verdicts[trial] = succeeds(lambda: self._tree_agrees(*trial))
        return self._verdicts[trial]

    def _tree_agrees(self, stem: int, size: int, stem_apart: bool) -> bool:
        """The branch that is compared has another before it and another after it."""
        examples = self._fork(stem, [size - stem, _BRANCH, 1])
        tree = PrefixTree.of([example.inputs for example in examples], range(len(examples)))
        encoded = self._decoder.encode(examples[0], stem if stem_apart else 0)
        found = self._decoder.tree_outputs(tree, size, encoded)[:_BRANCH]
        expected = self._decoder.row_outputs([examples[1]], stem, Encoded())[0]
        return self._network.agree(found, expected)

    def _fork(self, stem: int, branches: list[int]) -> list[Example]:
        """Examples that share their source and `stem` tokens, and go on for these lengths."""
        shared, random = self.example(stem), np.random.default_rng(1)
        firsts = random.choice(self._ordinary, len(branches), replace=False).tolist()
        rests = [random.choice(self._ordinary, length - 1).tolist() for length in branches]
        pairs = zip(firsts, rests, strict=True)
        return [shared._replace(inputs=[*shared.inputs, first, *rest]) for first, rest in pairs]
