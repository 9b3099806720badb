"""What every tuner takes and gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._kernels.names import Names
from .._support.arrays import Doubles, Flags, Floats
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..errors import InputError
from ..features import LEARNT
from ..formats.schema import places
from ..lists.container import Lists
from . import METHODS
from .total import without_total

if TYPE_CHECKING:
    from ..objectives.network import Network

Weights = Mapping[str, float | Sequence[float]]


class Tuning(NamedTuple):
    """The options of `train`; docs/commands.md explains each. None is left to the tuner."""

    method: str = "listnet"
    preset: str | None = None
    seed: int = 0
    l2: float | None = None
    init: Weights = {}  # starting weights, on the features' own scale
    freeze: Sequence[str] = ()  # the features that keep them
    # ListNet
    pure: bool = False
    solver: str | None = None
    temperature: float | None = None
    normalize: str | None = None
    range: float | None = None
    batches: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    # MERT
    restarts: int | None = None
    directions: int | None = None
    # MIRA
    epochs: int | None = None
    max_step: float | None = None
    # The network
    hidden: int | None = None
    # Called during SGD with the number of lists seen and the weights on the features' own scale.
    watch: Callable[[int, Doubles], None] | None = None

    def settings(self) -> dict[str, object]:
        """The options that a model file records."""
        given = {
            name: value for name, value in self._asdict().items() if value not in (None, {}, (), [])
        }
        return {
            name: value
            for name, value in given.items()
            if name not in ("init", "watch") and value is not False
        }


class Fit(NamedTuple):
    weights: Doubles  # on the features' own scale: the dense columns, then the sparse features
    steps: Sequence[str]  # what was done, for the summary
    network: Network | None = None  # it adds to the weights' score

    def best_stats(self, lists: Lists) -> Floats:
        """The (statistics, lists) of the hypotheses that this fit chooses."""
        weights = lists.from_raw(self.weights)
        if self.network:
            return self.network.best_stats(lists, weights)
        return lists.best_stats(weights)


_WEIGHT_BYTES = 600  # the vectors of L-BFGS, and the name in the model
_POSITIVE = (
    "temperature",
    "range",
    "batches",
    "batch_size",
    "rate",
    "epochs",
    "max_step",
    "hidden",
)
_ONLY_FOR = {
    "pure preset solver normalize range batches batch_size rate": "listnet",
    "temperature": "listnet mlp",
    "l2": "listnet xbleu pro mlp",
    "restarts directions": "mert",
    "epochs max_step": "kbmira",
    "hidden": "mlp",
}


def refuse_unused(tuning: Tuning) -> None:
    """Refuses an option that the chosen method would ignore."""
    for names, methods in _ONLY_FOR.items():
        for name in names.split() if tuning.method not in methods.split() else ():
            if getattr(tuning, name) is not Tuning._field_defaults[name]:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} does not apply to --method {tuning.method}")


def tune(lists: Lists, options: Tuning, progress: Progress = quiet) -> Fit:
    """Checks the options and the lists, and runs the tuner that `options.method` names."""
    if options.method not in METHODS:
        raise InputError(f'there is no method "{options.method}"; choose from {", ".join(METHODS)}')
    for name in (*_POSITIVE, "l2", "seed", "restarts", "directions"):
        value, positive = getattr(options, name), name in _POSITIVE
        if value is not None and not (0 <= value < np.inf and (value or not positive)):
            wanted = "above 0" if positive else "of at least 0"
            raise InputError(f"--{name.replace('_', '-')} is {value}, expected a number {wanted}")
    if not lists.gain_spread:
        raise InputError(
            f"nothing to learn: in no list do the hypotheses differ in {lists.metric.label}"
        )
    if not lists.spread.any() and not len(lists.sparse_names):
        raise InputError("nothing to learn: in no list do the hypotheses differ in a feature")
    lists.shards.reserve(_WEIGHT_BYTES * lists.size, f"solving for {lists.size:,} weights")
    if not LEARNT.keys().isdisjoint(lists.reading.features):
        from .auto import tune_with_hit_rates

        return tune_with_hit_rates(lists, options, progress)
    fit: Fit = import_module(f"{__package__}.{METHODS[options.method]}").tune(
        lists, options, progress
    )
    if not np.isfinite(fit.weights).all():
        raise InputError("training diverged; try a lower --rate or a higher --l2")
    start, free = starting_point(lists, options)
    fit = fit._replace(weights=np.where(free, fit.weights, start))
    if fit.network is None and (moved := without_total(lists, fit.weights, free)) is not None:
        return Fit(moved, [*fit.steps, "the total's weight moved to the features that it sums"])
    return fit


def starting_point(lists: Lists, options: Tuning) -> tuple[Doubles, Flags]:
    """The starting weights on the features' own scale, and which of them may move.

    A name is that of a feature, or of one column of a wider one, such as TM0_2.
    """
    weights, free = np.zeros(lists.size), np.ones(lists.size, np.bool_)
    free[: lists.width] = lists.spread > 0
    if not options.init and not options.freeze:
        return weights, free
    columns = (name for group in lists.groups for name in group.columns)
    where = {name: slice(i, i + 1) for i, name in enumerate(columns)} | places(lists.groups)
    sparse, others = (
        Names(),
        [name for name in (*options.init, *options.freeze) if name not in where],
    )
    sparse.add(lists.sparse_names)
    for name, number in zip(others, sparse.find(Texts.of(others)).tolist(), strict=True):
        if number >= 0:
            where[name] = slice(lists.width + number, lists.width + number + 1)
    if options.init and not where.keys() & options.init.keys():
        raise InputError("--init names none of the lists' features")
    for name in options.init.keys() & where.keys():
        values = np.ravel(options.init[name])
        if len(values) != len(weights[where[name]]) or not np.isfinite(values).all():
            expected = f"{len(weights[where[name]])} finite numbers"
            raise InputError(f"--init has {values.tolist()} for {name}, expected {expected}")
        weights[where[name]] = values
    for name in options.freeze:
        if name not in where:
            raise InputError(f"--freeze {name}: the lists have no such feature")
        free[where[name]] = False
    return weights, free
