"""`Ranker.fit` against the rankers of XGBoost and LightGBM, in time and in held-out BLEU."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec

import numpy as np

from listnet_fast import Input, Ranker
from listnet_fast._kernels.screen import first_highest
from listnet_fast.checks.options import InputOptions
from listnet_fast.loading.building import measure
from listnet_fast.loading.opening import prepare
from listnet_fast.loading.options import MetricOptions

from .harness import Row, Setup, calling

Predictor = Callable[[np.ndarray], np.ndarray]
_FOLDS = 4


def _ours(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Predictor:
    return Ranker().fit(x, y, groups).predict


def _xgboost(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Predictor:
    from xgboost import XGBRanker

    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-9
    ranker = XGBRanker(booster="gblinear", objective="rank:pairwise", n_estimators=100)
    ranker.fit((x - mean) / spread, y, qid=groups)
    return lambda new: ranker.predict((new - mean) / spread)


def _lightgbm(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Predictor:
    from lightgbm import LGBMRanker

    ranker = LGBMRanker(objective="rank_xendcg", n_estimators=100, verbose=-1)
    grades = np.round(0.3 * y).astype(int)  # it takes whole labels from 0 to 30
    return ranker.fit(x, grades, group=np.unique(groups, return_counts=True)[1]).predict


def rows(setup: Setup) -> Iterator[Row]:
    features, statistics, sizes = [], [], []
    with ExitStack() as closing:
        files = Input(setup.large.nbest, setup.large.ref)
        (lists,), metric, _ = prepare(
            [files], MetricOptions(tokenize="none"), InputOptions(), closing, 1
        )
        for batch in lists.source.batches():
            stats, columns = measure(batch, metric)
            features.append(batch.dense[batch.row_of])
            statistics.append(stats[:, columns[batch.row_of]])
            sizes += np.diff(batch.line_bounds).tolist()
    x, stats = np.concatenate(features), np.concatenate(statistics, axis=1)
    y, groups = metric.sentence(stats), np.repeat(np.arange(len(sizes)), sizes)

    def held_out(fit: Callable[..., Predictor]) -> str:
        scores = np.empty(len(y))
        for fold in range(_FOLDS):
            test = groups * _FOLDS // len(sizes) == fold
            scores[test] = fit(x[~test], y[~test], groups[~test])(x[test])
        chosen = stats[:, first_highest(scores, np.cumsum([0, *sizes]))]
        return f"(held-out BLEU {metric.corpus(chosen.sum(axis=1, dtype=float)):.2f})"

    work = f"`Ranker.fit`, large list {held_out(_ours)}"
    for module, name, fit in (
        ("xgboost", "XGBoost, linear", _xgboost),
        ("lightgbm", "LightGBM `rank_xendcg`", _lightgbm),
    ):
        if not find_spec(module):
            print(f"{module} is not installed, so it is left out", file=sys.stderr)
            continue
        mine, theirs = setup.race(*(calling(partial(each, x, y, groups)) for each in (_ours, fit)))
        yield Row.of(work, mine, f"{name}, 100 rounds {held_out(fit)}", theirs, 5)
