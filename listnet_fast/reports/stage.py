"""One stage of a comparison: the lists with some of their features, and tuners tried on them."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product

import numpy as np

from .._support.parallel import each, thread_count
from .._support.progress import Progress, quiet
from ..errors import InputError, InputWarning
from ..executors.threads import MemoryShards
from ..features.length import PER_TOKEN
from ..formats.input import Input
from ..formats.schema import LENGTH, TOTAL
from ..lists.container import Lists
from ..lists.shard import Shard
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..pipelines.train import ReadOptions, model_of, read_lists
from ..tuners.base import Fit, weight_places
from ..tuners.options import ListNetOptions, TunerOptions
from ..tuners.run import tune
from .baselines import Baseline
from .cross_validation import Folds
from .evaluation import evaluate, like_training
from .options import FIRST, VerdictOptions
from .results import Result
from .summary import Score
from .verdict import Verdict

_SMALL = 32 << 20  # bytes of shards. Such lists get one fit on each core, and not one on all


@dataclass
class Stage:
    sets: Sequence[Input]
    test: Input | None
    folds: int  # without `test`
    reading: ReadOptions
    options: VerdictOptions
    zeroed: Sequence[str] = ()  # features that stand in the lists themselves, and get no weight
    _lists: dict[bool, Lists] = field(default_factory=dict, init=False)
    _fold_fits: dict[tuple[TunerOptions, int], Fit] = field(default_factory=dict, init=False)
    _folds: dict[bool, Folds] = field(default_factory=dict, init=False)

    def without(self, names: Sequence[str]) -> Stage:
        def fewer(files: Input) -> Input:
            kept = {name: path for name, path in files.features.items() if name not in names}
            return files._replace(features=kept)

        if not names:
            return self
        added = {spec.name[1:]: spec for spec in self.reading.features.add}
        kept = tuple(spec for name, spec in added.items() if name not in names)
        return replace(
            self,
            sets=list(map(fewer, self.sets)),
            test=self.test and fewer(self.test),
            reading=self.reading._replace(features=replace(self.reading.features, add=kept)),
            zeroed=[name for name in names if name not in (*added, *self.sets[0].features)],
        )

    def lists(self, tuner: TunerOptions = ListNetOptions(), progress: Progress = quiet) -> Lists:
        """As `train` reads them for this tuner."""
        reading = self.reading.for_tuner(tuner)
        if reading.features.decoder_only not in self._lists:
            lists = read_lists(self.sets, reading, progress)
            if _is_small(lists, reading):
                assert isinstance(lists.shards, MemoryShards)
                whole = MemoryShards([Shard.concatenate(lists.shards.shards)], 1)
                lists = replace(lists, shards=whole, threads=1)
            self._lists[reading.features.decoder_only] = lists
        return self._lists[reading.features.decoder_only]

    def baselines(self, progress: Progress) -> list[Baseline]:
        """One for each metric. On the way, other people's models score all lists, in view of the
        user; the run keeps their values."""
        tuner = ListNetOptions()
        lists = self.lists(tuner, progress)
        if not self.test:
            return self._split(tuner).baselines(self.options, tuner)
        every_feature = Fit(np.pad(np.ones(lists.width), (0, lists.size - lists.width)), ())
        with warnings.catch_warnings():
            for about_its_weights in (".* tie", "these features are constant"):
                warnings.filterwarnings("ignore", about_its_weights, InputWarning)
            verdict = self._evaluate(model_of(lists, every_feature, tuner), self.options, progress)
        return [each.baseline for each in (verdict, *verdict.also)]

    def run(
        self,
        tuners: Sequence[TunerOptions],
        baselines: Sequence[Baseline],
        advance: Callable[[int], None],
    ) -> list[Result | str]:
        """Each tuner's result, or why it refuses these lists. Bad input is raised.

        `advance` is called as each tuner ends, with the number of tuners.
        """
        tuners = [replace(tuner, freeze=self._frozen(self.lists(tuner))) for tuner in tuners]
        folds = [] if self.test else range(max(self._split(tuner).count for tuner in tuners))
        jobs = list(product(tuners, [None, *folds]))

        def fit(job: tuple[TunerOptions, int | None]) -> tuple[Fit | str, float]:
            (tuner, fold), started = job, time.perf_counter()
            found: Fit | str
            try:
                found = tune(self.lists(tuner), tuner) if fold is None else self._fit(tuner, fold)
            except InputError as error:
                found = str(error)
            if fold == jobs[-1][1]:
                advance(len(tuners))
            return found, time.perf_counter() - started

        on_one_core = all(_is_small(self.lists(tuner), self.reading) for tuner in tuners)
        threads = thread_count(self.reading.runtime.threads) if on_one_core else 1
        done = iter(each(fit, jobs, threads))
        results: list[Result | str] = []
        for tuner in tuners:
            fits, seconds = zip(*islice(done, 1 + len(folds)), strict=True)
            problems = [found for found in fits if isinstance(found, str)]
            results.append(
                problems[0] if problems else self._result(tuner, fits, seconds[0], baselines)
            )
        return results

    def _fit(self, tuner: TunerOptions, fold: int) -> Fit:
        """Once only, since the curves have a run in common with the table."""
        if isinstance(tuner, ListNetOptions):
            tuner = replace(tuner, watch=None)  # only the fit of all lists is watched
        if (tuner, fold) not in self._fold_fits:
            self._fold_fits[tuner, fold] = self._split(tuner).fit(tuner, fold)
        return self._fold_fits[tuner, fold]

    def _result(
        self,
        tuner: TunerOptions,
        fits: Sequence[Fit],
        seconds: float,
        baselines: Sequence[Baseline],
    ) -> Result:
        """From the fit of all lists, and those of the folds after it."""
        lists, fit = self.lists(tuner), fits[0]
        if self.test:
            without_search = replace(self.options, baseline=FIRST)
            found = self._evaluate(model_of(lists, fit, tuner), without_search)
            verdict, *also = map(Verdict.against, (found, *found.also), baselines)
            verdict = verdict._replace(also=tuple(also))
        else:
            verdict = self._split(tuner).verdict(fits[1:], baselines)
        metric = lists.metric
        first, dev = Score.of(metric, lists.first_stats()), Score.of(metric, fit.best_stats(lists))
        gain = metric.sign * (dev.value - first.value) + 0.0
        return Result(dev, gain, verdict, seconds, fit.steps)

    def _split(self, tuner: TunerOptions) -> Folds:
        decoder_only = self.reading.for_tuner(tuner).features.decoder_only
        if decoder_only not in self._folds:
            lists, allow_overlap = self.lists(tuner), self.reading.input.allow_overlap
            self._folds[decoder_only] = Folds(lists, self.folds, allow_overlap, self.options)
        return self._folds[decoder_only]

    def _evaluate(
        self, model: Model, options: VerdictOptions, progress: Progress = quiet
    ) -> Verdict:
        assert self.test
        prepared = PreparedModel(model, self.reading.runtime, self.reading.input)
        return evaluate(prepared, self.test, like_training(self.reading.metric), progress, options)

    def _frozen(self, lists: Lists) -> tuple[str, ...]:
        """The zeroed features, with their per-token versions."""
        found = weight_places(lists, [*self.zeroed, *(PER_TOKEN + name for name in self.zeroed)])
        for name in self.zeroed:
            if name not in found and name not in (TOTAL, LENGTH):
                raise InputError(f"a stage names {name}, but the lists have no such feature")
        return tuple(found)


def _is_small(lists: Lists, reading: ReadOptions) -> bool:
    """Whether several fits may run at once. Under --max-memory each is planned as the only one."""
    if type(lists.shards) is not MemoryShards or reading.storage.max_memory is not None:
        return False
    return sum(shard.size for shard in lists.shards.shards) <= _SMALL
