"""The aligner against fast_align, and NCE against NPLM.

FAST_ALIGN and NPLM name the programs `fast_align` and `trainNeuralNetwork`, unless they are on the
PATH. The rows of a missing one are left out. With --data the corpus is that of `django`.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from listnet_fast._support.progress import quiet
from listnet_fast.features.corpus.corpus import LONGEST, Corpus, read_corpus
from listnet_fast.features.corpus.options import TrainingOptions
from listnet_fast.features.corpus.ragged import DIRECTIONS, FORWARD, Pairs
from listnet_fast.features.corpus.trainers.ibm import Em, train_aligner
from listnet_fast.features.corpus.trainers.job import Job
from listnet_fast.formats.streams import read_utf8

from .harness import Command, Row, Setup, ours

Files = tuple[Path, Path]

_NPLM_EPOCHS = 5
_NPLM_SETTINGS = {
    "its defaults": (),
    "tuned": ("--minibatch_size", 64, "--learning_rate", 0.5, "--init_range", 0.1),
}


def made_corpus(folder: Path, pairs: int, words: int, lengths: range) -> Files:
    """Sentences of these lengths under Zipf's law, translated word by word with some noise."""
    random = np.random.default_rng(0)
    files = folder / f"made{pairs}.src", folder / f"made{pairs}.tgt"
    spellings = [np.array([f"{side}{k:x}" for k in range(words)], object) for side in "st"]
    with files[0].open("w") as src, files[1].open("w") as tgt:
        for start in range(0, pairs, 10_000):
            sizes = random.choice(lengths, min(10_000, pairs - start))
            source, noise = (words ** random.random((2, sizes.sum()))).astype(int) - 1
            target = np.where(random.random(len(source)) < 0.2, noise, source)
            for file, spelling, side in zip((src, tgt), spellings, (source, target), strict=True):
                sentences = np.split(spelling[side], np.cumsum(sizes)[:-1])
                file.writelines(" ".join(sentence) + "\n" for sentence in sentences)
    return files


def _clean_corpus(setup: Setup) -> Files:
    """Without the pairs that we would leave out, so that a peer has no more work than we do."""
    files = made_corpus(setup.folder, 14_000, words=5000, lengths=range(10, 31))
    if setup.real:
        paths = (setup.real / f"django/corpus.{side}.gz" for side in ("src", "tgt"))
        sides = ([tuple(x.split()) for x in read_utf8(path).decode().split("\n")] for path in paths)
        pairs = dict.fromkeys(zip(*sides, strict=True))
        usable = [pair for pair in pairs if all(0 < len(words) <= LONGEST for words in pair)]
        for file, side in zip(files, zip(*usable, strict=True), strict=True):
            file.write_text("".join(" ".join(words) + "\n" for words in side), "utf-8")
    return files


def _train(kind: str, files: Files, *options: str | int) -> Command:
    given = ("--src", files[0], "--tgt", files[1], "--out", "feature.model")
    as_it_is = ("--tokenize", "none", "--tokenize-source", "none")
    return ours("train-feature", "--kind", kind, *given, *as_it_is, *options)


def _read(files: Files, closing: ExitStack) -> Corpus:
    options = TrainingOptions(kind="ibm", tokenize="none", tokenize_source="none")
    return read_corpus(*files, options, closing, quiet)


def _program(variable: str, name: str) -> str | None:
    found = shutil.which(os.environ.get(variable, name))
    if found is None:
        print(f"corpus_models: no {name} on the PATH or in {variable}", file=sys.stderr)
    return found and os.path.abspath(found)


def _fast_align(program: str, joined: Path, *sides: Iterable[str]) -> list[list[str | Path]]:
    """Writes its input, and returns its command for each direction."""
    joined.write_text("".join(f"{s} ||| {t}\n" for s, t in zip(*sides, strict=True)), "utf-8")
    return [[program, "-i", joined, "-d"], [program, "-i", joined, "-d", "-r"]]


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8").split("\n")[:-1]


def _aligner(setup: Setup, files: Files, program: str) -> Iterator[Row]:
    peers = _fast_align(program, setup.folder / "joined", *map(_lines, files))
    for threads in (1, 2):
        limited = [["/usr/bin/env", f"OMP_NUM_THREADS={threads}", *peer] for peer in peers]
        mine, theirs = setup.race(
            setup.running(_train("ibm", files, "--threads", threads)), setup.running(*limited)
        )
        work = f"`train-feature --kind ibm --threads {threads}`"
        yield Row.of(work, mine, "fast_align -d, both directions", theirs, 3)


