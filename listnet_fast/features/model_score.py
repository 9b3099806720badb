"""A neural model's log-probability as a column: what the model is given, and what it scores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Doubles
from ..errors import InputError
from ..formats.batch import Batch

PLACE = "{}"


@dataclass
class ModelScore:
    """Forward is the hypothesis given the source, and backward the source given the hypothesis."""

    model: str  # a name on the Hugging Face hub, or a folder
    name: str  # the column's label
    backward: bool = False
    prompt: str | None = None  # what the model is given, with PLACE for the text
    languages: tuple[str, ...] = ()  # of the source and of the hypotheses
    device: str | None = None
    batch_tokens: int = 1024
    threads: int | None = None

    def load(self, has_sources: bool) -> None:
        if self.batch_tokens < 1:
            raise InputError(f"--batch-tokens is {self.batch_tokens}, expected at least 1")
        if not has_sources and (self.backward or PLACE in (self.prompt or "")):
            raise InputError("this model score needs the source sentences: give --src")
        from .neural import LanguageModel

        languages = self.languages[::-1] if self.backward else self.languages
        self._scorer = LanguageModel(
            self.model, self.device, self.batch_tokens, languages, self.threads
        )
        usual = "" if self._scorer.causal else PLACE
        self._prompt = usual if self.prompt is None else self.prompt
        if self.backward and PLACE not in self._prompt:
            raise InputError(f"--backward needs a --prompt with {PLACE} for the hypothesis")
        if not has_sources and PLACE in self._prompt:
            raise InputError(f'"{self.model}" is a sequence-to-sequence model: give --src')

    def __call__(self, batch: Batch, advance: Callable[[float], object]) -> Doubles:
        """One value per row. `advance` is told each share of the batch that is done."""
        hyps = list(batch.texts.texts)
        sources = [""] * len(hyps)
        if batch.sources is not None:
            of_text = np.repeat(batch.sources.bounds[:-1], np.diff(batch.texts.bounds))
            sources = [text.strip() for text in batch.sources.texts.take(of_text)]
        given, scored = (hyps, sources) if self.backward else (sources, hyps)
        contexts = [self._prompt.replace(PLACE, text) for text in given]
        values = self._scorer.log_probabilities(contexts, scored, lambda n: advance(n / len(hyps)))
        return values[batch.text_of]
