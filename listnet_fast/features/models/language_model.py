"""Log-probabilities of texts under a Hugging Face causal or sequence-to-sequence model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._support.arrays import Doubles
from ...errors import InputError, ListnetError

try:
    import torch
    import transformers
except ImportError as error:
    raise ListnetError(
        f"model scores need {error.name}: run pip install '.[neural]' in the checkout"
    ) from error

IGNORED = -100  # the label that models leave out of their loss


class Example(NamedTuple):
    """What the model reads, and the token that each of its output positions is to predict."""

    inputs: list[int]
    labels: list[int]

    @property
    def size(self) -> int:
        return max(len(self.inputs), len(self.labels))


class LanguageModel:
    """A model from the hub or a folder. `languages` are those of the context and of the text, for
    multilingual tokenisers. A batch holds at most `batch_tokens`, padding included, or one text."""

    def __init__(
        self,
        name: str,
        device: str | None = None,
        batch_tokens: int = 1024,
        languages: Sequence[str] = (),
        threads: int | None = None,
    ) -> None:
        if threads is not None:
            torch.set_num_threads(threads)
        self.name = name
        self.batch_tokens = batch_tokens
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self.causal: bool = not config.is_encoder_decoder
            loader: Any = (
                transformers.AutoModelForCausalLM
                if self.causal
                else transformers.AutoModelForSeq2SeqLM
            )
            self.model, loaded = loader.from_pretrained(
                name, trust_remote_code=False, output_loading_info=True
            )
            self.model.eval().to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
            codes = dict(zip(("src_lang", "tgt_lang"), languages, strict=False))
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False, **codes
            )
        except (OSError, ValueError, KeyError, ImportError, RuntimeError, AssertionError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f'cannot load the model "{name}": {cause}') from error
        if self.model.device.type == "cpu":
            self.model.float()
        self.positions: int | None = getattr(config, "max_position_embeddings", None)
        if self.causal and self._looks_ahead():
            raise InputError(
                f'"{name}" sees the tokens that it is to predict; '
                "give a causal or a sequence-to-sequence model"
            )
        if loaded["missing_keys"]:
            raise InputError(
                f'"{name}" is no whole language model: it lacks {min(loaded["missing_keys"])}'
            )
        if not self.causal and hasattr(self.tokenizer, "src_lang"):
            # Such a tokeniser silently takes a missing or unknown language.
            marks = self._example("", "")
            if not languages or self.tokenizer.unk_token_id in marks.inputs + marks.labels:
                raise InputError(f'"{name}" is multilingual: give two of its codes as --languages')

    def log_probabilities(
        self,
        contexts: Sequence[str],
        texts: Sequence[str],
        advance: Callable[[int], object] = lambda count: None,
    ) -> Doubles:
        """The natural log-probability of each text, end-of-text token included, after its context.

        `advance` is told how many texts each batch has finished."""
        places: dict[tuple[str, str], list[int]] = {}
        for place, pair in enumerate(zip(contexts, texts, strict=True)):
            places.setdefault(pair, []).append(place)
        examples, copies = [self._example(*pair) for pair in places], list(places.values())
        values = np.empty(len(texts))
        for batch in self._batches([example.size for example in examples]):
            try:
                scores = self._score([examples[i] for i in batch])
            except torch.cuda.OutOfMemoryError:
                raise ListnetError("the device is out of memory; lower --batch-tokens") from None
            for i, value in zip(batch, scores, strict=True):
                values[copies[i]] = value
            advance(sum(len(copies[i]) for i in batch))
        return values

    def _example(self, context: str, text: str) -> Example:
        if self.causal:
            example = self._continuation(context, text)
        else:
            encoded = self.tokenizer(context, text_target=text, verbose=False)
            example = Example(encoded["input_ids"], encoded["labels"])
        if self.positions and example.size > self.positions > 0:
            raise InputError(
                f'"{self.name}" takes {self.positions} tokens, but "{text[:40]}" '
                f"with its context has {example.size}"
            )
        return example

    def _continuation(self, context: str, text: str) -> Example:
        """Context and text are tokenised as one, so a space between them joins the first word."""
        whole, given = (
            self.tokenizer(part, add_special_tokens=False, verbose=False)["input_ids"]
            for part in (context + text, context.rstrip(" "))
        )
        known = next(n for n in range(len(given), -1, -1) if whole[:n] == given[:n])
        begin, end = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
        if begin is None and not known:
            begin = end  # such a model has seen texts start after the end of another
        if begin is not None and given[:1] != [begin]:
            whole, known = [begin, *whole], known + 1
        if end is None or not known:
            raise InputError(f'the tokeniser of "{self.name}" has no end-of-text token')
        return Example(whole, [IGNORED] * (known - 1) + whole[known:] + [end])

    def _batches(self, sizes: list[int]) -> Iterator[list[int]]:
        """Longest first, so that a batch too large for memory fails at once."""
        order, start = sorted(range(len(sizes)), key=lambda i: -sizes[i]), 0
        while start < len(order):
            count = max(1, self.batch_tokens // max(1, sizes[order[start]]))
            yield order[start : start + count]
            start += count

    def _padded(self, rows: list[list[int]], filler: int) -> Any:
        width = max(map(len, rows))
        padded = [row + [filler] * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self.model.device)

    def _score(self, batch: list[Example]) -> list[float]:
        labels = self._padded([example.labels for example in batch], IGNORED)
        inputs = self._padded(
            [example.inputs for example in batch], self.tokenizer.pad_token_id or 0
        )
        mask = self._padded([[1] * len(example.inputs) for example in batch], 0)
        # A sequence-to-sequence model makes its decoder's input from the labels, in its own way.
        extra = {} if self.causal else {"labels": labels}
        with torch.inference_mode():
            logits = self.model(inputs, attention_mask=mask, use_cache=False, **extra).logits
            losses = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1).float(), labels.flatten(), reduction="none"
            )
        values: list[float] = (-losses.view_as(labels).cpu().double().sum(dim=1)).tolist()
        return values

    def _looks_ahead(self) -> bool:
        """A masked model such as BERT loads as a causal one, and would give meaningless values."""
        with torch.inference_mode():
            first, second = (
                self.model(self._padded([[10, following]], 0)).logits[0, 0].float()
                for following in (11, 12)
            )
        return not torch.allclose(first, second, rtol=1e-3, atol=1e-3)
