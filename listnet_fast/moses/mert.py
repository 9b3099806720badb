"""Tune by minimum error rate training. The result goes to weights.txt and to the log."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import numpy as np

from .._kernels.names import Names
from .._support.arrays import Doubles
from .._support.parallel import thread_count
from .._support.texts import Texts
from ..errors import InputError
from ..formats.batch import Sparse
from ..formats.streams import read_utf8, replacing
from ..formats.weights import numbers, read_weights, written
from ..tuners.base import starting_point
from ..tuners.mert import Smoothing, optimise
from ..tuners.options import METHODS, MertOptions
from .config import Config
from .scorer import add_scorer, commas
from .table import Table
from .tuning import add_data, log, score_of, table_of, tuned


def _thread_count(text: str) -> int | None:
    """Moses takes any number below 1 for 1."""
    return None if text == "all" else max(int(text), 1)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_data(parser, "--rseed")
    add_scorer(parser)
    add("--pdim", "-d", type=int, required=True, help="the number of dense features")
    add("--ntry", "-n", type=int, default=1, help="random starting points")
    add("--nrandom", "-m", type=int, default=0, help="random directions")
    add("--optimize", "-o", type=commas, default=[], help="the columns to tune, such as LM0_0")
    add("--type", "-t", choices=["powell", "random-direction"], default="powell")
    add("--ifile", "-i", type=commas, default=["init.opt"], help="start, minima and maxima")
    add("--sparse-weights", "-p", metavar="FILE", help="tune one factor for all of these")
    add("--threads", "-T", type=_thread_count, help="a number or all, the default")
    add("--verbose", "-v", type=int, help="there is no more to log")


def run(args: Namespace) -> None:
    if min(args.ntry, args.nrandom) < 0 or not args.ifile:
        raise InputError("--ntry and --nrandom must be at least 0, and --ifile must name a file")
    table = table_of(args)
    if args.pdim != len(table.columns):
        raise InputError(f"-d is {args.pdim}, but the data has {len(table.columns)} dense features")
    table = _dense_only(table, args.sparse_weights).distinct_in_statistics()
    if not table.columns:
        raise InputError("the data has no dense feature; tune sparse ones with kbmira or pro")
    width, lists = len(table.columns), table.lists(thread_count(args.threads))
    points = [_read_points(path, width, 1 if k else 3) for k, path in enumerate(args.ifile)]
    for name in args.optimize:
        if name not in table.columns:
            raise InputError(f"--optimize {name}: the columns are {', '.join(table.columns)}")
    fixed = [k for k, name in enumerate(table.columns) if name not in (args.optimize or [name])]
    options = METHODS[args.method or "mert"](
        seed=args.seed,
        init={f"@{k}": value for k, value in enumerate(points[0][0].tolist())},
        freeze=tuple(f"@{k}" for k in fixed),
    )
    if isinstance(options, MertOptions):
        axes = args.type == "powell"
        directions = args.nrandom if axes else max(args.nrandom, 1)
        box = points[0][1], points[0][2]
        options = replace(options, restarts=args.ntry, directions=directions, axes=axes, box=box)
        free = starting_point(lists, options)[1]
        starts = [np.where(free, point[0], points[0][0]) for point in points]
        kind, window = Config(args.scconfig).regularisation()
        smoothing = Smoothing(window, least=kind == "min") if window else None
        weights, _ = optimise(lists, starts, free, options, smoothing=smoothing)
    else:
        weights = tuned(lists, options)
    if not fixed:
        weights = weights / (np.abs(weights).sum() or 1)
    point = "".join(f"{written(value)} " for value in weights)
    with replacing("weights.txt") as output:
        output.write(f"{point}\n".encode())
    log(f"Best point: {point} => {score_of(lists, weights):.6f}")


def _read_points(path: str, width: int, count: int) -> Doubles:
    """The first rows of an init.opt: the starting point, the minima and the maxima."""
    lines = read_utf8(path).decode().split("\n")
    values = [x for k, line in enumerate(lines, 1) for x in numbers(line.split(), path, k)]
    if len(values) not in (count * width, 3 * width):
        raise InputError(f"{path}: {len(values)} numbers, expected three lines of {width}")
    return np.reshape(values, (-1, width))


def _dense_only(table: Table, sparse_weights: str | None) -> Table:
    """Sparse features are left out or, given their weights, become one more column."""
    if sparse_weights is not None:
        weights, names = read_weights(sparse_weights), Names()
        names.add(Texts.of(weights))
        known = np.array([*(values[-1] for values in weights.values()), 0])[names.find(table.names)]
        sparse = table.sparse
        with np.errstate(invalid="ignore"):
            terms = known[sparse.indices] * sparse.values
        column = np.bincount(sparse.entry_rows(), np.nan_to_num(terms), len(table.ids))
        dense = np.column_stack([table.dense, column.clip(-3e38, 3e38)]).astype(np.float32)
        table = replace(table, columns=[*table.columns, "sparse"], dense=dense)
    return replace(table, sparse=Sparse.empty(len(table.ids)), names=Texts.of([]))
