"""From a parallel corpus to the file of a feature model, for the command and for Python."""

from __future__ import annotations

import os
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from .._support.options import flag_of
from .._support.progress import Progress, quiet
from ..checks.overwriting import check_outputs
from ..checks.unused import refuse_unused
from ..errors import InputError, OptionError, counted
from ..features.corpus import TRAINERS, file
from ..features.corpus.corpus import LeftOut, read_corpus
from ..features.corpus.options import TrainingOptions
from ..features.corpus.ragged import RESERVED
from ..features.corpus.tensors import prefixed
from ..features.corpus.trainers.job import HeldOut, Job
from ..formats.streams import Path, replacing

_RECORDED = ("vocabulary", "epochs", "seed")  # the options that the tensors do not show


class TrainingReport(NamedTuple):
    """What `train_feature` did. Printing it gives the command's summary.

    Attributes:
        pairs: The number of sentence pairs that it learnt from.
        held_out_pairs: The number of those that it was measured on.
        left_out: The numbers of `blank`, `long` and `repeated` pairs, which were not used.
        vocabulary: The numbers of known source words and target words.
        tokenize: The tokenisers of the source and the target.
        held_out: For each part that was trained, such as "nce forward": its `measure`
            ("perplexity" or "accuracy"), the `value` that it reached, and in which `epoch`.
    """

    pairs: int
    held_out_pairs: int
    left_out: LeftOut
    vocabulary: tuple[int, ...]
    tokenize: tuple[str, ...]
    held_out: dict[str, HeldOut]

    def __str__(self) -> str:
        pairs = f"{counted(self.pairs, 'pair')}, and {self.held_out_pairs:,} held out"
        if any(self.left_out):
            pairs += f"; left out: {self.left_out}"
        sides = zip(("source", "target"), self.vocabulary, self.tokenize, strict=True)
        words = [f"{side}: {counted(size, 'word')}, tokeniser {name}" for side, size, name in sides]
        results = [
            f"{part}: held-out {result} after {counted(result.epoch, 'epoch')}"
            for part, result in self.held_out.items()
        ]
        return "\n".join([pairs, "; ".join(words), *results])


def train_feature(
    kind: str,
    src: Path,
    tgt: Path,
    out: Path,
    *,
    encoding: str = "utf-8",
    tokenize: str | None = None,
    tokenize_source: str | None = None,
    lowercase: bool = False,
    subwords: str = "auto",
    vocabulary: int | None = None,
    epochs: int | None = None,
    embedding: int | None = None,
    hidden: int | None = None,
    history: int | None = None,
    window: int | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    allow_unused: bool = False,
    overwrite: bool = False,
    progress: Progress = quiet,
) -> TrainingReport:
    """Learns a feature model from a parallel corpus, and writes it to a file.

    Args:
        kind: "ibm" (IBM models 1 and 2), "dwl" (a discriminative word lexicon), "sdwl" (one on the
            source side), or one that needs PyTorch: the feed-forward networks "nce" and "soul",
            and "rbm" (a restricted Boltzmann machine).
        src: The file of source sentences, one on each line, plain or compressed.
        tgt: The file of their translations, line by line.
        out: The file to write. It is replaced only once training has succeeded.
        encoding: That of `src` and `tgt`.
        tokenize: How to split the target into words: "none", "13a", "zh", "char" or another of
            sacreBLEU's tokenisers. By default "none" for tokenised text, and otherwise the one
            that suits the script. The model splits hypotheses in the same way.
        tokenize_source: The same for the source.
        lowercase: Whether to ignore case.
        subwords: "undo" or "keep" the markers "@@ " and U+2581; "auto" undoes them on a side
            that is segmented.
        vocabulary: The most words that are known on each side; by default 50,000.
        epochs: The most passes over the corpus, by default chosen by its size. Training ends
            sooner when the held-out pairs show no more gain.
        embedding: For "nce" and "soul", the size of a word's vector; by default chosen by the
            size of the corpus.
        hidden: For "nce", "soul" and "rbm", the number of hidden units; likewise.
        history: For the same three, how many earlier words are seen; by default 3.
        window: For "nce" and "soul", how many words are seen on each side of a word's partner;
            by default 3.
        seed: That of all random choices.
        device: Where PyTorch trains; by default on a GPU if there is one.
        threads: By default all cores. The file does not depend on it.
        allow_unused: Accepts an option that this kind does not have.
        overwrite: Allows `out` to be `src` or `tgt`.
        progress: Called with a stage's name, the amount just done and the stage's total.

    Returns:
        The sizes of the corpus, and the held-out perplexity or accuracy.

    Example:
        report = train_feature("soul", "corpus.de", "corpus.en", "soul.model")
        print(report.held_out["soul forward"].value)
    """
    options = TrainingOptions.among(locals())
    if not overwrite:
        check_outputs([out], [src, tgt], "give overwrite=True")
    return train_and_write(src, tgt, out, options, allow_unused, progress)


def train_and_write(
    src: Path,
    tgt: Path,
    out: Path,
    options: TrainingOptions,
    allow_unused: bool,
    progress: Progress,
) -> TrainingReport:
    # Whatever can fail without the corpus fails before the long work starts.
    _check_paths(src, tgt, out)
    for name in options.ignored():
        refuse_unused(f"{flag_of(name)} does not apply to --kind {options.kind}", allow_unused)
    options = replace(options, **dict.fromkeys(options.ignored()))  # type: ignore[arg-type]
    train = TRAINERS[options.kind]  # first, since the extra that it may name has safetensors too
    file.library()
    if options.device is not None:
        from ..features.corpus.trainers.pytorch import device_of

        device_of(options.device)
    with replacing(out) as output, ExitStack() as closing:
        corpus = read_corpus(src, tgt, options, closing, progress)
        job = Job(corpus, options, progress)
        arrays = {
            **train(job),
            **prefixed("source", corpus.vocabularies.source.arrays()),
            **prefixed("target", corpus.vocabularies.target.arrays()),
            "source_hashes": corpus.source_hashes,
        }
        training = {
            **{name: value for name, value in options.settings().items() if name in _RECORDED},
            "pairs": corpus.training.pairs,
            "held_out": {part: str(result) for part, result in job.results.items()},
        }
        file.write(output, file.Header(options.kind, corpus.splitters, training), arrays)
    return TrainingReport(
        corpus.training.pairs,
        len(corpus.held_out),
        corpus.left_out,
        tuple(len(side) - RESERVED for side in corpus.vocabularies),
        tuple(splitter.tokenize for splitter in corpus.splitters),
        job.results,
    )


def _check_paths(src: Path, tgt: Path, out: Path) -> None:
    if src == tgt == "-":
        raise InputError("only one file can come from standard input")
    if os.path.splitext(out)[1] in (".gz", ".bz2", ".xz", ".zst"):
        raise OptionError(f"--out is {os.fspath(out)}, but a feature model is not compressed")
