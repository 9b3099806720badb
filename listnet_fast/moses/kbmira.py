"""Tune by k-best batch MIRA."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from math import inf

from .._support.arrays import Doubles
from .._support.parallel import thread_count
from ..checks.overwriting import check_outputs
from ..errors import InputError
from ..formats.schema import ColumnGroup
from ..formats.streams import read_utf8, replacing
from ..formats.weights import numbers, parse_weights, read_weights
from ..lists.container import Lists
from ..tuners.base import starting_point
from ..tuners.kbmira import Epoch, epochs
from ..tuners.options import METHODS, MiraOptions
from .scorer import add_scorer, reported
from .tuning import add_data, by_name, log, score_of, table_of, tuned, weights_text


def _nbest_only(kind: str) -> str:
    if kind != "nbest":
        raise ArgumentTypeError(f"listnet-fast does not support {kind}, only nbest")
    return kind


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_data(parser, "--random-seed")
    add_scorer(parser)
    add("--dense-init", "-d", metavar="FILE", help="default: zeros")
    add("--sparse-init", "-s", metavar="FILE")
    add("--output-file", "-o", default="-")
    add("--cparam", "-C", type=float, default=MiraOptions.max_step)
    add("--decay", "-D", type=float, default=MiraOptions.decay)
    add("--iters", "-J", type=int, default=60)
    add("--no-shuffle", "--streaming", action="store_true")
    add("--model-bg", action="store_true")
    add("--safe-hope", action="store_true")
    add("--type", "-t", type=_nbest_only, help="only nbest")
    add("--verbose", action="store_true", help="there is no more to log")


def run(args: Namespace) -> None:
    if not (args.iters > 0 and 0 < args.cparam < inf and 0 < args.decay <= 1):
        raise InputError("--iters and --cparam must be above 0, and --decay between 0 and 1")
    inputs = [args.dense_init, args.sparse_init, *(args.ffile or ()), *(args.scfile or ())]
    check_outputs([args.output_file], filter(None, inputs), "move it away")
    table = table_of(args).distinct_in_features()
    dense = _dense_init(args.dense_init, table.columns)
    given = read_weights(args.sparse_init) if args.sparse_init else {}
    init = {name: values[-1] for name, values in given.items()} | dense
    lists = table.lists(thread_count(None))
    options = METHODS[args.method or "kbmira"](seed=args.seed, init=init)
    start, _ = starting_point(lists, options)
    log(f"Initial BLEU = {score_of(lists, start):g}")
    if isinstance(options, MiraOptions):
        weights = _mira(lists, options, args)
        known = by_name(lists, start)
        unseen = {name: value for name, value in init.items() if value and name not in known}
    else:
        weights, unseen = tuned(lists, options), {}
    with replacing(args.output_file) as output:
        output.write(weights_text(by_name(lists, weights) | unseen, list(dense)))
    log(f"Best BLEU = {round(score_of(lists, weights), 6) + 0.0:.6f}".rstrip("0").rstrip("."))


def _mira(lists: Lists, options: MiraOptions, args: Namespace) -> Doubles:
    def logged(epoch: Epoch) -> float:
        score = reported(lists.metric, epoch.value)
        log(f"{epoch.updates}/{len(lists)} updates, avg loss = {epoch.loss:g}, BLEU = {score:g}")
        return score

    options = replace(
        options,
        epochs=args.iters,
        max_step=args.cparam,
        decay=args.decay,
        shuffle=not args.no_shuffle,
        model_background=args.model_bg,
        safe_hope=args.safe_hope,
    )
    return max(epochs(lists, options), key=logged).weights


def _dense_init(path: str | None, columns: list[str]) -> dict[str, float]:
    """The starting weights, by our names for them, in the order in which to report them.

    They go by position. But nbest-rescore/train.py also lists labels such as comet_qe, which are
    sparse to extractor, and expects each weight back at its own place.
    """
    if path is None:
        return {f"@{k}": 0.0 for k in range(len(columns))}
    text = read_utf8(path).decode()
    first = text.partition("\n")[0]
    if "=" in first:
        groups = parse_weights(text, path).items()
        given = [
            (ColumnGroup(name).label, x, len(values)) for name, values in groups for x in values
        ]
    else:  # an init.opt
        given = [("", x, 1) for x in numbers(first.split(), path, 1)]
    weights: dict[str, float] = {}
    count = 0
    for label, value, width in given:
        sparse = len(given) > len(columns) and "_" in label and width == 1
        weights[label if sparse else f"@{count}"] = value
        count += not sparse
    if count != len(columns):
        raise InputError(f"{path}: {count} dense weights for the data's {len(columns)} features")
    return weights
