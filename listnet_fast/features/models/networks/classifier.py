"""The verdict of a sequence classifier: a reward model, a quality model or a cross-encoder."""

from __future__ import annotations

from typing import Any

import torch

from ....errors import OptionError
from ..options import PLACE, NeuralOptions
from .network import Network
from .scorer import Prompt
from .whole_texts import Encoding, EncodingScorer

_INDEPENDENT_OUTPUTS = ("regression", "multi_label_classification")


class Classifier(EncodingScorer):
    """With one output z, the value is z. With classes that share a softmax it is the log-odds of
    one class c: z_c - ln(sum of exp z_k over the other classes k)."""

    def __init__(self, network: Network, options: NeuralOptions, batch_tokens: int) -> None:
        if options.languages:
            raise OptionError(f'--languages does not apply to "{network.name}", a classifier')
        network.check_whole()
        super().__init__(network, batch_tokens)
        self._prompt = Prompt(options, usual=PLACE)
        self.uses_source = self._prompt.uses_source
        self._class = _chosen_class(network, options.class_name)
        self.try_padding()

    def _scores(self, texts: list[str], source: str) -> Any:
        encodings = list(map(self._encoding, *self._prompt.pairs(texts, source)))
        logits, chosen = self.results(encodings, texts), self._class
        if logits.shape[1] == 1 or self.network.config.problem_type in _INDEPENDENT_OUTPUTS:
            return logits[:, chosen]
        others = torch.cat([logits[:, :chosen], logits[:, chosen + 1 :]], dim=1)
        return logits[:, chosen] - others.logsumexp(dim=1)

    def _encoding(self, given: str, scored: str) -> Encoding:
        """The text alone, a turn of the user and one of the assistant, or else a pair of texts."""
        if self._prompt.is_empty:
            return self.encode(scored)
        if not self.tokenizer.chat_template:
            return self.encode(given, scored)
        chat = [{"role": "user", "content": given}, {"role": "assistant", "content": scored}]
        return self.encode(self.tokenizer.apply_chat_template(chat, tokenize=False), special=False)

    def _of_batch(self, inputs: dict[str, Any]) -> Any:
        return self.network.model(**inputs, return_dict=True).logits.float()


def _chosen_class(network: Network, name: str | None) -> int:
    """The number of the one that is named; by default the last of one or two."""
    names = [str(label) for _, label in sorted(network.config.id2label.items())]
    if name is not None and len(names) == 1:
        raise OptionError(f'--class-name does not apply to "{network.name}", which has one output')
    if name is None and len(names) <= 2:
        return len(names) - 1
    if name not in names:
        raise OptionError(f'"{network.name}" needs one of {", ".join(names)} as --class-name')
    return names.index(name)
