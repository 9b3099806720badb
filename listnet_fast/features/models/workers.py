"""Models on the workers of a Dask cluster: their cores, and their progress."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..._support.progress import Progress
from .base import ModelFeature
from .filling import STAGE, ScoringPass


@contextmanager
def relayed(client: Any, progress: Progress) -> Iterator[str]:
    """A topic of events. What workers report under it reaches `progress`, if models are scoring."""
    topic = f"listnet-fast-{os.urandom(8).hex()}"
    if not isinstance(progress, ScoringPass):
        yield topic
        return
    client.subscribe_topic(topic, lambda event: progress(STAGE, event[1], 0))
    try:
        yield topic
    finally:
        client.unsubscribe_topic(topic)


def start_on_worker(features: Sequence[ModelFeature], worker: Any, topic: str) -> Progress:
    """Gives the models this worker's threads, and returns what they are to report to."""
    for feature in features:
        feature.runtime = replace(feature.runtime, threads=worker.state.nthreads)
    return ScoringPass(lambda stage, done, total: worker.log_event(topic, done))
