"""`--add auto` and `--add hit-rates`: features that are counted, and chosen, before tuning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._support.progress import Progress, quiet
from ..errors import InputError
from ..features import AUTO
from ..formats.schema import places
from ..lists.container import Lists
from . import recipe
from .base import Fit, Tuner
from .hit_rates import COLUMNS, HitRates
from .options import ListNetOptions, TunerOptions
from .validation import folds, held_out

_CANDIDATES = {"consensus": "@consensus", "word hit rates": COLUMNS.name}


def tune_with_hit_rates(
    tune: Tuner, lists: Lists, options: TunerOptions, progress: Progress
) -> Fit:
    if not options.linear:  # its inputs must be columns that `rescore` has too
        raise InputError("--add auto and hit-rates need a linear model; try --add consensus,words")
    rates = HitRates(lists)
    plain = replace(rates.lists, preprocessing=lists.preprocessing._replace(features=()))
    dropped, steps = list[str](), ["word hit rates counted"]
    if lists.preprocessing.has(AUTO):
        dropped, steps = _choose(plain.without_sparse(), progress)
    fit = _tune_nonnegative(
        tune, plain, replace(options, freeze=(*options.freeze, *dropped)), progress
    )
    return fit._replace(weights=rates.spread_out(fit.weights), steps=[*steps, *fit.steps])


def _tune_nonnegative(
    tuner: Tuner,
    lists: Lists,
    options: TunerOptions,
    progress: Progress,
) -> Fit:
    """Holds a hit rate's weight at 0 if it comes out negative.

    That would punish the words that were right. It arises on few lists, where leaving a list out
    of the counts pushes its own words' values the other way.
    """
    while True:
        fit = tuner(lists, options, progress)
        own = zip(COLUMNS.columns, fit.weights[places(lists.groups)[COLUMNS.name]], strict=True)
        negative = [name for name, weight in own if weight < 0 and name not in options.freeze]
        if not negative:
            return fit
        options = replace(options, freeze=(*options.freeze, *negative))


def _choose(lists: Lists, progress: Progress) -> tuple[list[str], list[str]]:
    """Takes each candidate away in turn. Returns those that were not missed, and an account."""
    parts = folds(lists)
    if not parts:
        return list(_CANDIDATES.values()), ["no features added: too few lists to cross-validate"]

    def value_without(groups: Sequence[str]) -> float:
        fits = (
            _tune_nonnegative(recipe.tune, known, ListNetOptions(freeze=tuple(groups)), quiet)
            for known, _ in parts
        )
        value = held_out(parts, [lists.from_raw(fit.weights) for fit in fits])
        progress("choosing features", 1, len(_CANDIDATES) + 1)
        return value

    best, dropped, steps = value_without(()), list[str](), []
    for name, group in _CANDIDATES.items():
        value = value_without([*dropped, group])
        verdict = "kept" if best > value else "dropped"
        steps.append(f"{name} {verdict}: {best - value:+.2g} in cross-validation")
        if not best > value:
            best, dropped = value, [*dropped, group]
    return dropped, steps
