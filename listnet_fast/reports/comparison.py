"""Runs every tuner on the same lists: the experiments of the ListNet paper."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from importlib import import_module

import numpy as np

from .._support.arrays import Doubles
from .._support.progress import Progress, quiet
from ..errors import InputError
from ..features.length import LENGTH, PER_TOKEN
from ..formats.schema import TOTAL
from ..formats.streams import Path
from ..formats.text.nbest import Input, as_paths
from ..lists.container import Lists
from ..loading import MetricOptions, Storage, load
from ..model import Model
from ..tuners import METHODS
from ..tuners.base import Fit, Tuning, starting_point, tune
from .evaluation import check_folds, cross_validate, evaluate
from .results import Comparison, Curves, Result, Row
from .significance import Difference, paired_bootstrap
from .summary import Score

# Each gives what `train` gives with --pure, --preset paper or --method NAME.
CONTENDERS = {
    "listnet": Tuning(),
    "pure": Tuning(pure=True),
    "paper": Tuning(preset="paper"),
    **{name: Tuning(name) for name in METHODS},
}
RANGES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


def compare(
    sets: Sequence[Input],
    test: Input | None = None,
    scoring: MetricOptions = MetricOptions(),
    *,
    folds: int | None = None,
    methods: Sequence[str] | Mapping[str, Tuning] = CONTENDERS,
    add: Sequence[str] = (),
    ablate: Sequence[Sequence[str]] | None = None,
    decoder_only: bool = False,
    curves: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
    storage: Storage = Storage(),
) -> Comparison:
    """Tunes on `sets`, and measures on `test` or else in `folds` (by default 4) of the sets.

    `methods` are keys of CONTENDERS, or options under names of your own. The first stage lacks all
    features named in `ablate`, and each further stage adds one of its groups. By default each
    of `Input.features` and each built-in feature in `add` is a group.
    """
    if test and folds is not None:
        raise InputError("give held-out lists or --cv, not both")
    tunings = _tunings(methods, seed)
    if ablate is None:
        ablate = [[name] for name in dict.fromkeys([*sets[0].features, *add])]
    waiting = [name for group in ablate for name in group]
    if len(set(waiting)) < len(waiting) or not all(ablate):
        raise InputError("each --ablate needs a name, and no name may stand twice")
    stages: list[list[Row]] = []
    with ExitStack() as closing:
        sets = [_rereadable(files, closing) for files in sets]
        test = test and _rereadable(test, closing)
        whole = _Stage(sets, test, 4 if folds is None else folds, scoring, add, threads, storage)
        for added in [(), *map(tuple, ablate)]:
            waiting = waiting[len(added) :]
            stage = whole.without(waiting)
            rows: list[Row] = []
            for i, (name, tuning) in enumerate(tunings.items()):
                own = not (decoder_only or tuning.preset)
                row = Row(added, name, *stage.run(tuning, own))
                first = _versus(rows[0], row) if rows else None
                before = _versus(stages[-1][i], row) if stages else None
                rows.append(row._replace(versus_first=first, versus_before=before))
                progress("comparing", 1, len(tunings) * (len(ablate) + 1))
            stages.append(rows)
        rows = [row for rows in stages for row in rows]
        if not any(row.result for row in rows):
            raise InputError(rows[-1].problem)
        lists = stage.lists(own)
        return Comparison(
            rows,
            len(lists),
            Score.of(lists.metric, lists.first_stats()),
            Score.of(lists.metric, lists.best_stats()),
            _curves(whole.without(add), seed, progress) if curves else None,
        )


@dataclass
class _Stage:
    """The lists with some of their features, and how a tuner is tried on them."""

    sets: Sequence[Input]
    test: Input | None
    folds: int
    scoring: MetricOptions
    add: Sequence[str]
    threads: int | None
    storage: Storage
    zeroed: Sequence[str] = ()  # features that stand in the lists themselves, and get no weight
    _loaded: dict[bool, Lists] = field(default_factory=dict, init=False)

    def without(self, names: Sequence[str]) -> _Stage:
        def fewer(files: Input) -> Input:
            kept = {name: path for name, path in files.features.items() if name not in names}
            return files._replace(features=kept)

        return replace(
            self,
            sets=list(map(fewer, self.sets)),
            test=self.test and fewer(self.test),
            add=[name for name in self.add if name not in names],
            zeroed=[name for name in names if name not in (*self.add, *self.sets[0].features)],
        )

    def lists(self, own: bool) -> Lists:
        """As `train` reads them; `own` adds the total and the length."""
        if own not in self._loaded:
            features = ["length"] * own + list(self.add)
            self._loaded[own] = load(
                self.sets, self.scoring, features, own, self.threads, storage=self.storage
            )
        return self._loaded[own]

    def run(self, tuning: Tuning, own: bool) -> tuple[Result | None, str | None]:
        """The result, or why the tuner refuses these lists. Bad input is raised."""
        lists = self.lists(own)
        if not self.test:
            check_folds(self.folds, len(lists))
        tuning = tuning._replace(freeze=[*tuning.freeze, *self._frozen(lists)])
        try:
            started = time.perf_counter()
            fit = tune(lists, tuning)
            seconds = time.perf_counter() - started
            if not self.test:
                verdict = cross_validate(lists, tuning._replace(watch=None), self.folds)
        except InputError as error:
            return None, str(error)
        if self.test:
            trust = MetricOptions(trust_refs=self.scoring.trust_refs)
            verdict = evaluate(Model.of(lists, fit, tuning), self.test, trust, self.threads)
        metric = lists.metric
        first, dev = Score.of(metric, lists.first_stats()), Score.of(metric, fit.best_stats(lists))
        gain = metric.sign * (dev.value - first.value) + 0.0
        return Result(dev, gain, verdict, seconds, fit.steps), None

    def _frozen(self, lists: Lists) -> list[str]:
        """The zeroed features, with their per-token versions."""
        optional = [TOTAL, LENGTH, *(PER_TOKEN + name for name in self.zeroed)]
        absent = [name for name in optional if lists.column(name) is None]
        names = [name for name in (*self.zeroed, *optional[2:]) if name not in absent]
        try:
            starting_point(lists, Tuning(freeze=names))
        except InputError as error:
            raise InputError(str(error).replace("--freeze", "--ablate", 1)) from None
        return names


def _tunings(methods: Sequence[str] | Mapping[str, Tuning], seed: int) -> dict[str, Tuning]:
    known = methods if isinstance(methods, Mapping) else CONTENDERS
    if not methods or set(methods) - set(known):
        raise InputError(f'--methods is "{",".join(methods)}"; choose from {", ".join(CONTENDERS)}')
    for method in {known[name].method for name in methods} & METHODS.keys():
        import_module(f"..tuners.{METHODS[method]}", __package__)  # so that this is not timed
    return {name: known[name]._replace(seed=seed) for name in methods}


def _versus(baseline: Row, row: Row) -> Difference | None:
    if baseline.result is None or row.result is None:
        return None
    test = row.result.test
    return paired_bootstrap(test.metric, baseline.result.test.chosen, test.chosen)


def _curves(stage: _Stage, seed: int, progress: Progress) -> Curves:
    lists, curves = stage.lists(own=False), Curves({}, {})

    def watch(seen: int, weights: Doubles) -> None:
        values = lists.metric.sentence(Fit(weights, ()).best_stats(lists))
        curves.convergence[normalize].append((seen, float(values.mean())))

    for normalize in ("features", "scores"):
        curves.convergence[normalize], curves.ranges[normalize] = [], []
        watch(0, np.zeros(lists.size))
        for score_range in RANGES:
            tuning = Tuning(preset="paper", seed=seed, normalize=normalize, range=score_range)
            result, _ = stage.run(
                tuning._replace(watch=watch if score_range == 1 else None), own=False
            )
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
        nbest=list(map(kept, as_paths(files.nbest))),
        refs=list(map(kept, as_paths(files.refs))),
        src=files.src and kept(files.src),
        targets=files.targets and kept(files.targets),
        features={name: kept(path) for name, path in files.features.items()},
    )
