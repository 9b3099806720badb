"""One stage of a comparison: the lists with some of their features, and tuners tried on them."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from ..loading.options import MetricOptions
from ..pipelines.prepared import PreparedModel
from ..pipelines.train import ReadOptions, model_of, read_lists
from ..tuners.base import Fit, weight_places
from ..tuners.options import ListNetOptions, TunerOptions
from ..tuners.run import tune
from .baselines import Baseline
from .cross_validation import Folds
from .evaluation import evaluate, evaluate_together, like_training
from .options import VerdictOptions
from .results import Result
from .scores import Score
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
        self.lists(tuner, progress)
        if not self.test:
            return self._split(tuner).baselines(self.options, tuner)
        with self._reader(tuner) as (reader, test, scoring):
            verdict = evaluate(reader, test, scoring, progress, self.options)
        return [each.baseline for each in verdict.by_metric]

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
            if fold is None:
                advance(len(tuners))
            return found, time.perf_counter() - started

        on_one_core = all(_is_small(self.lists(tuner), self.reading) for tuner in tuners)
        threads = thread_count(self.reading.runtime.threads) if on_one_core else 1
        # The first tuners are usually the quick ones. Coming last, they let all cores end together.
        done = reversed(each(fit, jobs[::-1], threads))
        fits: dict[TunerOptions, Sequence[Fit]] = {}  # of all lists, and then of the folds
        seconds, problems = {}, {}
        for tuner in tuners:
            found, times = zip(*islice(done, 1 + len(folds)), strict=True)
            if refusals := [x for x in found if isinstance(x, str)]:
                problems[tuner] = refusals[0]
            else:
                fits[tuner], seconds[tuner] = found, times[0]

        def cross_validated(tuner: TunerOptions) -> tuple[TunerOptions, Verdict]:
            return tuner, self._split(tuner).verdict(fits[tuner][1:], baselines)

        if self.test:
            verdicts = self._tested({tuner: found[0] for tuner, found in fits.items()}, baselines)
        else:
            verdicts = dict(each(cross_validated, list(fits), threads))
        return [
            problems.get(x) or self._result(x, fits[x][0], seconds[x], verdicts[x]) for x in tuners
        ]

    def _fit(self, tuner: TunerOptions, fold: int) -> Fit:
        """Once only, since the curves have a run in common with the table."""
        if isinstance(tuner, ListNetOptions):
            tuner = replace(tuner, watch=None)  # only the fit of all lists is watched
        if (tuner, fold) not in self._fold_fits:
            self._fold_fits[tuner, fold] = self._split(tuner).fit(tuner, fold)
        return self._fold_fits[tuner, fold]

    def _tested(
        self, fits: Mapping[TunerOptions, Fit], baselines: Sequence[Baseline]
    ) -> dict[TunerOptions, Verdict]:
        """Tuners that had the same features share one pass over the held-out lists."""
        verdicts: dict[TunerOptions, Verdict] = {}
        for lists in self._lists.values():
            own = {tuner: fit for tuner, fit in fits.items() if self.lists(tuner) is lists}
            if not own:
                continue
            models = [model_of(lists, fit, tuner) for tuner, fit in own.items()]
            with self._reader(next(iter(own)), own.values()) as (reader, test, scoring):
                found = evaluate_together(reader, models, test, scoring, self.options, baselines)
            verdicts.update(zip(own, found, strict=True))
        return verdicts

    @contextmanager
    def _reader(
        self, tuner: TunerOptions, fits: Iterable[Fit] = ()
    ) -> Iterator[tuple[PreparedModel, Input, MetricOptions]]:
        """A model that needs every dense feature and the sparse ones of `fits`, and what to test.

        Its choices mean nothing, so the notes about them are left out.
        """
        assert self.test
        lists = self.lists(tuner)
        weights = np.pad(np.ones(lists.width), (0, lists.size - lists.width))
        for fit in fits:
            weights[fit.weights != 0] = 1
        model = model_of(lists, Fit(weights, ()), tuner)
        with warnings.catch_warnings():
            for about_its_weights in (".* tie", "these features are constant"):
                warnings.filterwarnings("ignore", about_its_weights, InputWarning)
            reader = PreparedModel(model, self.reading.runtime, self.reading.input)
            yield reader, self.test, like_training(self.reading.metric)

    def _result(self, tuner: TunerOptions, fit: Fit, seconds: float, verdict: Verdict) -> Result:
        lists = self.lists(tuner)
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
