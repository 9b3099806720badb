"""The features from Hugging Face models. PyTorch is imported only once there is work for it."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..._support.arrays import Doubles
from ...errors import InputError, OptionError
from ...formats.batch import Batch
from ...formats.schema import Schema
from ...lists.preprocessing import FeatureSpec
from ..base import Context
from .base import ModelFeature, one_list
from .checkpoint import Checkpoint
from .extras import require
from .options import BATCH_TOKENS, PLACE, CheckpointOptions, NeuralOptions, Runtime

if TYPE_CHECKING:
    from .networks.scorer import TextScorer


class CheckpointFeature(ModelFeature):
    thread_safe = False  # the model uses every core by itself

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        require("neural", f"the model {self.options.model}", "torch", "transformers")
        self.checkpoint = Checkpoint.find(self.options, self.label, runtime.run)
        self.record(**self.checkpoint._asdict())
        self._uses_source = self.fact("uses the source", lambda: self.scorer.uses_source)

    @abstractmethod
    def load(self) -> TextScorer:
        """The scorer for its settings."""

    @cached_property
    def scorer(self) -> TextScorer:
        key = repr([self.spec.kind, self.identity()])
        return self.runtime.run.once(key, self.load)

    def identity(self) -> dict[str, Any]:
        settings = super().identity()
        if self.checkpoint.sha256:
            del settings["model"]  # a folder may move
        return settings

    def needs(self, schema: Schema) -> set[str]:
        return {"sources"} if self._uses_source else set()

    def prefers_lower_case(self, texts: list[str]) -> bool:
        return self.scorer.prefers_lower_case(texts)

    def compute(self, batch: Batch, context: Context) -> Doubles:
        with self.scorer.network.running(self.runtime.threads):
            return self.scorer.scores(*one_list(batch))[:, None]


class Neural(CheckpointFeature):
    """A language model's log-probability or a classifier's logit, whichever the model is."""

    Options = NeuralOptions

    def needs(self, schema: Schema) -> set[str]:
        needs = super().needs(schema)
        lacks_source = bool(needs) and not schema.has_sources and not self.options.backward
        if lacks_source and self.scorer.network.task == "classifier":
            raise InputError(
                f"the classifier {self.label} needs the source sentences: give --src or, "
                "if it judges a text alone, add it with --prompt ''"
            )
        return needs

    def load(self) -> TextScorer:
        from .networks.classifier import Classifier
        from .networks.language_model import LanguageModel
        from .networks.network import Network

        network = Network.shared(self.checkpoint, self.options.precision, self.runtime)
        kind = Classifier if network.task == "classifier" else LanguageModel
        with network.running(self.runtime.threads):
            return kind(network, self.options, self.runtime.batch_tokens or BATCH_TOKENS)


class Similarity(CheckpointFeature):
    """The cosine of the embeddings of a hypothesis and its source."""

    Options = CheckpointOptions

    def load(self) -> TextScorer:
        if self.options.prompt is not None and PLACE not in self.options.prompt:
            raise OptionError(f"the --prompt of --embedding needs {PLACE} for the text")
        from .networks.embedder import Embedder
        from .networks.network import Network

        network = Network.shared(self.checkpoint, self.options.precision, self.runtime, "encoder")
        with network.running(self.runtime.threads):
            return Embedder(network, self.options, self.runtime.batch_tokens or BATCH_TOKENS)
