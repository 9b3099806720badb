"""Runs every tuner on the same lists: the experiments of the ListNet paper."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import Doubles
from .._support.options import NameList, split_options
from .._support.progress import Progress, quiet
from ..errors import InputError
from ..features import FROM_MODELS
from ..features.length import LENGTH, PER_TOKEN
from ..features.models.run import Run
from ..formats.input import Input, as_input, as_paths
from ..formats.schema import TOTAL
from ..formats.streams import Path
from ..lists.container import Lists
from ..loading.options import MetricOptions
from ..metrics.function import FunctionMetric
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..pipelines.train import ReadOptions, model_of, read_lists
from ..tuners.base import Fit, weight_places
from ..tuners.options import METHODS, ListNetOptions, TunerOptions
from ..tuners.run import tune, tuner_of
from .evaluation import checked_folds, cross_validate, evaluate
from .results import Comparison, Curves, Result, Row
from .significance import Difference, paired_bootstrap
from .summary import Score
from .verdict import Verdict

# Each gives what `train` gives with --pure, --preset paper or --method NAME.
CONTENDERS: dict[str, TunerOptions] = {
    "listnet": ListNetOptions(),
    "pure": ListNetOptions(pure=True),
    "paper": ListNetOptions(preset="paper"),
    **{name: options() for name, options in METHODS.items()},
}
RANGES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


def compare(
    sets: Sequence[Input],
    test: Input | None = None,
    *,
    folds: int | None = None,
    methods: str | Sequence[str] = tuple(CONTENDERS),
    ablate: Sequence[str | Sequence[str]] | None = None,
    stages: Sequence[str | Sequence[str]] | None = None,
    curves: bool = False,
    seed: int = 0,
    progress: Progress = quiet,
    **options: Any,
) -> Comparison:
    """Runs several tuners on the same lists, as features come in stage by stage.

    Args:
        sets: The tuning sets, each an `Input`.
        test: Held-out lists. Without them, the tuning sets are cross-validated.
        folds: The number of folds for that; by default 4.
        methods: Names among those of `CONTENDERS`. The others are also tested against the first.
        ablate: Groups of features. The first stage lacks them all, and each further stage adds
            one group. By default each of `Input.features` and of `add` is a group.
        stages: In place of `ablate`, groups that do not accumulate: each further stage adds its
            group to the first, and is tested against that. Groups may share features.
        curves: Whether to measure the published method's convergence and range, for `plots.draw`.
        seed: That of the tuners.
        progress: As for `read`.
        **options: Those of `read`, such as `metric` and `add`.
    """
    if test and folds is not None:
        raise InputError("give held-out lists or --cv, not both")
    reading = ReadOptions(*split_options(options, *map(type, ReadOptions())))
    reading = reading._replace(runtime=replace(reading.runtime, run=Run(rereads=True)))
    tuners, sets = _tuners(methods, seed), list(map(as_input, sets))
    added_names = [spec.name[1:] for spec in reading.features.add]
    plans = _plans(list(dict.fromkeys([*sets[0].features, *added_names])), ablate, stages)
    tables: list[list[Row]] = []
    with ExitStack() as closing:
        sets = [_rereadable(files, closing) for files in sets]
        test = test and _rereadable(as_input(test), closing)
        whole = _Stage(sets, test, 4 if folds is None else folds, reading)
        whole.score_ahead(progress)
        for plan in plans:
            stage = whole.without(plan.lacks)
            rows: list[Row] = []
            for i, (name, tuner) in enumerate(tuners.items()):
                row = Row(plan.added, name, *stage.run(tuner))
                first = _versus(rows[0], row) if rows else None
                before = _versus(tables[plan.before][i], row) if tables else None
                rows.append(row._replace(versus_first=first, versus_before=before))
                progress("comparing", 1, len(tuners) * len(plans))
            tables.append(rows)
        rows = [row for rows in tables for row in rows]
        if not any(row.result for row in rows):
            raise InputError(rows[-1].problem)
        lists = stage.lists(tuner)
        return Comparison(
            rows,
            len(lists),
            Score.of(lists.metric, lists.first_stats()),
            Score.of(lists.metric, lists.best_stats()),
            _curves(whole.without(added_names), seed, progress) if curves else None,
        )


class _Plan(NamedTuple):
    """Which features a stage has."""

    added: tuple[str, ...]
    lacks: list[str]
    before: int  # the stage that it adds to, and is tested against


def _plans(
    given: Sequence[str],
    ablate: Sequence[str | Sequence[str]] | None,
    stages: Sequence[str | Sequence[str]] | None,
) -> list[_Plan]:
    """The base and each further stage. Unless others are asked for, `given` come in one by one."""
    if stages is None:
        groups = [(name,) for name in given]
        if ablate is not None:
            groups = [NameList().check("ablate", group) for group in ablate]
        lacks = [name for group in groups for name in group]
        if len(set(lacks)) < len(lacks) or not all(groups):
            raise InputError("each --ablate needs a name, and no name may stand twice")
        plans = [_Plan((), lacks, 0)]
        for before, group in enumerate(groups):
            plans.append(_Plan(group, plans[before].lacks[len(group) :], before))
        return plans
    if ablate is not None:
        raise InputError("give --ablate or --stage, not both")
    groups = [NameList().check("stage", group) for group in stages]
    if len(set(map(frozenset, groups))) < len(groups) or not all(groups):
        raise InputError("each --stage needs a name, and no stage may stand twice")
    lacks = list(dict.fromkeys(name for group in groups for name in group))
    return [_Plan(group, [x for x in lacks if x not in group], 0) for group in [(), *groups]]


@dataclass
class _Stage:
    """The lists with some of their features, and how a tuner is tried on them."""

    sets: Sequence[Input]
    test: Input | None
    folds: int
    reading: ReadOptions
    zeroed: Sequence[str] = ()  # features that stand in the lists themselves, and get no weight
    _loaded: dict[bool, Lists] = field(default_factory=dict, init=False)

    def without(self, names: Sequence[str]) -> _Stage:
        def fewer(files: Input) -> Input:
            kept = {name: path for name, path in files.features.items() if name not in names}
            return files._replace(features=kept)

        added = {spec.name[1:]: spec for spec in self.reading.features.add}
        kept = tuple(spec for name, spec in added.items() if name not in names)
        return replace(
            self,
            sets=list(map(fewer, self.sets)),
            test=self.test and fewer(self.test),
            reading=self.reading._replace(features=replace(self.reading.features, add=kept)),
            zeroed=[name for name in names if name not in (*added, *self.sets[0].features)],
        )

    def score_ahead(self, progress: Progress) -> None:
        """Lets the models score every list now, in view of the user. The run keeps their values."""
        if names := {x.name for x in self.reading.features.add if x.kind in FROM_MODELS}:
            lists = read_lists(self.sets, self.reading, progress)
            if self.test:
                ones = {x.name: [1.0] * x.width for x in lists.groups if x.name in names}
                self._evaluate(Model(ones, preprocessing=lists.preprocessing), progress)

    def _evaluate(self, model: Model, progress: Progress = quiet) -> Verdict:
        assert self.test
        scoring = self.reading.metric
        if not isinstance(scoring.metric, FunctionMetric):  # any other is known from the model
            scoring = MetricOptions()
        return evaluate(
            PreparedModel(model, self.reading.runtime, self.reading.input),
            self.test,
            scoring,
            progress,
        )

    def lists(self, tuner: TunerOptions) -> Lists:
        """As `train` reads them for this tuner."""
        reading = self.reading.for_tuner(tuner)
        if reading.features.decoder_only not in self._loaded:
            self._loaded[reading.features.decoder_only] = read_lists(self.sets, reading)
        return self._loaded[reading.features.decoder_only]

    def run(self, tuner: TunerOptions) -> tuple[Result | None, str | None]:
        """The result, or why the tuner refuses these lists. Bad input is raised."""
        lists = self.lists(tuner)
        if not self.test:
            checked_folds(self.folds, len(lists))
        tuner = replace(tuner, freeze=self._frozen(lists))
        try:
            started = time.perf_counter()
            fit = tune(lists, tuner)
            seconds = time.perf_counter() - started
            if not self.test:
                verdict = cross_validate(lists, tuner, self.folds, self.reading.input.allow_overlap)
        except InputError as error:
            return None, str(error)
        if self.test:
            verdict = self._evaluate(model_of(lists, fit, tuner))
        metric = lists.metric
        first, dev = Score.of(metric, lists.first_stats()), Score.of(metric, fit.best_stats(lists))
        gain = metric.sign * (dev.value - first.value) + 0.0
        return Result(dev, gain, verdict, seconds, fit.steps), None

    def _frozen(self, lists: Lists) -> tuple[str, ...]:
        """The zeroed features, with their per-token versions."""
        found = weight_places(lists, [*self.zeroed, *(PER_TOKEN + name for name in self.zeroed)])
        for name in self.zeroed:
            if name not in found and name not in (TOTAL, LENGTH):
                raise InputError(f"a stage names {name}, but the lists have no such feature")
        return tuple(found)


def _tuners(methods: str | Sequence[str], seed: int) -> dict[str, TunerOptions]:
    names = NameList().check("methods", methods)
    if not names or set(names) - set(CONTENDERS):
        raise InputError(f'--methods is "{",".join(names)}"; choose from {", ".join(CONTENDERS)}')
    for name in names:
        tuner_of(CONTENDERS[name])  # so that importing it is not timed
    return {name: replace(CONTENDERS[name], seed=seed) for name in names}


def _versus(baseline: Row, row: Row) -> Difference | None:
    if baseline.result is None or row.result is None:
        return None
    test = row.result.test
    return paired_bootstrap(test.metric, baseline.result.test.chosen, test.chosen)


def _curves(stage: _Stage, seed: int, progress: Progress) -> Curves:
    paper = ListNetOptions(preset="paper", seed=seed)
    lists, curves = stage.lists(paper), Curves({}, {})

    def watch(seen: int, weights: Doubles) -> None:
        values = lists.metric.sentence(Fit(weights, ()).best_stats(lists))
        curves.convergence[normalize].append((seen, float(values.mean())))

    for normalize in ("features", "scores"):
        curves.convergence[normalize], curves.ranges[normalize] = [], []
        watch(0, np.zeros(lists.size))
        tune(lists, replace(paper, normalize=normalize, watch=watch))
        for score_range in RANGES:
            result, _ = stage.run(replace(paper, normalize=normalize, range=score_range))
            if result:
                curves.ranges[normalize].append(
                    (score_range, result.dev.value, result.test.rescored.value)
                )
            progress("trying ranges", 1, 2 * len(RANGES))
    return curves


def _rereadable(files: Input, closing: ExitStack) -> Input:
    """With pipes and standard input copied to files, since a comparison reads many times."""

    def kept(path: Path) -> Path:
        if path != "-" and os.path.isfile(path):
            return path
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe:
            name = "standard-input" if path == "-" else os.path.basename(path)
            copy = os.path.join(closing.enter_context(tempfile.TemporaryDirectory()), name)
            with open(copy, "wb") as file:
                shutil.copyfileobj(pipe, file)
        return copy

    return files._replace(
        nbest=files.nbest if files.in_memory else list(map(kept, files.nbest_paths)),
        refs=list(map(kept, as_paths(files.refs))),
        src=files.src and kept(files.src),
        targets=files.targets and kept(files.targets),
        features={name: kept(path) for name, path in files.features.items()},
    )
