"""How a causal or a sequence-to-sequence model is called, for padded rows and for a tree."""

from __future__ import annotations

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
import transformers

from .network import Network
from .output_layer import ModelCall, OutputLayer
from .prefix_tree import PrefixTree
from .tokens import Example
from .tree_attention import tree_mask


class Encoded(NamedTuple):
    """What a model has made of the source or the prompt, once for a whole list."""

    arguments: dict[str, Any] = {}
    tokens: int = 0  # how many of the decoder's first tokens that covers


class Decoder(ABC):
    """Its outputs are what `output_layer` takes.

    They leave out the first `skipped` positions or nodes, where nothing is scored."""

    position_argument: str

    def __init__(self, network: Network) -> None:
        self.network, self.model, self.padding = network, network.model, network.padding
        self._parameters = inspect.signature(self.model.forward).parameters
        self.output_layer = OutputLayer(self.model)

    @abstractmethod
    def encode(self, example: Example, stem: int) -> Encoded:
        """For examples that share this one's source and its first `stem` tokens."""

    @abstractmethod
    def _row_arguments(self, examples: Sequence[Example], encoded: Encoded) -> dict[str, Any]:
        """Those of the model for padded rows."""

    @abstractmethod
    def _tree_arguments(self, tokens: Any, mask: Any, encoded: Encoded) -> dict[str, Any]:
        """Those of the model for a tree, but for its positions."""

    def try_detaching_output_layer(self, example: Example) -> None:
        arguments = self._row_arguments([example], Encoded())
        self.output_layer.try_detaching(self._for_logits(len(example.inputs), arguments))

    def row_outputs(self, examples: Sequence[Example], skipped: int, encoded: Encoded) -> Any:
        """The (examples, positions, size) outputs."""
        count = max(len(example.inputs) for example in examples) - skipped
        return self._last_outputs(count, self._row_arguments(examples, encoded))

    def tree_outputs(self, tree: PrefixTree, skipped: int, encoded: Encoded) -> Any:
        """The (nodes, size) outputs, if the architecture takes a tree. Nothing says if not."""
        first, tensor = encoded.tokens, self.network.tensor
        with (
            tree_mask(self.network, tree.ancestors(first)) as mask,
            self._at_depths(tensor(tree.depths[first:])) as positions,
        ):
            arguments = self._tree_arguments(tensor(tree.tokens[None, first:]), mask, encoded)
            return self._last_outputs(len(tree.tokens) - skipped, arguments | positions)[0]

    def counts_padding(self, example: Example) -> bool:
        """Whether a token of it could shift the positions of a whole tree.

        A model that takes no positions may count them itself, skipping the padding token."""
        return self.position_argument not in self._parameters and self.padding in example.inputs[1:]

    def _padded(self, rows: list[list[int]]) -> dict[str, Any]:
        inputs = self.network.padded(rows, self.padding)
        return {"input_ids": inputs, "attention_mask": self.network.mask(rows)}

    def _last_outputs(self, count: int, arguments: dict[str, Any]) -> Any:
        return self.output_layer.outputs(self._for_logits(count, arguments))[:, -count:]

    def _for_logits(self, count: int, arguments: dict[str, Any]) -> ModelCall:
        return lambda: self._call(count, {"use_cache": False} | arguments).logits

    def _call(self, logits: int, arguments: dict[str, Any]) -> Any:
        if "logits_to_keep" in self._parameters:
            arguments = arguments | {"logits_to_keep": logits}
        return self.model(**arguments, return_dict=True)

    @contextmanager
    def _at_depths(self, depths: Any) -> Iterator[dict[str, Any]]:
        """Gives each node its depth as its position: by an argument, if the model has one.

        Otherwise the decoder looks up a vector for each of the positions 0, 1, 2, ... or, as in T5,
        a bias for each pair of them. The results of the look-up are then rearranged."""
        if self.position_argument in self._parameters:
            yield {self.position_argument: depths[None]}
            return
        hooks = {
            "embed_positions": lambda _, __, vectors: vectors[..., depths, :],
            "relative_attention_bias": lambda _, __, biases: biases[depths[:, None], depths],
        }
        with ExitStack() as removing:
            for name, module in self.model.get_decoder().named_modules():
                if hook := hooks.get(name.rpartition(".")[2]):
                    removing.enter_context(module.register_forward_hook(hook))
            yield {}


class CausalDecoder(Decoder):
    position_argument = "position_ids"

    def encode(self, example: Example, stem: int) -> Encoded:
        """The keys and values of the prompt, under the name by which the model returns them."""
        if not stem:
            return Encoded()
        prompt = self.network.tensor([example.inputs[:stem]])
        output = self._call(1, {"input_ids": prompt, "use_cache": True})
        caches = {name: x for name, x in output.items() if isinstance(x, transformers.Cache)}
        return Encoded(caches | {"use_cache": True}, stem)

    def _row_arguments(self, examples: Sequence[Example], encoded: Encoded) -> dict[str, Any]:
        return self._padded([example.inputs for example in examples])

    def _tree_arguments(self, tokens: Any, mask: Any, encoded: Encoded) -> dict[str, Any]:
        # The model appends to the keys and values that it is given.
        return {"input_ids": tokens, "attention_mask": mask, **copy.deepcopy(encoded.arguments)}


class Seq2SeqDecoder(Decoder):
    """The source's tokens always go along with its encoding, since FSMT masks nothing without."""

    position_argument = "decoder_position_ids"

    def shift(self, labels: list[int]) -> list[int]:
        """The decoder's input for these labels. mBART, for one, moves the last to the front."""
        if hasattr(self.model, "prepare_decoder_input_ids_from_labels"):
            shifted = self.model.prepare_decoder_input_ids_from_labels(torch.tensor([labels]))
            return [*shifted[0].tolist()]
        return [self.model.config.decoder_start_token_id, *labels[:-1]]

    def encode(self, example: Example, stem: int) -> Encoded:
        arguments = self._sources([example])
        output = self.model.get_encoder()(**arguments, return_dict=True)
        return Encoded(arguments | {"encoder_outputs": output})

    def _row_arguments(self, examples: Sequence[Example], encoded: Encoded) -> dict[str, Any]:
        arguments = self._sources(examples)
        if output := encoded.arguments.get("encoder_outputs"):
            states = output.last_hidden_state.expand(len(examples), -1, -1)
            arguments["encoder_outputs"] = type(output)(last_hidden_state=states)
        rows = [example.inputs for example in examples]
        arguments["decoder_input_ids"] = self.network.padded(rows, self.padding)
        arguments["decoder_attention_mask"] = self.network.mask(rows)
        return arguments

    def _tree_arguments(self, tokens: Any, mask: Any, encoded: Encoded) -> dict[str, Any]:
        return {"decoder_input_ids": tokens, "decoder_attention_mask": mask, **encoded.arguments}

    def _sources(self, examples: Sequence[Example]) -> dict[str, Any]:
        return self._padded([example.source for example in examples])
