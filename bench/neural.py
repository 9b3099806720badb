"""Neural scores as trees, against length-sorted batches of the same model on the same texts.

It needs the `neural` extra and the real lists, and downloads two models. Each side scores
`_LISTS` lists that are evenly spread over each set, on one thread, and its processor time is taken.
Loading the model and trying whether it takes trees, which a run does once, are not timed.
"""

from __future__ import annotations

import gzip
import sys
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import listnet_fast as lf
from listnet_fast.lists.preprocessing import Preprocessing

from .harness import Row, Setup

_LISTS = 12
_BATCH_TOKENS = 1024
_CAUSAL, _T5 = "distilbert/distilgpt2", "google-t5/t5-small"
_T5_PROMPT = "translate English to German: {}"
_TOLERANCE = 0.01


class Sample(NamedTuple):
    lists: list[list[str]]  # the distinct texts of each
    sources: list[str | None]


def _sample(nbest: Path, src: Path | None = None, lower: bool = False) -> Sample:
    with gzip.open(nbest, "rt", encoding="utf-8") as file:
        fields = (line.lower() if lower else line for line in file)
        groups = groupby((line.split("|||") for line in fields), lambda line: int(line[0]))
        lists = {key: list(dict.fromkeys(x[1].strip() for x in lines)) for key, lines in groups}
    ids = list(lists)[:: len(lists) // _LISTS][:_LISTS]
    sources = gzip.decompress(src.read_bytes()).decode().split("\n") if src else None
    return Sample([lists[i] for i in ids], [sources[i] if sources else None for i in ids])


class SortedBatches:
    """The usual way: the texts of all lists, sorted by length, in padded batches."""

    def __init__(self, name: str) -> None:
        import transformers

        self.causal = name == _CAUSAL
        kind = (
            transformers.AutoModelForCausalLM if self.causal else transformers.AutoModelForSeq2SeqLM
        )
        self.model = kind.from_pretrained(name).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def scores(self, sample: Sample) -> np.ndarray:
        texts = [text for group in sample.lists for text in group]
        if self.causal:
            start, end = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
            rows = self.tokenizer(texts)["input_ids"]
            inputs, labels = [[start, *row] for row in rows], [[*row, end] for row in rows]
        else:
            prompts = [_T5_PROMPT.format(x) for some, x in zip(*sample, strict=True) for _ in some]
            encoded = self.tokenizer(prompts, text_target=texts)
            inputs, labels = encoded["input_ids"], encoded["labels"]
        sizes = [max(len(a), len(b)) for a, b in zip(inputs, labels, strict=True)]
        order, values = sorted(range(len(texts)), key=lambda i: -sizes[i]), np.empty(len(texts))
        while order:
            count = max(1, _BATCH_TOKENS // sizes[order[0]])
            batch, order = order[:count], order[count:]
            values[batch] = self._batch([inputs[i] for i in batch], [labels[i] for i in batch])
        return values

    def _batch(self, inputs: list[list[int]], labels: list[list[int]]) -> Any:
        import torch

        def padded(rows: list[list[int]], filler: int) -> Any:
            return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, filler)

        targets = padded(labels, -100)
        arguments = {"attention_mask": padded([[1] * len(row) for row in inputs], 0)}
        if not self.causal:
            shift = self.model.prepare_decoder_input_ids_from_labels
            arguments["decoder_input_ids"] = shift(targets)
        with torch.inference_mode():
            logits = self.model(padded(inputs, 0), use_cache=False, **arguments).logits
            losses = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
        return -losses.view_as(targets).double().sum(dim=1).numpy()


def _processor_time(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _row(setup: Setup, work: str, name: str, sample: Sample, prompt: str | None = None) -> Row:
    spec = lf.neural(name, prompt=prompt)
    model = lf.Model({spec.name: 1}, preprocessing=Preprocessing(features=(spec,)))
    reranker = lf.Reranker(model, device="cpu", threads=1)
    batches, values = SortedBatches(name), {}

    def as_trees() -> None:
        rankings = [reranker.rank(x, source=source) for x, source in zip(*sample, strict=True)]
        values["trees"] = np.concatenate([ranking.scores for ranking in rankings])

    def in_batches() -> None:
        values["batches"] = batches.scores(sample)

    as_trees()
    rounds = [list(map(_processor_time, (as_trees, in_batches))) for _ in range(setup.repeats)]
    difference = np.abs(values["trees"] - values["batches"]).max()
    print(f"{work}: the values differ by at most {difference:.1g}", file=sys.stderr)
    if not difference <= _TOLERANCE:
        raise RuntimeError(f"{work}: the values should differ by at most {_TOLERANCE}")
    ours, theirs = np.median(rounds, axis=0)
    return Row(f"{work}, {len(values['trees']):,} texts", ours, "length-sorted batches", theirs, 2)


def rows(setup: Setup) -> Iterator[Row]:
    if setup.real is None or not (find_spec("torch") and find_spec("transformers")):
        return
    import torch

    torch.set_num_threads(1)
    real = setup.real
    speech = _sample(real / "librispeech/dev_other.nbest.gz", lower=True)
    yield _row(setup, "DistilGPT2 on `librispeech`", _CAUSAL, speech)
    yield _row(setup, "DistilGPT2 on `zh-en`", _CAUSAL, _sample(real / "zh-en/run1.nbest.gz"))
    translations = _sample(real / "t5-en-de/nbest.gz", real / "t5-en-de/src.gz")
    yield _row(setup, "T5-small on `t5-en-de`", _T5, translations, _T5_PROMPT)
