"""Sentence embeddings, from the files that sentence-transformers writes."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import torch
from safetensors.torch import load_file

from ..checkpoint_files import is_model_file
from ..options import PLACE, CheckpointOptions
from .network import Network
from .whole_texts import EncodingScorer

Layer = Callable[[Any], Any]


def _weighted_mean(states: Any, weights: Any) -> Any:
    return (states * weights).sum(dim=1) / weights.sum(dim=1)


# From the (texts, tokens, size) states and the (texts, tokens, 1) mask to one vector for each text.
_POOLINGS: dict[str, Callable[[Any, Any], Any]] = {
    "cls": lambda states, mask: states[:, 0],
    "max": lambda states, mask: states.masked_fill(mask == 0, -torch.inf).amax(dim=1),
    "mean": _weighted_mean,
    "mean_sqrt_len_tokens": lambda states, mask: (states * mask).sum(1) / mask.sum(1).sqrt(),
    "weightedmean": lambda states, mask: _weighted_mean(states, mask * mask.cumsum(dim=1)),
    "lasttoken": lambda states, mask: states[torch.arange(len(states)), mask.sum((1, 2)) - 1],
}
# Older files have a switch for each, and join their vectors in this order.
_SWITCHES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid")  # of torch.nn; none is imported


class Embedder(EncodingScorer):
    """cos(e(hypothesis), e(source)). e pools the model's last states and applies the layers that
    modules.json lists after that; without such a file it is their mean."""

    uses_source = True

    def __init__(self, network: Network, options: CheckpointOptions, batch_tokens: int) -> None:
        network.check_whole("pooler")
        super().__init__(network, batch_tokens)
        self._poolings = ["mean"]
        self._layers: list[Layer] = []
        with network.loading():
            self._lowercase = self._json("sentence_bert_config.json", {}).get("do_lower_case")
            self._template = options.prompt or self._own_prompt() + PLACE
            for module in self._json("modules.json", []):
                self._add_module(module["type"].rpartition(".")[2], module["path"])
        self.try_padding()

    def _scores(self, texts: list[str], source: str) -> Any:
        return torch.cosine_similarity(self._embeddings(texts), self._embeddings([source]))

    def _embeddings(self, texts: list[str]) -> Any:
        prompts = [self._template.replace(PLACE, text) for text in texts]
        encodings = [self.encode(text.lower() if self._lowercase else text) for text in prompts]
        return self.results(encodings, texts)

    def _of_batch(self, inputs: dict[str, Any]) -> Any:
        states = self.network.model(**inputs, return_dict=True).last_hidden_state.float()
        mask = inputs["attention_mask"][:, :, None]
        vectors = torch.cat([_POOLINGS[name](states, mask) for name in self._poolings], dim=1)
        for layer in self._layers:
            vectors = layer(vectors)
        return vectors

    def _own_prompt(self) -> str:
        settings = self._json("config_sentence_transformers.json", {})
        return str(settings.get("prompts", {}).get(settings.get("default_prompt_name")) or "")

    def _add_module(self, kind: str, folder: str) -> None:
        if kind == "Transformer" and not folder:
            return
        settings_file = os.path.join(folder, "config.json")
        if kind not in ("Pooling", "Dense", "Normalize") or not is_model_file(settings_file):
            raise self.network.checkpoint.refusal(f'its module "{folder}" is of no supported kind')
        settings = self._json(settings_file, {})
        if kind == "Pooling":
            self._poolings = self._poolings_of(settings)
        elif kind == "Dense":
            self._layers.append(self._dense(folder, settings))
        else:
            self._layers.append(torch.nn.functional.normalize)

    def _poolings_of(self, settings: dict[str, Any]) -> list[str]:
        names = settings.get("pooling_mode") or [x for k, x in _SWITCHES.items() if settings.get(k)]
        names = [names] if isinstance(names, str) else names
        leaves_out_prompt = self._template != PLACE and not settings.get("include_prompt", True)
        if not names or set(names) - set(_POOLINGS) or leaves_out_prompt:
            raise self.network.checkpoint.refusal("its kind of pooling is not supported")
        return list(names)

    def _dense(self, folder: str, settings: dict[str, Any]) -> Layer:
        """x -> activation(W x + b)"""
        name = settings.get("activation_function", "Tanh").rpartition(".")[2]
        path = os.path.join(self.network.folder, folder, "model.safetensors")
        if name not in _ACTIVATIONS or settings.get("use_residual") or not os.path.exists(path):
            raise self.network.checkpoint.refusal(
                f'its module "{folder}" is no plain linear layer with weights in model.safetensors'
            )
        tensors = {key: self.network.tensor(x).float() for key, x in load_file(path).items()}
        weight, bias = tensors["linear.weight"], tensors.get("linear.bias")
        activation = getattr(torch.nn, name)()
        return lambda vectors: activation(torch.nn.functional.linear(vectors, weight, bias))

    def _json(self, name: str, usual: Any) -> Any:
        return self.network.checkpoint.read_json(self.network.folder, name, usual)
