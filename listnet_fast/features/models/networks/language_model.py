"""Log-probabilities of texts under a causal or a sequence-to-sequence model."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch

from ....errors import InputError, OptionError
from ..options import PLACE, NeuralOptions
from .decoders import CausalDecoder, Encoded, Seq2SeqDecoder
from .network import Network
from .prefix_tree import PrefixTree, prefix_trees
from .probes import Probes
from .scorer import Prompt, TextScorer
from .tokens import IGNORED, CausalTokens, Example, Seq2SeqTokens, common_length


class LanguageModel(TextScorer):
    """ln p(text | context): the sum over its tokens t of ln softmax(logits before t)[t]."""

    def __init__(self, network: Network, options: NeuralOptions, batch_tokens: int) -> None:
        name, causal = network.name, network.task == "causal"
        if options.class_name is not None:
            raise OptionError(f'--class-name does not apply to "{name}", which is no classifier')
        if options.languages and causal:
            raise OptionError(f'--languages does not apply to "{name}", which is a causal model')
        super().__init__(network, network.load_tokenizer(), batch_tokens)
        self._prompt = Prompt(options, usual="" if causal else PLACE)
        self.uses_source = self._prompt.uses_source
        self._decoder = CausalDecoder(network) if causal else Seq2SeqDecoder(network)
        self._probes = Probes(self._decoder, self.tokenizer)
        if self._probes.looks_ahead():
            raise InputError(
                f'"{name}" sees the tokens that it is to predict; give a causal or a '
                "sequence-to-sequence model or a classifier, or give this one to --embedding"
            )
        network.check_whole()
        self._decoder.try_detaching_output_layer(self._probes.example(3))
        self._tokens: CausalTokens | Seq2SeqTokens
        if isinstance(self._decoder, Seq2SeqDecoder):
            languages = options.languages[::-1] if options.backward else options.languages
            self._tokens = Seq2SeqTokens(self.tokenizer, self._decoder.shift, languages, name)
        else:
            self._tokens = CausalTokens(self.tokenizer, network.config, name)
        self.check_padding(self._of_rows, self._probes.example(3), self._probes.example(8))

    def _scores(self, texts: list[str], source: str) -> Any:
        examples = self._tokens.examples(*self._prompt.pairs(texts, source))
        for example, text in zip(examples, texts, strict=True):
            self.network.check_length(example.size, text)
        first, sizes = examples[0], [example.size for example in examples]
        if len(examples) == 1 or any(example.source != first.source for example in examples):
            return self.in_batches(self._of_rows, examples, sizes)
        values = self._as_trees(examples)
        if values is None:
            run = partial(self._of_rows, encoded=self._decoder.encode(first, 0))
            return self.in_batches(run, examples, sizes)
        return values

    def _as_trees(self, examples: list[Example]) -> Any:
        """The values of examples with one source; None if the model cannot take their trees."""
        if any(map(self._decoder.counts_padding, examples)):
            return None
        # The stem is the prompt: what all examples start with, and none is scored on.
        rows = [example.inputs for example in examples]
        stem = min(common_length(min(rows), max(rows)), *(x.unscored for x in examples))
        most = stem + self.batch_tokens
        trees = prefix_trees(rows, min(most, self.network.positions or most))
        ahead = stem if len(trees) > 1 else 0  # the tokens to read once, before all trees
        nodes, depth = max(len(tree.tokens) for tree in trees), max(map(len, rows))
        if not self._probes.takes_tree(nodes, depth, ahead > 0):
            return None
        encoded = self._decoder.encode(examples[0], ahead)
        values = torch.empty(len(examples), dtype=torch.float64)
        for tree in trees:
            values[list(tree.paths)] = self._of_tree(tree, examples, stem, encoded)
        return values

    def _of_tree(
        self, tree: PrefixTree, examples: list[Example], stem: int, encoded: Encoded
    ) -> Any:
        outputs = self._decoder.tree_outputs(tree, stem, encoded)
        nodes = self.network.padded([(x[stem:] - stem).tolist() for x in tree.paths.values()], 0)
        labels = self.network.padded([examples[i].labels[stem:] for i in tree.paths], IGNORED)
        return self._decoder.output_layer.log_probabilities(outputs, nodes, labels)

    def _of_rows(self, examples: list[Example], encoded: Encoded = Encoded()) -> Any:
        skipped = min(example.unscored for example in examples)
        outputs = self._decoder.row_outputs(examples, skipped, encoded)
        labels = self.network.padded([example.labels[skipped:] for example in examples], IGNORED)
        places = self.network.tensor(np.arange(labels.numel())).view_as(labels)
        return self._decoder.output_layer.log_probabilities(outputs.flatten(0, 1), places, labels)
