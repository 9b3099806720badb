"""Majority voting, on whole texts or on the answers that they give."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from .._kernels.alike import distinct_texts
from .._support.arrays import Doubles
from .._support.options import Options, Pattern, Switch, option
from .._support.texts import Texts
from ..errors import InputError
from ..formats.base import Source
from ..formats.batch import Batch
from .base import Context, Feature


class AnswerOptions(Options):
    answer: str | None = option(None, Pattern("REGEX"), "finds the answer in a text")
    from_field: bool = option(False, Switch(), "the input gives each hypothesis' answer")


def answer_in(text: str, pattern: re.Pattern[str]) -> str:
    """The last match, or the first of its groups that took part; empty if there is none."""
    matches = list(pattern.finditer(text))
    if not matches:
        return ""
    return next((group for group in matches[-1].groups() if group is not None), matches[-1][0])


class Votes(Feature):
    """How many of the list's hypotheses give the same answer; 0 for one that gives none."""

    Options = AnswerOptions

    def settle(self, sources: Sequence[Source]) -> None:
        has_field = next(iter(sources[0].part(0, 1).batches())).answers() is not None
        if has_field and self.options.answer is None:
            self.options = AnswerOptions(from_field=True)
            self.spec = self.spec._replace(options=self.options.settings())

    def compute(self, batch: Batch, context: Context) -> Doubles:
        answers = self._answers(batch)
        if answers is None:
            ballots, given = batch.text_of, np.diff(batch.texts.texts.offsets)[batch.text_of] > 0
        else:
            ballots, given = distinct_texts(answers, batch.bounds)[0], np.diff(answers.offsets) > 0
        votes = np.bincount(ballots, np.where(given, batch.votes(), 0))
        return votes.astype(np.float64)[ballots, None]

    def _answers(self, batch: Batch) -> Texts | None:
        """By row; None if the whole text is the answer."""
        if self.options.answer is None:
            answers = batch.answers()
            if answers is None and self.options.from_field:
                raise InputError(
                    "the model counts votes for answers: give --field answer=COLUMN or --answer"
                )
            return answers
        pattern = re.compile(self.options.answer)
        found = Texts.of(answer_in(text, pattern).strip() for text in batch.texts.texts)
        return found.take(batch.text_of)
