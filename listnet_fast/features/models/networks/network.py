"""A Hugging Face model in memory, and what its architecture allows."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import transformers
import transformers.modeling_utils  # before `_without_hub_kernels`, whose setting it would keep

from ....errors import InputError, ListnetError, quoted
from ..checkpoint import Checkpoint, first_line
from ..options import Runtime

_LOADERS = {
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "classifier": "AutoModelForSequenceClassification",
    "encoder": "AutoModel",
}
# A model's settings can name attention code on the hub. None takes transformers' own.
_NO_FOREIGN_CODE = {"trust_remote_code": False, "attn_implementation": None}
_HUB_KERNELS = "USE_HUB_KERNELS"
_OWN_CODE = "it needs code of its own, which is never run"
# How far two ways to compute the same numbers may differ, relative to their size.
_TOLERANCES = {"float32": 3e-5, "float16": 4e-3, "bfloat16": 3e-2}


class Network:
    """`task` is one of `_LOADERS`; by default the one that the model was saved for."""

    def __init__(
        self, checkpoint: Checkpoint, precision: str, device: str | None, task: str | None = None
    ) -> None:
        self.checkpoint, self.name, self.precision = checkpoint, checkpoint.model, precision
        self.folder = checkpoint.folder()
        with self.loading():
            self.config = transformers.AutoConfig.from_pretrained(
                self.folder, **_NO_FOREIGN_CODE, experts_implementation=None
            )
            self.task = task or self._own_task()
            loader = _LOADERS[self.task]
            if self.task == "encoder" and self.config.model_type in _text_encoders():
                loader = "AutoModelForTextEncoding"  # which takes the encoder alone out of T5
            self.model, loaded = getattr(transformers, loader).from_pretrained(
                self.folder,
                config=self.config,
                dtype=getattr(torch, precision),
                use_safetensors=True,
                output_loading_info=True,
                **_NO_FOREIGN_CODE,
            )
            self.model.eval().to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.missing_weights: list[str] = sorted(loaded["missing_keys"])
        self.positions = self._positions()
        # Padding is masked, but some models also look for their own token, to find a text's end.
        settings = self.config.get_text_config()
        pad = getattr(settings, "pad_token_id", None) or 0
        self.padding: int = pad if 0 <= pad < getattr(settings, "vocab_size", pad + 1) else 0

    @classmethod
    def shared(
        cls, checkpoint: Checkpoint, precision: str, runtime: Runtime, task: str | None = None
    ) -> Network:
        """One copy serves all the features of a run, such as a forward and a backward one."""
        settings = checkpoint, precision, runtime.device, task
        return runtime.run.once(("network", *settings), lambda: cls(*settings))

    def load_tokenizer(self) -> Any:
        """A new one each time, since a multilingual one holds its languages."""
        with self.loading():
            load = transformers.AutoTokenizer.from_pretrained
            tokenizer = load(self.folder, trust_remote_code=False)
        # Without its files, transformers makes up a tokeniser that knows no word.
        names = [x for x in tokenizer.vocab_files_names.values() if x != "tokenizer_config.json"]
        paths = [os.path.join(self.folder, name) for name in [*names, "tokenizer.json"]]
        if names and not any(map(os.path.exists, paths)):
            raise self.checkpoint.refusal("it has no tokeniser; save that in the same folder")
        return tokenizer

    def check_whole(self, *unused: str) -> None:
        """transformers fills missing weights with random numbers. `unused` modules may be so."""
        for name in self.missing_weights:
            if not set(name.split(".")) & set(unused):
                raise InputError(f'"{self.name}" is no whole model: it lacks {name}')

    def check_length(self, tokens: int, text: str) -> None:
        if self.positions and tokens > self.positions:
            raise InputError(
                f'"{self.name}" takes {self.positions} tokens, but {quoted(text)} with its '
                f"context has {tokens}; shorten it, or leave it out of the lists"
            )

    def tensor(self, values: Any) -> Any:
        return torch.as_tensor(values, device=self.model.device)

    def padded(self, rows: Sequence[Sequence[int]], filler: int) -> Any:
        width = max(map(len, rows))
        return self.tensor([[*row, *[filler] * (width - len(row))] for row in rows])

    def mask(self, rows: Sequence[Sequence[int]]) -> Any:
        """1 where the padded rows have a token, and 0 where they have none."""
        return self.padded([[1] * len(row) for row in rows], 0)

    def agree(self, found: Any, expected: Any) -> bool:
        """Whether each row of two results is the same, but for rounding."""
        found, expected = found.double(), expected.double()
        errors, sizes = (found - expected).norm(dim=-1), expected.norm(dim=-1)
        return bool((errors <= _TOLERANCES[self.precision] * sizes).all())

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Keeps transformers quiet, and turns its failure into one message."""
        logging = transformers.utils.logging
        has_bars = logging.is_progress_bar_enabled()
        try:
            if has_bars:
                logging.disable_progress_bar()
            with _without_warnings(), _without_hub_kernels():
                yield
        except (ListnetError, MemoryError):
            raise
        except Exception as error:  # every library behind a model has error types of its own
            cause = _OWN_CODE if "trust_remote_code" in str(error) else first_line(error)
            raise self.checkpoint.refusal(cause) from error
        finally:
            if has_bars:
                logging.enable_progress_bar()

    @contextmanager
    def running(self, threads: int | None) -> Iterator[None]:
        """The setting for any call of the model. The process gets its own back afterwards."""
        before = torch.get_num_threads()
        try:
            if threads not in (None, before):
                torch.set_num_threads(threads)
            with torch.inference_mode(), _without_warnings():
                yield
        except torch.cuda.OutOfMemoryError:
            raise ListnetError("the device is out of memory; lower --batch-tokens") from None
        except (ListnetError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f'"{self.name}" fails on its input: {first_line(error)}') from error
        finally:
            if threads not in (None, before):
                torch.set_num_threads(before)

    def _own_task(self) -> str:
        classes = self.config.architectures or []
        if getattr(self.config, "auto_map", None) and not all(
            hasattr(transformers, name) for name in classes
        ):
            raise self.checkpoint.refusal(_OWN_CODE)
        if any(name.endswith("ForSequenceClassification") for name in classes):
            return "classifier"
        return "seq2seq" if self.config.is_encoder_decoder else "causal"

    def _positions(self) -> int | None:
        """The longest input, if there is a limit."""
        for name, module in self.model.named_modules():
            # RoBERTa's positions start after the index of its padding.
            if name.endswith("position_embeddings") and getattr(module, "padding_idx", None):
                return int(module.weight.shape[0] - module.padding_idx - 1)
        config = self.config.get_text_config()
        limit = getattr(config, "max_position_embeddings", getattr(config, "max_seq_len", None))
        return limit if limit and limit > 0 else None


def _text_encoders() -> Any:
    return transformers.models.auto.modeling_auto.MODEL_FOR_TEXT_ENCODING_MAPPING_NAMES


@contextmanager
def _without_hub_kernels() -> Iterator[None]:
    """By default transformers fetches code for some layers from the hub, and runs it."""
    before = os.environ.get(_HUB_KERNELS)
    os.environ[_HUB_KERNELS] = "NO"
    try:
        yield
    finally:
        os.environ.pop(_HUB_KERNELS, None)
        if before is not None:
            os.environ[_HUB_KERNELS] = before


@contextmanager
def _without_warnings() -> Iterator[None]:
    """What transformers warns of, such as missing weights or long texts, is checked here."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
