"""Scorers whose model reads each text as a whole: classifiers and sentence embedders."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from .network import Network
from .scorer import TextScorer

Encoding = dict[str, list[int]]  # a tokeniser's output for one text: its tokens, their types, ...


class EncodingScorer(TextScorer):
    def __init__(self, network: Network, batch_tokens: int) -> None:
        super().__init__(network, network.load_tokenizer(), batch_tokens)

    @abstractmethod
    def _of_batch(self, inputs: dict[str, Any]) -> Any:
        """A row for each text, from the model's padded arguments."""

    def encode(self, *texts: str, special: bool = True) -> Encoding:
        """That of one text, or of a pair. Only in batches does an empty text count as one."""
        batch = self.tokenizer(
            *([text] for text in texts),
            add_special_tokens=special,
            return_attention_mask=False,
            verbose=False,
        )
        if not batch["input_ids"][0]:  # no model reads nothing
            return {name: [0] for name in batch} | {"input_ids": [self.tokenizer.eos_token_id or 0]}
        return {name: rows[0] for name, rows in batch.items()}

    def try_padding(self) -> None:
        self.check_padding(self._run, self.encode("a"), self.encode("b c d e f"))

    def results(self, encodings: list[Encoding], texts: list[str]) -> Any:
        """The rows of `_of_batch` for all encodings. `texts` are for messages."""
        sizes = [len(encoding["input_ids"]) for encoding in encodings]
        for size, text in zip(sizes, texts, strict=True):
            self.network.check_length(size, text)
        return self.in_batches(self._run, encodings, sizes)

    def _run(self, encodings: list[Encoding]) -> Any:
        inputs = {"attention_mask": self.network.mask([each["input_ids"] for each in encodings])}
        for name in encodings[0]:
            filler = self.network.padding if name == "input_ids" else 0
            inputs[name] = self.network.padded([each[name] for each in encodings], filler)
        return self._of_batch(inputs)
