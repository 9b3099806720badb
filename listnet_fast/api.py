"""The steps of the commands as functions. Lists are files, an `Input` or `Candidates`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ._kernels.screen import first_highest
from ._support.arrays import Doubles
from ._support.parallel import thread_count
from ._support.progress import Progress, quiet
from ._support.texts import Texts
from .errors import InputError
from .formats.batch import Batch
from .formats.candidates import Candidates
from .formats.streams import Path
from .formats.text.nbest import Input
from .lists.container import Lists
from .loading import MetricOptions, Storage, load
from .model import Model
from .pipelines import rescore as rescoring
from .pipelines import score as scoring
from .reports import evaluation
from .reports.verdict import Verdict
from .tuners.base import Tuning, refuse_unused, tune

if TYPE_CHECKING:
    from distributed import Client

Paths = Path | Sequence[Path]
Nbest = Paths | Input | Candidates


@contextmanager
def _input(nbest: Nbest, refs: Paths = ()) -> Iterator[Input]:
    with ExitStack() as closing:
        if isinstance(nbest, Candidates):
            nbest = closing.enter_context(nbest.as_input())
        files = nbest if isinstance(nbest, Input) else Input(nbest)
        yield files._replace(refs=refs or files.refs)


def _tuning(options: dict[str, Any]) -> Tuning:
    if unknown := options.keys() - set(Tuning._fields):
        raise InputError(
            f"{min(unknown)} is no training option; they are {', '.join(Tuning._fields)}"
        )
    refuse_unused(tuning := Tuning(**options))
    return tuning


def read(
    nbest: Nbest,
    refs: Paths = (),
    *,
    extra: Sequence[Input | Candidates] = (),
    metric: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    subwords: str = "auto",
    trust_refs: bool = False,
    add: str | Sequence[str] = (),
    decoder_only: bool = False,
    max_memory: int | str | None = None,
    cache: Path | None = None,
    scheduler: str | Client | None = None,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Lists:
    """Parses and scores lists once, for any number of fits. `extra` are further tuning sets."""
    features = ["length"] * (not decoder_only) + list(
        add.split(",") if isinstance(add, str) else add
    )
    measured = MetricOptions(metric, tokenize, lowercase, subwords, trust_refs)
    storage = Storage(max_memory, cache, scheduler)
    if (cache or scheduler) and any(isinstance(own, Candidates) for own in (nbest, *extra)):
        raise InputError("a cache or a scheduler needs lists in files, not Candidates")
    with ExitStack() as closing:
        sets = list(map(closing.enter_context, [_input(nbest, refs), *map(_input, extra)]))
        return load(sets, measured, features, not decoder_only, threads, progress, storage)


def fit(lists: Lists, *, progress: Progress = quiet, **options: Any) -> Model:
    """Trains. The options are those of `train`, such as method="mert" or l2=0.1."""
    tuning = _tuning(options)
    return Model.of(lists, tune(lists, tuning, progress), tuning)


def choose(model: Model | str, nbest: Nbest, *, threads: int | None = None) -> list[str]:
    """The best text of each list, by a model or by a consensus such as "pairwise-chrf"."""
    model = rescoring.consensus_model(model) if isinstance(model, str) else model

    def best(batch: Batch, scores: Doubles) -> Texts:
        return batch.texts.texts.take(batch.text_of[first_highest(scores, batch.bounds)])

    with _input(nbest) as files, ExitStack() as closing:
        source = rescoring.open_for(model, files, closing, thread_count(threads))
        lines = rescoring.output_lines(source)
        chosen = np.full(lines[-1] + 1, "", object)
        chosen[lines] = [
            text
            for texts in rescoring.scored(model, source, best, thread_count(threads))
            for text in texts
        ]
    return list(chosen)


def predict(model: Model, nbest: Nbest, *, threads: int | None = None) -> list[Doubles]:
    """The model's score of every hypothesis: one array per list, in the order of the ids."""

    def by_list(batch: Batch, scores: Doubles) -> list[Doubles]:
        return np.split(scores[batch.row_of], batch.line_bounds[1:-1])

    with _input(nbest) as files, ExitStack() as closing:
        source = rescoring.open_for(model, files, closing, thread_count(threads))
        return [
            x
            for part in rescoring.scored(model, source, by_list, thread_count(threads))
            for x in part
        ]


def score_lists(
    nbest: Nbest,
    refs: Paths = (),
    *,
    metric: str = "bleu",
    tokenize: str | None = None,
    lowercase: bool = False,
    threads: int | None = None,
) -> Doubles:
    """The sentence-level metric of every hypothesis, in input order."""
    with _input(nbest, refs) as files:
        return np.concatenate(
            list(scoring.score(files, MetricOptions(metric, tokenize, lowercase), threads))
        )


def evaluate_model(
    model: Model,
    nbest: Nbest,
    refs: Paths = (),
    *,
    metric: str | None = None,
    tokenize: str | None = None,
    threads: int | None = None,
) -> Verdict:
    """First-best, rescored and oracle scores on held-out lists, with a significance test."""
    with _input(nbest, refs) as files:
        return evaluation.evaluate(model, files, MetricOptions(metric, tokenize), threads)


def cross_validate(lists: Lists, folds: int = 4, **options: Any) -> Verdict:
    """The same verdict from the tuning lists alone; the options are those of `fit`."""
    return evaluation.cross_validate(lists, _tuning(options), folds)
