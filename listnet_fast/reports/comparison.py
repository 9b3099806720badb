"""Runs every tuner on the same lists: the experiments of the ListNet paper."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import Doubles
from .._support.options import NameList, split_options
from .._support.progress import Progress, quiet
from ..errors import InputError
from ..features.models.run import Run
from ..formats.input import Input, as_input
from ..pipelines.train import ReadOptions
from ..tuners.base import Fit
from ..tuners.options import METHODS, ListNetOptions, TunerOptions
from ..tuners.run import tuner_of
from .baselines import Baseline
from .options import VerdictOptions
from .rereading import rereadable
from .results import Comparison, Curves, Result, Row
from .scores import Score
from .significance import Difference, paired_bootstrap
from .stage import Stage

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
            The command does so if "paper" is among the methods.
        seed: That of the tuners.
        progress: As for `read`.
        **options: Those of `read`, such as `metric` and `add`; and `baseline` and `also_metric`,
            as for `evaluate_model`. All stages have one baseline, found with all their features.
    """
    if test and folds is not None:
        raise InputError("give held-out lists or --cv, not both")
    asked, *groups = split_options(options, VerdictOptions, *map(type, ReadOptions()))
    reading = ReadOptions(*groups)
    reading = reading._replace(runtime=replace(reading.runtime, run=Run(rereads=True)))
    tuners, sets = _tuners(methods, seed), list(map(as_input, sets))
    added_names = [spec.name[1:] for spec in reading.features.add]
    plans = _plans(list(dict.fromkeys([*sets[0].features, *added_names])), ablate, stages)
    tables: list[list[Row]] = []
    with ExitStack() as closing:
        sets = [rereadable(files, closing) for files in sets]
        test = test and rereadable(as_input(test), closing)
        whole = Stage(sets, test, 4 if folds is None else folds, reading, asked)
        baselines = whole.baselines(progress)
        for plan in plans:
            results = whole.without(plan.lacks).run(
                list(tuners.values()),
                baselines,
                lambda count: progress("comparing", 1, count * len(plans)),
            )
            rows: list[Row] = []
            for i, (name, result) in enumerate(zip(tuners, results, strict=True)):
                if isinstance(result, Result):
                    row = Row(plan.added, name, result)
                else:
                    row = Row(plan.added, name, None, result)
                first = _versus(rows[0], row) if rows else None
                before = _versus(tables[plan.before][i], row) if tables else None
                rows.append(row._replace(versus_first=first, versus_before=before))
            tables.append(rows)
        rows = [row for rows in tables for row in rows]
        if not any(row.result for row in rows):
            raise InputError(rows[-1].problem)
        lists = whole.lists()
        return Comparison(
            rows,
            len(lists),
            Score.of(lists.metric, lists.first_stats()),
            Score.of(lists.metric, lists.best_stats()),
            _curves(whole.without(added_names), baselines, seed, progress) if curves else None,
            cumulative=stages is None,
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


def _curves(stage: Stage, baselines: Sequence[Baseline], seed: int, progress: Progress) -> Curves:
    """The step size follows the features' scale, so their range changes nothing: one run serves."""
    paper = ListNetOptions(preset="paper", seed=seed)
    lists, curves = stage.lists(paper), Curves({"features": [], "scores": []}, {})

    def watch(normalize: str, seen: int, weights: Doubles) -> None:
        values = lists.metric.sentence(Fit(weights, ()).best_stats(lists))
        curves.convergence[normalize].append((seen, float(values.mean())))

    tuners = {("scores", r): replace(paper, normalize="scores", range=r) for r in RANGES}
    for normalize in curves.convergence:
        watch(normalize, 0, np.zeros(lists.size))
    tuners["scores", 1.0] = replace(paper, normalize="scores", watch=partial(watch, "scores"))
    tuners["features", 1.0] = replace(paper, watch=partial(watch, "features"))
    results = stage.run(
        list(tuners.values()), baselines, lambda count: progress("trying ranges", 1, count)
    )
    found = dict(zip(tuners, results, strict=True))
    for normalize in curves.convergence:
        runs = {r: found[normalize, r if normalize == "scores" else 1.0] for r in RANGES}
        curves.ranges[normalize] = [
            (r, run.dev.value, run.test.rescored.value)
            for r, run in runs.items()
            if isinstance(run, Result)
        ]
    return curves
