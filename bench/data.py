"""The small and the large list: real ones, or made ones of the same size and texture."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

LISTS, SIZE = 900, 100
_LINE = (
    "{} ||| {}  ||| LexicalReordering0= {:g} {:g} {:g} {:g} {:g} {:g} Distortion0= {:g} LM0= {:g} "
    "WordPenalty0= {:g} PhrasePenalty0= {:g} TranslationModel0= {:g} {:g} {:g} {:g} ||| {:g}\n"
)


class Corpus(NamedTuple):
    nbest: Path
    ref: Path
    width: int = 14


def real(source: Path, folder: Path, runs: int) -> Corpus:
    """The first `runs` tuning runs of the Chinese-English lists, pooled by id."""
    corpus = Corpus(folder / f"real{runs}.nbest", folder / "real.ref")
    packed = (source / f"zh-en/run{run + 1}.nbest.gz" for run in range(runs))
    lines = [
        line for path in packed for line in gzip.decompress(path.read_bytes()).splitlines(True)
    ]
    corpus.nbest.write_bytes(
        b"".join(sorted(lines, key=lambda line: int(line[: line.index(b"|")])))
    )
    corpus.ref.write_bytes(gzip.decompress((source / "zh-en/ref.gz").read_bytes()))
    return corpus


def vocabulary(random: np.random.Generator, size: int = 20_000) -> list[str]:
    """Made-up words, the short ones first, with some punctuation among them."""
    letters = np.array(list("etaoinshrdlcumwfgypb"))
    lengths = np.clip(np.log(np.arange(2, size + 2)) * 0.8 + random.normal(size=size), 1, 14)
    return [",", ".", "&apos;s", *("".join(random.choice(letters, int(n))) for n in lengths)]


def made(
    folder: Path, runs: int, lists: int = LISTS, size: int = SIZE, words: int = 22, seed: int = 0
) -> Corpus:
    """Lists as a phrase-based decoder gives them over several tuning runs.

    A hypothesis takes one option for each phrase, and its features are the sums of the options'.
    Each run draws from one pool under weights of its own, so that half of the lines of eleven
    runs are repeats.
    """
    random = np.random.default_rng(seed)
    known = vocabulary(random)
    stem = f"made{runs}x{lists}x{size}x{words}"
    corpus = Corpus(folder / f"{stem}.nbest", folder / f"{stem}.ref")
    run_weights = 0.1 + 0.04 * random.normal(size=(runs, 14))

    def phrase() -> str:
        ranks = (len(known) ** random.random(random.integers(1, 4))).astype(int) - 1
        return " ".join(known[rank] for rank in ranks)

    with corpus.nbest.open("w") as nbest, corpus.ref.open("w") as ref:
        for number in range(lists):
            phrases = max(4, int(random.gamma(4, words / 8)))
            options = np.array([[phrase() for _ in range(4)] for _ in range(phrases)], dtype=object)
            values = -random.gamma(2, 1, (phrases, 4, 14))
            values[:, :, 6] = -random.poisson(0.5, (phrases, 4))
            values[:, :, 8] = [[-len(text.split()) for text in row] for row in options]
            values[:, :, 9] = 1 + (random.random((phrases, 4)) < 0.2)
            right = (
                values[:, :, 7] + values[:, :, 10] + 2 * random.normal(size=(phrases, 4))
            ).argmax(axis=1)
            truth = [
                row[k] if random.random() < 0.5 else phrase()
                for row, k in zip(options, right, strict=True)
            ]
            ref.write(" ".join(truth) + "\n")
            pool = max(size, int(size * runs * 0.75))
            departs = random.random((pool, phrases)) < max(0.15, 4 / phrases)
            picks = np.arange(phrases), departs * random.integers(1, 4, (pool, phrases))
            texts, features = [" ".join(row) for row in options[picks]], values[picks].sum(axis=1)
            for weights in run_weights:
                drawn, totals = random.choice(pool, size, replace=False), features @ weights
                for k in drawn[np.argsort(-totals[drawn])]:
                    nbest.write(_LINE.format(number, texts[k], *features[k].tolist(), totals[k]))
    return corpus
