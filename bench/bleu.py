"""`score` against Moses' sentence-bleu-nbest and sacreBLEU."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from .harness import Row, Setup, ours

_SACREBLEU = """
import sys
from sacrebleu import BLEU
bleu = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
refs = open(sys.argv[2]).readlines()
for line in open(sys.argv[1]):
    number, text, _ = line.split("|||", 2)
    print(bleu.sentence_score(text, [refs[int(number)]]).score)
"""


def rows(setup: Setup) -> Iterator[Row]:
    nbest, ref, _ = setup.large
    score = setup.running(ours("score", "--nbest", nbest, "--ref", ref, "--tokenize", "none"))
    if setup.moses:
        peer = setup.running([setup.moses / "sentence-bleu-nbest", ref], stdin=nbest)
        mine, theirs = setup.race(score, peer)
        yield Row.of("`score`, large list", mine, "Moses sentence-bleu-nbest", theirs, 25)
    mine, theirs = setup.race(score, setup.running([sys.executable, "-c", _SACREBLEU, nbest, ref]))
    yield Row.of("`score`, large list", mine, "sacreBLEU", theirs, 100)
