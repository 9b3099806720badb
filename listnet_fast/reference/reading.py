"""Reads tidy Moses lists with dense features, and scores them by BLEU, without compiled code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from .._kernels.block import PADDING
from .._support.arrays import Doubles, offsets_of
from .._support.texts import Texts
from .._support.tokenizers import Tokenizer, sacrebleu_tokenizer, suitable_tokenizer
from ..errors import InputError, at
from ..executors.base import Kernel
from ..executors.threads import MemoryShards
from ..formats.counts import Counts
from ..formats.input import Input, as_paths
from ..formats.schema import LENGTH, TOTAL, ColumnGroup
from ..formats.streams import Path, name_of, read_utf8
from ..lists.container import Lists
from ..lists.preprocessing import FeatureSpec, Preprocessing
from ..lists.shard import Shard
from ..loading.assembly import assemble
from ..loading.building import ShardReport
from ..loading.options import MetricOptions
from ..metrics import METRICS
from . import bleu, passes

_LIMITS = "--backend numpy reads tidy Moses lists with dense features and references, for BLEU"


class ReferenceShards(MemoryShards):
    compiled = False

    def implementation(self, kernel: Kernel) -> Kernel:
        twin: Kernel = getattr(passes, getattr(kernel, "__name__", ""), kernel)
        return twin


def _lines(path: Path, encoding: str) -> list[str]:
    return read_utf8(path, encoding).decode().removesuffix("\n").split("\n")


def _splitter(tokenizer: Tokenizer) -> Callable[[str], list[str]]:
    case = str.lower if tokenizer.lowercase else str
    if tokenizer.name == "none":
        return lambda text: case(text).split()
    split = sacrebleu_tokenizer(tokenizer.name)
    return lambda text: split(case(text)).split()


def _groups(field: str) -> list[ColumnGroup]:
    runs = [list(run) for _, run in groupby(field.split(), lambda token: token.endswith("="))]
    return [
        ColumnGroup(label[0][:-1], len(values), True)
        for label, values in zip(runs[::2], runs[1::2], strict=True)
    ]


def _parse(
    files: Input,
) -> tuple[dict[int, dict[tuple[str, str], float]], list[ColumnGroup], Counts]:
    """By id, the total of each distinct pair of text and features."""
    lists: dict[int, dict[tuple[str, str], float]] = defaultdict(dict)
    groups: list[ColumnGroup] = []
    lines = disagreements = 0
    for path in files.nbest_paths:
        for number, line in enumerate(_lines(path, files.encoding), 1):
            try:
                key, text, features, field, *_ = line.split("|||")
                rows, total, groups = lists[int(key)], float(field), groups or _groups(features)
            except ValueError:
                raise at(name_of(path), number, _LIMITS) from None
            if rows.setdefault((text, features), total) != total:
                disagreements += 1
            lines += 1
    return lists, groups, Counts(len(lists), lines, disagreements=disagreements)


def _values(fields: Sequence[str], groups: Sequence[ColumnGroup]) -> Doubles:
    """The (columns, rows) of the features."""
    ends = offsets_of([1 + group.width for group in groups])
    try:
        values = np.loadtxt(
            fields, usecols=np.setdiff1d(range(ends[-1]), ends).tolist(), comments=None, ndmin=2
        )
    except ValueError as error:
        raise InputError(f"{_LIMITS} ({error})") from None
    tidy = (
        len(field.split()) == ends[-1] and field.split(None, 1)[0][:-1] == groups[0].name
        for field in fields
    )
    if not np.isfinite(values).all() or not all(tidy):
        raise InputError(_LIMITS)
    return values.T


def load(
    sets: Sequence[Input], scoring: MetricOptions, features: Sequence[FeatureSpec], with_total: bool
) -> Lists:
    """The twin of `loading.load.load`."""
    files = sets[0]
    plain = Input(files.nbest, files.refs, encoding=files.encoding)
    if (
        [plain] != list(sets)
        or not files.refs
        or files.in_memory
        or any(spec.kind != "length" for spec in features)
        or scoring.text_norm != "none"
        or scoring.metric not in (None, "bleu", "bleu-moses")
    ):
        raise InputError(_LIMITS)
    references = list(
        zip(*(_lines(path, files.encoding) for path in as_paths(files.refs)), strict=False)
    )
    lists, groups, counts = _parse(files)
    if min(lists) != 0 or max(lists) >= len(references):
        raise InputError(f"{_LIMITS}; ids count from 0, and each needs a reference")
    name = scoring.tokenize or suitable_tokenizer(Texts.of(refs[0] for refs in references))
    metric = METRICS[scoring.metric or "bleu"](Tokenizer(name, scoring.lowercase))
    split, dense, stats, gains = _splitter(metric.tokenizer), [], [], []
    for key, rows in sorted(lists.items()):
        stats.append(
            bleu.statistics([split(text) for text, _ in rows], list(map(split, references[key])))
        )
        gains.append(bleu.plus_one(stats[-1], metric.name == "bleu-moses"))
        totals = np.array(list(rows.values()))
        lengths = [stats[-1][0]] if features else []
        dense.append(np.vstack([_values([field for _, field in rows], groups), *lengths, totals]))
    bounds = offsets_of(list(map(len, gains)))
    counts = counts._replace(rows=int(bounds[-1]), repeats=counts.lines - int(bounds[-1]))

    def columns(parts: Sequence[Doubles]) -> np.ndarray:
        return np.concatenate(
            [*parts, np.zeros((*parts[0].shape[:-1], PADDING))], axis=-1, dtype=np.float32
        )

    shard = Shard(
        ids=np.arange(len(lists)),
        start=bounds[:-1],
        stop=bounds[1:],
        first=np.array([block[:, 0] for block in stats], np.float32).T,
        dense=columns([x - x[:, :1] for x in dense]),
        stats=columns(stats),
        gain=columns([gain - gain.max() for gain in gains]),
        sparse=None,
        low=np.min([x.min(axis=1) for x in dense], axis=0),
        high=np.max([x.max(axis=1) for x in dense], axis=0),
        scale=np.ones(len(dense[0])),
    )
    if features:
        groups.append(ColumnGroup(LENGTH))
    groups.append(ColumnGroup(TOTAL))
    preprocessing = Preprocessing(name, scoring.lowercase, (), tuple(features))
    shards, reports = (
        ReferenceShards([shard], 1),
        [ShardReport(counts, Texts.of([]), np.zeros((len(lists), 2), np.int64))],
    )
    pooled = len(files.nbest_paths) > 1
    return assemble(shards, reports, groups, metric, preprocessing, 1, with_total, pooled)