def _links(setup: Setup, files: Files, program: str) -> Iterator[Row]:
    """First as each is normally run. Then with our rare words merged, and on its schedule."""
    with ExitStack() as closing:
        job = Job(_read(files, closing), TrainingOptions(kind="ibm"), quiet)
        pairs = Pairs.concatenate(list(job.corpus.training))
        usual, em = train_aligner(job)[0], Em(job)
        em.aligner = em.aligner._replace(diagonal=True)
        for _ in range(4):  # its fifth round only prints the links
            em.run_epoch(1, lambda pairs: None)
    texts = [[x for k, x in enumerate(_lines(file), 1) if k % 25] for file in files]
    numbers = [
        [" ".join(map(str, row)) for row in np.split(side.values, side.bounds[1:-1])]
        for side in (pairs.source, pairs.target)
    ]
    for how, aligner, sides in (("defaults", usual, texts), ("same schedule", em.aligner, numbers)):
        peers, same, words = _fast_align(program, setup.folder / "joined", *sides), 0, 0
        for direction, peer in zip(DIRECTIONS, peers, strict=True):
            links, bounds = aligner.align(pairs, direction).links, pairs.sides(direction)[1].bounds
            output = subprocess.run(peer, capture_output=True, text=True, check=True).stdout
            theirs = np.full_like(links, -1)
            for start, line in zip(bounds[:-1], output.splitlines(), strict=True):
                for link in line.split():
                    given, word = map(int, link.split("-")[:: 1 if direction == FORWARD else -1])
                    theirs[start + word] = given
            same, words = same + int((links == theirs).sum()), words + len(links)
        yield Row(f"words with fast_align's link, {how}", same, "all words", words, unit="words")


def _clock() -> float:
    """The processor time of this process and of its children that have ended."""
    return sum(os.times()[:4])


def _nce(setup: Setup, files: Files, nplm: str) -> Iterator[Row]:
    """Both learn the forward network on one thread, from the same n-grams. Processor time."""
    from listnet_fast.features.corpus.trainers import nce, network, pytorch

    start = _clock()
    subprocess.run([sys.executable, "-c", "import torch"], check=True)
    importing = _clock() - start
    with ExitStack() as closing, pytorch.single_threaded():
        job = Job(
            _read(files, closing), TrainingOptions(kind="nce", threads=1, device="cpu"), quiet
        )
        ngrams, sizes = network.both_directions(job)[0][0], network.sizes_for(job)
        training = np.concatenate([ngrams.of(block) for block in job.corpus.training])
        np.savetxt(setup.folder / "train.ngrams", training, "%d")
        np.savetxt(setup.folder / "held-out.ngrams", ngrams.of(job.corpus.held_out), "%d")
        start = _clock()
        learner, epochs = nce.NceLearner(job, ngrams), []
        for _ in range(_NPLM_EPOCHS):
            learner.run_epoch(1, lambda pairs: None)
            epochs.append((learner.held_out(), importing + _clock() - start))
    command = [
        *(nplm, "--train_file", "train.ngrams", "--validation_file", "held-out.ngrams"),
        *("--input_vocab_size", ngrams.inputs, "--output_vocab_size", ngrams.outputs),
        # With no further hidden layer, its output embeddings have the size of the only one.
        *("--input_embedding_dimension", sizes.embedding, "--num_hidden", 0),
        *("--output_embedding_dimension", sizes.hidden),
        *("--num_epochs", _NPLM_EPOCHS, "--num_threads", 1),
    ]
    for name, settings in _NPLM_SETTINGS.items():
        argv, start = list(map(str, [*command, *settings])), _clock()
        log = subprocess.run(argv, cwd=setup.folder, capture_output=True, text=True, check=True)
        theirs = _clock() - start
        goal = min(map(float, re.findall(r"perplexity: +([\d.]+)", log.stderr)))
        perplexity, seconds = next((x for x in epochs if x[0] <= goal), (epochs[-1][0], np.inf))
        yield Row(
            f"NCE to perplexity {perplexity:.2f}, with the import of PyTorch",
            seconds,
            f"NPLM, {name}, {_NPLM_EPOCHS} epochs to {goal:.2f}",
            theirs,
            2,
        )


def rows(setup: Setup) -> Iterator[Row]:
    files = _clean_corpus(setup)
    if fast_align := _program("FAST_ALIGN", "fast_align"):
        yield from _aligner(setup, files, fast_align)
        yield from _links(setup, files, fast_align)
    if (nplm := _program("NPLM", "trainNeuralNetwork")) and find_spec("torch"):
        yield from _nce(setup, files, nplm)
