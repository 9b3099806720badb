"""Attention within a tree, in time that grows with its nodes and not with their square.

In depth-first order, a run of nodes sees only itself and the ancestors of its first node. So each
run is given just those keys. With a mask alone, all keys would be scored and most then dropped.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from ...._support.arrays import Flags
from .network import Network

_RUN = 64  # nodes, at most
_NAME, _USUAL = "listnet_fast_tree", "sdpa"  # among transformers' implementations of attention


class _Run(NamedTuple):
    queries: slice
    keys: Any  # the nodes that any of them sees
    mask: Any  # what is added to the scores of those queries and keys


class _Runs:
    def __init__(self, mask: Any, visible: Flags) -> None:
        self._plain = []
        count = -(-len(visible) // _RUN)
        for run in range(count):
            queries = slice(run * len(visible) // count, (run + 1) * len(visible) // count)
            keys = torch.from_numpy(np.flatnonzero(visible[queries].any(axis=0)))
            self._plain.append(_Run(queries, keys, mask[:, :, queries, keys]))
        self._biases, self._biased = None, self._plain

    def with_biases(self, biases: Any) -> list[_Run]:
        """With a bias for each head and pair of nodes, if any. T5's layers all share theirs."""
        if biases is None:
            return self._plain
        if biases is not self._biases:
            self._biases = biases
            self._biased = [
                _Run(queries, keys, (biases[:, :, queries, keys] + mask).contiguous())
                for queries, keys, mask in self._plain
            ]
        return self._biased


@contextmanager
def tree_mask(network: Network, visible: Flags) -> Iterator[Any]:
    """The mask for one call of the model, from which nodes each node may attend to."""
    model = network.model
    mask = torch.zeros((1, 1, *visible.shape), dtype=model.dtype, device=model.device)
    mask.masked_fill_(network.tensor(~visible), torch.finfo(mask.dtype).min)
    # A GPU is faster with one large call than with several small ones.
    if len(visible) <= 2 * _RUN or not mask.is_cpu or model.config._attn_implementation != _USUAL:
        yield mask
        return
    mask.runs = _Runs(mask, visible)
    model.set_attn_implementation(_NAME)
    try:
        yield mask
    finally:
        model.set_attn_implementation(_USUAL)


def _attention(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **settings: Any
) -> Any:
    """The usual attention, run by run. Attention to a source has another mask, and no runs."""
    if not hasattr(attention_mask, "runs"):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **settings)
    runs, outputs = attention_mask.runs, []
    for queries, keys, mask in runs.with_biases(settings.pop("position_bias", None)):
        seen = query[:, :, queries], key.index_select(2, keys), value.index_select(2, keys)
        outputs.append(sdpa_attention_forward(module, *seen, mask, **settings)[0])
    return torch.cat(outputs, dim=1), None


transformers.AttentionInterface.register(_NAME, _attention)
transformers.AttentionMaskInterface.register(_NAME, transformers.AttentionMaskInterface()[_USUAL])
