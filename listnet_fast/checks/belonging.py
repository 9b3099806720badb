"""Check 1: the references belong to these lists, and so do all the hypotheses of one list.

A hypothesis should resemble its own reference more than those on the lines around it. Where it
does, that is a hit. If the references are another's, a hit is pure chance: one in K + 1 for K
others. If they belong, some share of the lists, their strength, hits without luck, and that is at
least as large as on the weakest real lists. The evidence against the references is the sum of

    log(chance / (strength + (1 - strength) * chance))   for each hit
    log(1 / (1 - strength))                              for each miss
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._kernels.resemblance import hashes, resemblances, terms_of
from .._support.arrays import Doubles, Flags, Ints, distinct
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..errors import InputError, counted
from ..formats.base import Source
from ..formats.sample import Sample

_SHIFTS = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4])  # the own line first
_WEAKEST = 0.37  # the strength at a BLEU of 7: the share of lists that hit without luck
_ENOUGH_AGAINST, _ENOUGH_FOR = 5.0, -3.0  # in nats
_ENOUGH_AMONG_MANY = 7.0  # for one of many places in a list
_ENOUGH_IN_A_STRETCH, _LONG_STRETCH = 12.0, 30
_FEW_KNOWN_WORDS, _ENOUGH_WORDS = 0.1, 200
_TELLING_BYTES = 1_000  # where references are longer, so much of each text shows enough


class _Trials(NamedTuple):
    """One hypothesis from each of some lists, against the references around its own."""

    resemblance: Doubles  # (lists, shifts)
    shifts: Ints

    @property
    def hits(self) -> Flags:
        hits: Flags = self.resemblance[:, 0] == self.resemblance.max(axis=1)
        return hits

    @property
    def chance(self) -> Doubles:
        """That of a hit by luck. It is 1 where all references tie, which shows nothing."""
        tied: Flags = self.resemblance == self.resemblance.max(axis=1, keepdims=True)
        chance: Doubles = tied.mean(axis=1)
        return chance

    def evidence(self, strength: float = _WEAKEST) -> Doubles:
        """Each list's evidence that the references are of other sentences."""
        hit = np.log(self.chance / (strength + (1 - strength) * self.chance))
        return np.where(self.hits, hit, -np.log1p(-strength))

    def are_foreign(self, enough: float) -> bool:
        # A few lists are enough if all are far closer to another reference.
        far = self.resemblance.max(axis=1) > 2 * self.resemblance[:, 0] + 0.2
        return bool(self.evidence().sum() > enough or (len(far) >= 4 and far.all()))

    def are_confirmed(self) -> bool:
        total = self.evidence().sum()
        return bool(total < _ENOUGH_FOR or (total < 0 and self.hits.all()))

    def foreign_stretch(self, shortest: int) -> slice | None:
        """The stretch with the most evidence, if that is enough."""
        sums = np.append(0, self.evidence().cumsum())
        if len(sums) <= shortest:
            return None
        stop = shortest + int((sums[shortest:] - np.minimum.accumulate(sums)[:-shortest]).argmax())
        stretch = slice(int(sums[: stop - shortest + 1].argmin()), stop)
        # The other lists show how often to expect a hit, give or take the luck of a document.
        others = np.delete(self.hits & (self.chance < 1), stretch)
        strength = np.clip(others.sum() / (len(others) + 5) - 0.3, 0.25, 0.7)
        return stretch if self.evidence(strength)[stretch].sum() > _ENOUGH_IN_A_STRETCH else None

    def description(self, stretch: slice = slice(None)) -> str:
        part = _Trials(self.resemblance[stretch], self.shifts)
        hits, count = np.count_nonzero(part.hits & (part.chance < 1)), len(part.resemblance)
        share = f"only {hits:,}" if hits else "none"
        verb = "resemble their" if hits > 1 else "resembles its"
        said = f"{share} of {counted(count, 'sampled list')} {verb} own most"
        wins = np.bincount(part.resemblance.argmax(axis=1), minlength=len(self.shifts))
        shift = int(self.shifts[wins.argmax()])
        if shift and wins.max() > 0.3 * count:
            where = "later" if shift > 0 else "earlier"
            said += f", and the references {counted(abs(shift), 'line')} {where} suit better"
        return said


class _Comparison:
    """The lines of a sample against `references`, among which its lists have the `places`."""

    def __init__(self, sample: Sample, lines: Ints, references: Texts, places: Ints) -> None:
        self._shifts = _SHIFTS[: len(references)]
        around = (places[:, None] + self._shifts) % len(references)
        needed, partners = np.unique(around, return_inverse=True)
        references = references.take(needed)
        texts = Texts.concatenate([references, sample.texts.take(lines)])
        if references.offsets[-1] > _TELLING_BYTES * len(references):
            texts = _beginnings(texts)
        words = Tokenizer(suitable_tokenizer(references), lowercase=True)(texts)
        self._terms, self._references = terms_of(words), len(needed)
        owners = np.searchsorted(sample.bounds, lines, side="right") - 1
        partners = partners.reshape(around.shape)[owners]
        self._found = np.zeros((len(sample.texts), len(self._shifts)))
        self._found[lines] = resemblances(self._terms, len(needed), partners)
        self._found[lines[np.diff(words.offsets)[partners[:, 0]] == 0]] = 0  # a blank reference
        self._found[_stock_answers(sample)] = 0

    def trials(self, lines: Ints) -> _Trials:
        return _Trials(self._found[lines], self._shifts)

    def share_of_known_words(self) -> float:
        """That of the hypotheses' distinct words which some reference has; 1 if they are few."""
        offsets, terms, vocabulary = self._terms
        known, used = np.zeros((2, vocabulary), np.bool_)
        known[terms[: offsets[self._references] : 2]] = True
        used[terms[offsets[self._references] :: 2]] = True
        return float(known[used].mean()) if used.sum() >= _ENOUGH_WORDS else 1.0


