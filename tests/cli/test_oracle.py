import numpy as np
import pytest
from planted import write_lines
from sacrebleu import BLEU, TER

ORACLE = ("oracle", "--nbest", "dev.nbest", "--ref", "dev.ref", "--tokenize", "none")
PEERS = {
    "bleu": (BLEU(tokenize="none", smooth_method="add-k", effective_order=True), 1),
    "ter": (TER(), -1),
}


@pytest.mark.parametrize("metric", PEERS)
def test_chooses_the_earliest_of_the_hypotheses_that_sacrebleu_likes_best(run, dev, metric):
    peer, sign = PEERS[metric]
    expected = [
        max(texts, key=lambda text: round(sign * peer.sentence_score(text, [ref]).score, 9))
        for texts, ref in zip(dev.texts, dev.refs, strict=True)
    ]
    assert run(*ORACLE, "--metric", metric).lines == expected != dev.first()


@pytest.mark.parametrize(("metric", "best"), [("gain", np.argmax), ("cost", np.argmin)])
def test_chooses_by_targets(run, dev, metric, best):
    write_lines("targets", np.concatenate([x[:, 2] for x in dev.features]))
    done = run("oracle", "--nbest", "dev.nbest", "--targets", "targets", "--metric", metric)
    assert done.lines == [t[best(x[:, 2])] for t, x in zip(dev.texts, dev.features, strict=True)]


def test_output_stays_aligned_with_the_references(run, dev):
    whole, missing = run(*ORACLE).lines, {0, 7, 58, 59}
    write_lines("dev.nbest", [x for x in dev.lines() if int(x.split()[0]) not in missing])
    assert run(*ORACLE).lines == ["" if i in missing else x for i, x in enumerate(whole)]
    pairs = (line.split(" ", 1) for line in dev.lines())
    write_lines("dev.nbest", [f"{int(number) + 1} {rest}" for number, rest in pairs])
    assert run(*ORACLE).lines == whole
