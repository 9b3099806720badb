"""The commands as functions. Each converts its arguments and calls the command's own pipeline."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ._support.arrays import Doubles
from ._support.options import split_options
from ._support.progress import Progress, quiet
from .checks.options import InputOptions
from .checks.overwriting import check_outputs
from .errors import InputError
from .features.models.options import Runtime
from .formats.candidates import Candidates
from .formats.input import Input, Paths, as_input
from .formats.streams import Path
from .lists.container import Lists
from .lists.preprocessing import FeatureSpec
from .loading.options import MetricOptions
from .metrics.function import FunctionMetric
from .model.model import Model
from .pipelines import rescore, score, train
from .pipelines.prepared import PreparedModel, as_model
from .reports import cross_validation, evaluation
from .reports.options import VerdictOptions, with_metrics
from .reports.verdict import Verdict

if TYPE_CHECKING:
    from distributed import Client
    from distributed.deploy import Cluster

Nbest = Paths | Input | Candidates
OneMetric = str | Callable[..., Any] | FunctionMetric
Metrics = OneMetric | Sequence[OneMetric]
Added = str | FeatureSpec | Callable[..., Any]


def read(
    nbest: Nbest,
    refs: Paths = (),
    *,
    extra: Sequence[Input | Candidates] = (),
    metric: str | Callable[..., Any] | FunctionMetric | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    text_norm: str = "none",
    subwords: str = "auto",
    trust_refs: bool = False,
    trust_texts: bool = False,
    allow_unused: bool = False,
    add: Added | Sequence[Added] = (),
    answer: str | None = None,
    decoder_only: bool = False,
    max_memory: int | str | None = None,
    cache: Path | None = None,
    scheduler: str | Client | Cluster | None = None,
    backend: str = "compiled",
    device: str | None = None,
    batch_tokens: int | None = None,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Lists:
    """Parses and scores lists once, for any number of fits.

    Args:
        nbest: A file, several files to pool by id, `Candidates`, or an `Input`.
        refs: One or more files of references, unless `nbest` brings its own.
        extra: Further tuning sets, each with its own sentences.
        metric: "bleu" (the default), "chrf", "ter", "wer", "cer" or another of docs/metrics.md.
            Targets are a "gain" unless this says "cost". For a function, see `function_metric`.
        tokenize: "none", "13a", "zh", "char" or another of sacreBLEU's tokenisers. By default
            the one that suits the metric and the script.
        lowercase: Whether to ignore case.
        text_norm: "basic" ignores case and punctuation; "whisper-english" applies Whisper's rules.
        subwords: "undo" or "keep" the markers "@@ " and U+2581. "auto" undoes them if the
            hypotheses are evidently segmented, and the references are not.
        trust_refs: Accepts references or pooled lists that seem to be of other sentences.
        trust_texts: Accepts texts that seem to hold ids, scores, tags or markup.
        allow_unused: Accepts options that have no effect.
        add: Features to compute: names such as "auto" or "consensus", functions, and what
            `neural`, `embedding`, `feature_model` and `function` give.
        answer: A regular expression. Votes are counted for its last match in each text.
        decoder_only: Leaves out the length and the total, so that a decoder can use the weights.
        max_memory: Bytes, or text such as "8G". Past it the lists stream from disk.
        cache: A folder that keeps the result, and other models' scores, for later runs.
        scheduler: A Dask client, cluster or address, to read and train on its workers.
        backend: "numpy" runs the slow, readable reference.
        device: Where neural features run; by default a GPU if there is one.
        batch_tokens: The size of their batches.
        threads: By default all cores. No result depends on it.
        progress: Called with a stage's name, the amount just done and the stage's total.

    Returns:
        Features and metric statistics, with no text.

    Example:
        model = fit(read("dev.nbest", "dev.ref", add="auto"))
    """
    options = train.ReadOptions.among(locals())
    return train.read_lists([as_input(nbest, refs), *map(as_input, extra)], options, progress)


def fit(lists: Lists, *, progress: Progress = quiet, **options: Any) -> Model:
    """Learns the weights.

    Args:
        lists: From `read`.
        progress: As for `read`.
        **options: Those of the `train` command, with "_" for "-". The commonest are
            `method` ("listnet", "xbleu", "mert", "kbmira", "pro" or "mlp"), `l2`, `seed`,
            `init` (a `Model`, a weights file, or numbers by name) and `freeze` (the names of the
            features that keep their starting weights). An option that the method would ignore
            is refused, unless `allow_unused` is set.

    Example:
        fit(lists, method="kbmira", epochs=60, init="moses.ini", freeze="LM0")
    """
    tuner = train.tuner_options(**options)
    if not isinstance(lists, Lists):
        raise InputError("fit takes what read gives, as in fit(read(nbest, refs))")
    return train.train(lists, tuner, progress)[0]


def choose(model: Model | Path, nbest: Nbest, **options: Any) -> list[str]:
    """The best text of each list, in the order of the ids; an empty one for a missing id.

    Args:
        model: A `Model`, the path of one, or a consensus such as "pairwise-chrf".
        nbest: As for `read`.
        **options: `subwords`, `trust_refs`, `trust_texts`, `allow_unused`, `threads`, `device`,
            `batch_tokens` and `cache`, as for `read`. `trust_model` accepts lists whose features
            differ from those that the model was trained on.
    """
    prepared = PreparedModel(as_model(model), *split_options(options, Runtime, InputOptions))
    return rescore.best_texts(prepared, as_input(nbest))


def choose_by_id(model: Model | Path, nbest: Nbest, **options: Any) -> dict[str, str]:
    """The best text of each list under the list's id, such as that of an utterance.

    Args:
        model: As for `choose`.
        nbest: As for `read`.
        **options: As for `choose`.
    """
    prepared = PreparedModel(as_model(model), *split_options(options, Runtime, InputOptions))
    return rescore.best_texts_by_id(prepared, as_input(nbest))


def predict(model: Model | Path, nbest: Nbest, **options: Any) -> list[Doubles]:
    """The model's score of every hypothesis: an array for each item that `choose` gives.

    Args:
        model: As for `choose`.
        nbest: As for `read`.
        **options: As for `choose`.
    """
    prepared = PreparedModel(as_model(model), *split_options(options, Runtime, InputOptions))
    return rescore.scores_by_list(prepared, as_input(nbest))


def predict_rows(model: Model | Path, nbest: Nbest, **options: Any) -> Doubles:
    """The model's score of every hypothesis, in input order: a new column for a flat table.

    Args:
        model: As for `choose`.
        nbest: As for `read`.
        **options: As for `choose`.

    Example:
        frame["score"] = predict_rows(model, Input(frame, fields={"id": "qid", "text": "reply"}))
    """
    prepared = PreparedModel(as_model(model), *split_options(options, Runtime, InputOptions))
    return rescore.scores_in_input_order(prepared, as_input(nbest))


def score_lists(
    nbest: Nbest, refs: Paths = (), *, threads: int | None = None, **options: Any
) -> Doubles:
    """The sentence-level metric of every hypothesis, in input order.

    Args:
        nbest: As for `read`.
        refs: As for `read`.
        threads: As for `read`.
        **options: `metric`, `tokenize`, `lowercase`, `text_norm`, `subwords`, `trust_refs` and
            `trust_texts`, as for `read`.
    """
    scoring, checks = split_options(options, MetricOptions, InputOptions)
    values = score.score(as_input(nbest, refs), scoring, checks, threads)
    return np.concatenate(list(values))


def evaluate_model(
    model: Model | Path,
    nbest: Nbest,
    refs: Paths = (),
    *,
    metric: Metrics | None = None,
    baseline: Model | Path = "best",
    also_metric: Metrics = (),
    report: Path | None = None,
    **options: Any,
) -> Verdict:
    """Whether a model beats a baseline on held-out lists, with a significance test.

    Args:
        model: As for `choose`.
        nbest: As for `read`.
        refs: As for `read`.
        metric: One as for `read`, or several. By default it is the model's.
        baseline: "best" is the strongest simple rule. Others are "first", "feature:NAME",
            another model or its path, and the path of a file with one output per sentence.
        also_metric: Further metrics. Their verdicts are in `also`, as are those of a second
            and third `metric`.
        report: Where to write a page that shows why; a name that ends in ".json" gets its
            figures. They are also in the verdict's `explanation`.
        **options: Those of `score_lists` and `choose`. `allow_overlap` also counts the lists
            whose sentences the model was tuned on.

    Returns:
        A verdict to print, or to read with `as_dict()`.

    Example:
        evaluate_model(new, "test.nbest", "test.ref", baseline=old).difference.outcome == "gain"
    """
    _, runtime, checks = split_options(options, MetricOptions, Runtime, InputOptions)
    given = {"metric": metric, "baseline": baseline, "also_metric": also_metric}
    scoring, asked = with_metrics(options | given)
    if asked.answer:
        checks = replace(checks, answer=None)
    prepared, files = PreparedModel(as_model(model), runtime, checks), as_input(nbest, refs)
    if report is not None:
        others = [path for path in (model, baseline) if not isinstance(path, Model)]
        features = prepared.model.preprocessing.features
        check_outputs([report], [*files.paths, *others], "remove it first", features)
    name = "the model" if isinstance(model, Model) else os.path.basename(model)
    return evaluation.evaluate_and_report(prepared, files, scoring, asked, report, name)


def cross_validate(
    lists: Lists,
    folds: int = 4,
    *,
    baseline: Model | Path = "best",
    also_metric: Metrics = (),
    allow_overlap: bool = False,
    **options: Any,
) -> Verdict:
    """The verdict of `evaluate_model`, from the tuning lists alone.

    Args:
        lists: From `read`.
        folds: Each of so many blocks of lists is held out in turn.
        baseline: As for `evaluate_model`. For a model or a file, the lists are read again.
        also_metric: Further metrics to measure in. The lists are read again for each.
        allow_overlap: Lets lists with the same references or source fall into different folds.
        **options: Those of `fit`.
    """
    asked = VerdictOptions.among({"baseline": baseline, "also_metric": also_metric})
    tuner = train.tuner_options(**options)
    return cross_validation.cross_validate(lists, tuner, folds, allow_overlap, options=asked)
