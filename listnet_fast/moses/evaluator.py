"""Print the corpus score of translations, or of the first hypothesis of each n-best list."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from contextlib import ExitStack
from typing import Any

import numpy as np

from .._support.arrays import Floats, Ints
from .._support.parallel import thread_count
from .._support.texts import TextLists, Texts
from ..errors import InputError
from ..formats.base import Source
from ..formats.sentences import read_lines
from ..lists.container import summed
from ..metrics.base import Metric
from .scorer import Scorer, add_encoding, commas, open_lists, reported


class _Describe(Action):
    """Each --sctype begins a scorer, and the flags that follow describe it."""

    def __call__(self, parser: ArgumentParser, args: Namespace, value: Any, *_: Any) -> None:
        if self.dest == "kind" and "kind" in args.scorers[-1]:
            args.scorers.append({})
        args.scorers[-1][self.dest] = value


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    parser.set_defaults(scorers=[{}])
    add("--reference", "-R", type=commas, required=True, help="files, joined by commas")
    inputs = parser.add_mutually_exclusive_group(required=True)
    inputs.add_argument("--candidate", "-C", type=commas, help="files of translations")
    inputs.add_argument("--nbest", "-n", type=commas, help="files of n-best lists")
    add("--sctype", "-s", dest="kind", action=_Describe, help="may be repeated")
    add("--scconfig", "-c", dest="config", action=_Describe)
    add("--factors", "-f", dest="factors", action=_Describe)
    add("--filter", "-l", dest="command", action=_Describe)
    add("--bootstrap", "-b", type=int, default=0, help="resamples for a 95%% interval")
    add("--rseed", "-r", type=int, default=0)
    add_encoding(parser)


def run(args: Namespace) -> None:
    if args.bootstrap < 0:
        raise InputError(f"--bootstrap is {args.bootstrap}, expected at least 0")
    scorers, paths = [Scorer(**flags) for flags in args.scorers], args.candidate or args.nbest or []
    for scorer in scorers:
        scorer.note_unused_settings()
    for path in paths:
        with ExitStack() as closing:
            source = None
            if args.nbest:
                source = open_lists([path], args.encoding, closing, thread_count(None))
            ids, texts = _first_hypotheses(source) if source else _lines(path, args.encoding)
            for scorer in scorers:
                references = scorer.references(args.reference, args.encoding, ids.max() + 1)
                if source and scorer is scorers[0]:
                    scorer.warn_of_misfits(source, references, args.reference)
                stats = scorer.statistics(TextLists.singletons(texts), references.take(ids))
                labels = [path] if len(paths) > 1 else []
                if len(scorers) > 1:
                    labels.append(scorer.kind)
                figures = _figures(scorer.metric, stats, args.bootstrap, args.rseed)
                print(*labels, figures, sep="\t")


def _lines(path: str, encoding: str) -> tuple[Ints, Texts]:
    texts = read_lines(path, encoding)
    return np.arange(len(texts)), texts


def _first_hypotheses(source: Source) -> tuple[Ints, Texts]:
    texts = [b.texts.texts.take(b.text_of[b.bounds[:-1]]) for b in source.batches()]
    return source.ids, Texts.concatenate(texts)


def _figures(metric: Metric, stats: Floats, resamples: int, seed: int) -> str:
    def score(chosen: Floats) -> float:
        return reported(metric, metric.corpus(summed(chosen)))

    if not resamples:
        return f"{score(stats):.4f}"
    random, count = np.random.default_rng(seed % 2**64), stats.shape[1]
    scores = sorted(score(stats[:, random.integers(count, size=count)]) for _ in range(resamples))
    low, high = scores[int(resamples * 0.025)], scores[int(resamples * 0.975)]
    return f"{np.mean(scores):.4f}\t[{low:.4f},{high:.4f}]"
