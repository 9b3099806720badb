"""Small n-best lists with a known answer: good, less twice bad, rises with the quality."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sacrebleu import BLEU

from listnet_fast.formats.input import Input

WEIGHTS = np.array([1.0, -2.0, 0.0, 0.0])


@dataclass
class Planted:
    refs: list
    texts: list  # by list
    features: list  # by list: one row of good, bad and two of noise per hypothesis
    totals: list  # by list, falling; they say little about the quality
    files: Input = None

    def lines(self):
        return [
            f"{i} ||| {text} ||| good= {x[0]!r} bad= {x[1]!r} noise= {x[2]!r} {x[3]!r} ||| {total}"
            for i, rows in enumerate(zip(self.texts, self.features, self.totals, strict=True))
            for text, x, total in zip(rows[0], rows[1].tolist(), rows[2], strict=True)
        ]

    def write(self, stem):
        self.files = Input(
            write_lines(f"{stem}.nbest", self.lines()), write_lines(f"{stem}.ref", self.refs)
        )
        return self

    def chosen(self, weights=WEIGHTS):
        return [
            texts[np.argmax(x @ weights)]
            for texts, x in zip(self.texts, self.features, strict=True)
        ]

    def first(self):
        return [texts[0] for texts in self.texts]

    def bleu(self, outputs):
        return BLEU(tokenize="none").corpus_score(outputs, [self.refs]).score


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return Path(path)


def make(seed, lists=60, size=12, noise=0.3):
    rng = np.random.default_rng(seed)
    planted = Planted([], [], [], [])
    for _ in range(lists):
        ref = [f"w{k}" for k in rng.integers(200, size=rng.integers(10, 18))]
        count = int(rng.integers(size // 2, size + 1))
        errors = rng.integers(1, 8, size=count)
        texts = []
        for wrong in errors:
            words = list(ref)
            for place in rng.choice(len(ref), wrong, replace=False):
                words[place] = rng.choice([f"x{rng.integers(50)}", "", "y z"], p=[0.8, 0.1, 0.1])
            texts.append(" ".join(" ".join(words).split()))
        x = rng.normal(size=(count, 4))
        x[:, 0] = 2 * x[:, 1] - errors + noise * rng.normal(size=count)
        planted.refs.append(" ".join(ref))
        planted.texts.append(texts)
        planted.features.append(np.round(x - [20, 5, 0, 0], 4))
        planted.totals.append(np.round(-np.sort(rng.random(count)), 4))
    return planted
