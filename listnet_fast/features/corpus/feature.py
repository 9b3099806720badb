"""A model from train-feature as a feature of n-best lists."""

from __future__ import annotations

import numpy as np

from ..._kernels.names import Names
from ..._kernels.numbering import text_hashes
from ..._support.arrays import Doubles
from ..._support.texts import Texts
from ...errors import InputError, counted, note, quoted
from ...formats.base import Source
from ...formats.batch import Batch
from ...formats.sample import take_sample
from ...formats.schema import Schema
from ...lists.preprocessing import FeatureSpec
from ..base import Context
from ..models.files import FileFeature
from ..models.options import Runtime
from . import MODELS, file
from .ragged import RESERVED, UNKNOWN, Pairs, block_rows
from .splitting import numbered, single_words
from .tensors import ANY, Tensors
from .vocabulary import Vocabularies, Vocabulary, renumbered

_ENOUGH_WORDS = 100  # to judge their share of unknown ones
_MORE_UNKNOWN = 0.3  # how far that share may lie above the corpus' own


class CorpusFeature(FileFeature):
    """It splits texts as its corpus was split, whatever the options of the metric are."""

    rounds_by_list = False  # a text's values have the same bits beside any other texts
    takes_several_lists = True

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        header, arrays = file.read(self.path)
        tensors = Tensors(arrays)
        self._split_source, self._split_target = header.splitters
        try:
            self._vocabularies = Vocabularies._make(
                Vocabulary.load(tensors.part(side)) for side in Vocabularies._fields
            )
            self._source_hashes = tensors.ints("source_hashes", ANY)
            self._model = MODELS[header.kind](tensors, self._vocabularies)
        except InputError as error:
            raise file.damaged(self.path, str(error)) from None
        self.width = self._model.width

    def needs(self, schema: Schema) -> set[str]:
        return {"sources"}

    def compute(self, batch: Batch, context: Context) -> Doubles:
        assert batch.sources is not None
        names = Names()
        sources = numbered(self._split_source(batch.sources.texts), names)
        hypotheses = numbered(self._split_target(batch.texts.texts), names)
        source_of = np.repeat(batch.sources.bounds[:-1], np.diff(batch.texts.bounds))
        words = names.texts()
        numbers = [vocabulary.numbers(words) for vocabulary in self._vocabularies]
        values = np.empty((len(hypotheses), self.width))
        for rows in block_rows(sources.lengths[source_of], hypotheses.lengths):
            pairs = Pairs(sources.take(source_of[rows]), hypotheses.take(rows))
            values[rows] = self._model.scores(renumbered(pairs, *numbers))
        return values[batch.text_of]

    def check_tuning_set(self, source: Source) -> None:
        if source.source_sentences is None:
            return
        sentences = source.source_sentences.texts
        words = self._split_source(sentences)
        seen = np.flatnonzero(np.isin(text_hashes(words), self._source_hashes))
        if len(seen):
            note(
                f"{self.path} was trained on {len(seen):,} of the "
                f"{counted(len(sentences), 'source sentence')} of {source.name}, such as "
                f"{quoted(sentences[seen[0]])}. It scores those better than new text, and may get "
                "too much weight; remove them from the corpus or from the lists"
            )
        hypotheses = take_sample(source, broad=True).first_texts
        self._check_words(words, self._vocabularies.source, f"sources of {source.name}")
        self._check_words(
            self._split_target(hypotheses),
            self._vocabularies.target,
            f"hypotheses of {source.name}",
        )

    def _check_words(self, words: Texts, vocabulary: Vocabulary, what: str) -> None:
        """Notes text that is unlike the side of the corpus that it should resemble."""
        is_unknown = vocabulary.numbers(single_words(words)) == UNKNOWN
        counts = vocabulary.counts
        usual = counts[UNKNOWN:RESERVED].sum() / max(counts[UNKNOWN:].sum(), 1)
        if len(is_unknown) >= _ENOUGH_WORDS and is_unknown.mean() > usual + _MORE_UNKNOWN:
            note(
                f"{self.path} does not know {is_unknown.mean():.0%} of the words in the {what}, "
                f"against {usual:.0%} in its corpus. Check that its --src and --tgt were not "
                "swapped, and that the corpus is like the lists in subject, case and tokenisation"
            )
