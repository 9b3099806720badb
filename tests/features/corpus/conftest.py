from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from listnet_fast._support.progress import quiet
from listnet_fast.features.corpus.corpus import read_corpus
from listnet_fast.features.corpus.feature import CorpusFeature
from listnet_fast.features.corpus.options import TrainingOptions
from listnet_fast.pipelines.train_feature import TrainingReport, train_feature

from . import made_language

KINDS = ["ibm", "dwl", "sdwl", "nce", "soul", "rbm"]


class Trained(NamedTuple):
    path: Path
    report: TrainingReport
    feature: CorpusFeature


def skip_without_torch(kind):
    if kind in ("nce", "soul", "rbm"):
        pytest.importorskip("torch")


@pytest.fixture(params=KINDS)
def kind(request):
    """Each kind that can be trained here."""
    skip_without_torch(request.param)
    return request.param


@pytest.fixture(scope="session")
def corpus_files(tmp_path_factory):
    return made_language.write_corpus(tmp_path_factory.mktemp("corpus"), 2500)


@pytest.fixture(scope="session")
def trained(corpus_files, tmp_path_factory):
    """Gives the model of a kind, which is trained once with the default options."""

    @cache
    def model(kind):
        skip_without_torch(kind)
        path = tmp_path_factory.mktemp(kind) / f"{kind}.model"
        return Trained(path, train_feature(kind, *corpus_files, path), made_language.load(path))

    return model


@pytest.fixture
def read():
    """Reads a corpus, which stays open until the test ends."""
    with ExitStack() as closing:
        yield lambda src, tgt, **options: read_corpus(
            src, tgt, TrainingOptions(kind="ibm", **options), closing, quiet
        )
