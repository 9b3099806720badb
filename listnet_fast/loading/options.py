"""The options of reading."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._support.options import AsGiven, Choice, FileName, Options, Switch, Text, option
from .._support.tokenizers import TEXT_NORMS
from ..errors import OptionError
from ..formats.streams import Path
from ..metrics import METRICS
from ..metrics.function import FunctionMetric, MetricChoice

if TYPE_CHECKING:
    from distributed import Client
    from distributed.deploy import Cluster


class MetricOptions(Options):
    """How hypotheses are measured."""

    metric: str | FunctionMetric | None = option(
        None,
        MetricChoice(METRICS),
        "default: bleu; ter+bleu or ter:0.3+bleu:0.7 interpolates; "
        "--targets are a gain unless this says cost",
    )
    tokenize: str | None = option(
        None,
        Text("NAME"),
        "none, 13a, zh, char or another of sacreBLEU's "
        "(default for BLEU: 13a, or what suits an unspaced script)",
    )
    lowercase: bool = option(False, Switch(), "ignore case")
    text_norm: str = option(
        "none",
        Choice(TEXT_NORMS),
        "basic ignores case and punctuation; never applied to the output",
    )


class Storage(Options):
    """Where the lists are kept; docs/scale.md explains each. None of it changes the result."""

    max_memory: int | str | None = option(
        None,
        AsGiven("SIZE"),
        "such as 300M or 8G; past it the lists stream from disk "
        "(default: half of what the machine or container allows)",
    )
    cache: Path | None = option(
        None, FileName("DIR"), "keep the parsed lists and other models' scores for later runs"
    )
    scheduler: str | Client | Cluster | None = option(
        None, AsGiven("ADDRESS"), "read and train on the workers of a Dask cluster"
    )
    backend: str = option(
        "compiled", Choice(["compiled", "numpy"]), "numpy is the slow, readable reference"
    )

    def check(self) -> None:
        if self.backend == "numpy" and len(self.settings()) > 1:
            raise OptionError("--backend numpy takes no --max-memory, --cache or --scheduler")
        if self.cache is not None and self.scheduler is not None:
            raise OptionError(
                "--cache and --scheduler exclude each other: workers keep their own shards"
            )
