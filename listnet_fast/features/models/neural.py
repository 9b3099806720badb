"""A neural model's log-probability as a feature: what the model is given, and what it scores."""

from __future__ import annotations

import numpy as np

from ..._support.arrays import Doubles
from ...errors import InputError
from ...formats.batch import Batch
from ...formats.schema import Schema
from ...lists.preprocessing import FeatureSpec
from ..base import Context, Feature
from .options import NeuralOptions, Runtime

PLACE = "{}"


class Neural(Feature):
    """Forward is the hypothesis given the source, and backward the source given the hypothesis."""

    Options = NeuralOptions
    options: NeuralOptions
    thread_safe = False  # the model uses every core by itself

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        from .language_model import LanguageModel

        super().__init__(spec, runtime)
        options = self.options
        languages = options.languages[::-1] if options.backward else options.languages
        self._model = LanguageModel(
            options.model, runtime.device, runtime.batch_tokens, languages, runtime.threads
        )
        usual = "" if self._model.causal else PLACE
        self._prompt = usual if options.prompt is None else options.prompt
        if options.backward and PLACE not in self._prompt:
            raise InputError(f"--backward needs a --prompt with {PLACE} for the hypothesis")

    def needs(self, schema: Schema) -> set[str]:
        return {"sources"} if PLACE in self._prompt else set()

    def compute(self, batch: Batch, context: Context) -> Doubles:
        hyps = list(batch.texts.texts)
        sources = [""] * len(hyps)
        if batch.sources is not None:
            of_text = np.repeat(batch.sources.bounds[:-1], np.diff(batch.texts.bounds))
            sources = [text.strip() for text in batch.sources.texts.take(of_text)]
        given, scored = (hyps, sources) if self.options.backward else (sources, hyps)
        prompts = [self._prompt.replace(PLACE, text) for text in given]
        values = self._model.log_probabilities(
            prompts, scored, lambda done: context.progress(self.spec.label, done, len(hyps))
        )
        return values[batch.text_of, None]