def _beginnings(texts: Texts) -> Texts:
    starts, ends = texts.offsets[:-1], texts.offsets[1:]
    stops = np.minimum(starts + _TELLING_BYTES, ends)
    while (inside := (stops < ends) & (texts.data[stops] >> 6 == 0b10)).any():  # a UTF-8 character
        stops += inside
    return Texts.spans(texts.data, starts, stops)


def _stock_answers(sample: Sample) -> Flags:
    """The lines whose text many lists have, such as "yes". They do not say which list is theirs."""
    _, text = np.unique(hashes(sample.texts), return_inverse=True)
    owners = np.repeat(np.arange(len(sample.positions)), np.diff(sample.bounds))
    lists = np.bincount(distinct(owners * len(text) + text) % len(text))
    stock: Flags = lists[text] >= max(4, 0.03 * len(sample.positions))
    return stock


def check_references(
    source: Source, sample: Sample, references: TextLists, places: Ints, names: Sequence[str]
) -> None:
    """`references` has a list for each sentence, and the source's lists are at `places` in it.

    `names` are those of the references' files, or one name for all.
    """
    sizes, firsts = np.diff(references.bounds), sample.bounds[:-1]
    for k in range(len(names) if len(names) > 1 else min(int(sizes.max()), 4)):
        texts = references.texts
        if (sizes != 1).any():
            texts = texts.take(references.bounds[:-1] + np.minimum(k, sizes - 1))
        if len(texts) > 1 and (hashes(texts) == hashes(texts.part(0, 1))).all():
            continue  # then any line would do
        lines = firsts if k else np.arange(len(sample.texts))
        comparison = _Comparison(sample, lines, texts, places[sample.positions])
        name, trials = names[min(k, len(names) - 1)], comparison.trials(firsts)
        spare = len(texts.without_blank_ending()) - 1 - int(places.max())
        if cause := _against(trials, source, sample, max(spare, 0)):
            raise InputError(
                f"{name}: the references seem to belong to other sentences: {cause}. Look for "
                "another set's file, or for missing or extra lines; --trust-refs accepts them"
            )
        if comparison.share_of_known_words() < _FEW_KNOWN_WORDS:
            raise InputError(
                f"{name}: the references have hardly a word of the hypotheses. Look for another "
                "language or a broken encoding; --trust-refs accepts them"
            )
        if k == 0:
            _check_places(comparison, source, sample, "their references")


def _against(trials: _Trials, source: Source, sample: Sample, spare: int) -> str:
    """What speaks against a file of references that has `spare` lines after the last list's."""
    counts = f"the file has {counted(spare, 'line')} more than the lists need"
    if trials.are_foreign(_ENOUGH_AGAINST):
        return f"{counts}, and {trials.description()}" if spare else trials.description()
    if stretch := trials.foreign_stretch(1 if spare else _LONG_STRETCH):
        first, last = sample.positions[stretch][[0, -1]] + 1
        where = f"from about list {first:,} to {last:,} of {len(source):,}"
        return f"{where}, {trials.description(stretch)}"
    if spare and not trials.are_confirmed():
        return f"{counts}, and the texts do not show that the first ones are theirs"
    return ""


def _check_places(comparison: _Comparison, source: Source, sample: Sample, others: str) -> None:
    """The later hypotheses of the lists must be of the same sentences as their first ones."""
    starts, sizes = sample.bounds[:-1], np.diff(sample.bounds)
    last = comparison.trials((starts + sizes - 1)[sizes > 1])
    found = "last" if last.foreign_stretch(_LONG_STRETCH) else ""
    if last.are_foreign(_ENOUGH_AMONG_MANY):
        found = "last"
    for place in reversed(range(1, int(sizes.max()) - 1)):
        if comparison.trials(starts[sizes > place + 1] + place).are_foreign(_ENOUGH_AMONG_MANY):
            found = found or f"number {place + 1} among the"
    if found:
        raise InputError(
            f"{source.name}: the {found} hypotheses of the lists seem to be of other sentences: "
            f"they resemble {others} no more than another list's. {_cure(source)}"
        )


def _cure(source: Source) -> str:
    if source.ids_recur:
        cure = "Ids start again, as when shards are joined; give each sentence an id of its own"
    elif not source.format.has_ids:
        cure = "Check --per-source, and look for a missing or extra line"
    else:
        cure = "Look for a system whose output is shifted"
    return f"{cure}; --trust-refs accepts them"


def check_joined_lists(source: Source, sample: Sample) -> None:
    """Without references, the first hypotheses stand in for them. Only recurring ids need it."""
    if not source.ids_recur:
        return
    later = np.delete(np.arange(len(sample.texts)), sample.bounds[:-1])
    places = np.arange(len(sample.positions))
    comparison = _Comparison(sample, later, sample.first_texts, places)
    _check_places(comparison, source, sample, "their list's first one")
    spare = source.sentences - (int(source.ids.max()) - (source.first_id or 0) + 1)
    if spare > 0 and not comparison.trials(sample.bounds[1:] - 1).are_confirmed():
        raise InputError(
            f"{source.name}: --src has {counted(spare, 'line')} more than the lists need. "
            f"{_cure(source)}"
        )
