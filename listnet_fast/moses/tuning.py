"""What the three tuning programs share: their data, and their weights as Moses writes them."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .._support.arrays import Doubles
from ..errors import InputError
from ..formats.weights import written
from ..lists.container import Lists
from ..tuners.options import TunerOptions
from ..tuners.run import tune
from .datfiles import read_tables
from .scorer import Scorer, commas, reported
from .table import Table


def add_data(parser: ArgumentParser, seed_flag: str) -> None:
    for flags in (("--ffile", "-F"), ("--scfile", "-S")):
        parser.add_argument(*flags, type=commas, action="extend", help="from extractor")
    parser.add_argument(
        seed_flag, "-r", dest="seed", type=lambda text: int(text) % 2**64, default=0
    )
    parser.set_defaults(sctype=None, scconfig="")


def table_of(args: Namespace) -> Table:
    """The score files say which metric they hold, and --sctype can only agree with them.

    --scconfig adds to the one that extractor was given, so it can change `weights` or `beta`.
    """
    files = args.ffile or ["features.data"], args.scfile or ["statscore.data"]
    table = Table.joined(read_tables(*files))
    if args.sctype and (asked := Scorer(args.sctype).kind) != table.kind:
        raise InputError(f"--sctype is {asked}, but the score files hold {table.kind}")
    Scorer(table.kind, args.scconfig).note_unused_settings()
    return replace(table, config=f"{table.config},{args.scconfig}")


def log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def score_of(lists: Lists, weights: Doubles) -> float:
    return reported(lists.metric, lists.value(lists.from_raw(weights)))


def tuned(lists: Lists, options: TunerOptions) -> Doubles:
    """The weights from one of the methods of `train`."""
    fit = tune(lists, options)
    log("\n".join(f"listnet-fast --method {options.method}: {step}" for step in fit.steps))
    return fit.weights


def by_name(lists: Lists, weights: Doubles) -> dict[str, float]:
    """The weights that are not 0."""
    dense = dict(zip((group.name for group in lists.groups), weights.tolist(), strict=False))
    used = np.flatnonzero(weights[lists.width :])
    sparse = zip(lists.sparse_names.take(used), weights[lists.width + used].tolist(), strict=True)
    return {name: value for name, value in dense.items() if value} | dict(sparse)


def weights_text(weights: Mapping[str, float], dense: Sequence[str]) -> bytes:
    """A line "F<k> value" for each of the `dense` names, then "name value" for the others."""
    lines = [f"F{k} {written(weights.get(name, 0))}\n" for k, name in enumerate(dense)]
    numbered = set(dense)
    lines += [f"{name} {written(x)}\n" for name, x in weights.items() if name not in numbered]
    return "".join(lines).encode()
