"""From a language model's last states to log-probabilities, a part of the vocabulary at a time.

The logits of a few hundred tokens take tens or hundreds of megabytes. Those of one part stay in the
processor's cache from the product that makes them to the sum that normalises them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import torch

from .scorer import succeeds
from .tokens import IGNORED

_PART = 512  # tokens of the vocabulary

ModelCall = Callable[[], Any]  # runs the whole model, and returns its logits


class OutputLayer:
    """logits = W state + b. Where a model does more, such as capping them, it makes them itself."""

    def __init__(self, model: Any) -> None:
        self._layer = model.get_output_embeddings()
        self._final_bias = getattr(model, "final_logits_bias", None)  # of BART and Marian
        self._is_detached = False

    def try_detaching(self, call: ModelCall) -> None:
        """Takes the layer over from the model, if that gives exactly the model's logits."""

        def is_exact() -> bool:
            logits = self._logits(self._states(call), slice(None))
            return bool(torch.equal(logits.float(), call().float()))

        self._is_detached = succeeds(is_exact)

    def outputs(self, call: ModelCall) -> Any:
        """A vector for each position: its last state or, if the layer is attached, its logits."""
        return self._states(call) if self._is_detached else call()

    def log_probabilities(self, outputs: Any, places: Any, labels: Any) -> Any:
        """For each row of `labels`, the sum of ln softmax(logits[place])[label] over its labels."""
        chosen, normalisers = torch.zeros_like(labels, dtype=torch.float32), []
        for first, logits in self._parts(outputs):
            columns = (labels - first).clamp(0, logits.shape[1] - 1)
            chosen = torch.where(labels == first + columns, logits[places, columns], chosen)
            normalisers.append(logits.logsumexp(dim=1))
        terms = chosen - torch.stack(normalisers).logsumexp(dim=0)[places]
        return terms.masked_fill(labels == IGNORED, 0).cpu().double().sum(dim=1)

    def _parts(self, outputs: Any) -> Iterator[tuple[int, Any]]:
        """The first token of each part, and its (positions, tokens) logits."""
        size = len(self._layer.weight) if self._is_detached else outputs.shape[1]
        for first in range(0, size, _PART):
            part = slice(first, first + _PART)
            logits = self._logits(outputs, part) if self._is_detached else outputs[:, part]
            yield first, logits.float()

    def _logits(self, states: Any, part: slice) -> Any:
        weights, bias = self._layer.weight, self._layer.bias
        logits = torch.nn.functional.linear(
            states, weights[part], None if bias is None else bias[part]
        )
        return logits if self._final_bias is None else logits + self._final_bias[:, part]

    def _states(self, call: ModelCall) -> Any:
        """What the model would give its output layer, which gets no position instead."""
        states = []

        def intercept(_: Any, inputs: tuple[Any, ...]) -> Any:
            states.append(inputs[0])
            return inputs[0][:, :0]

        with self._layer.register_forward_pre_hook(intercept):
            call()
        (found,) = states
        return found
