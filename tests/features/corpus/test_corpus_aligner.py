"""The aligner against textbook expectation maximisation, and against planted links."""

import numpy as np
import pytest
from planted import write_lines

from listnet_fast._kernels.numbering import Numbering
from listnet_fast._support.arrays import offsets_of
from listnet_fast._support.progress import quiet
from listnet_fast._support.texts import Texts
from listnet_fast.errors import InputWarning
from listnet_fast.features.corpus import ragged
from listnet_fast.features.corpus.models.aligner import SMOOTHING, Aligner
from listnet_fast.features.corpus.options import TrainingOptions
from listnet_fast.features.corpus.ragged import DIRECTIONS, Pairs, Ragged, key_of, parts_of
from listnet_fast.features.corpus.trainers import ibm, word_pairs
from listnet_fast.features.corpus.trainers.job import Job
from listnet_fast.features.corpus.vocabulary import Vocabularies, Vocabulary
from listnet_fast.pipelines.train_feature import train_feature

from . import made_language


def sentences(pairs, direction):
    """Each given sentence, after the null word, with its predicted one."""
    given, predicted = (np.split(x.values, x.bounds[1:-1]) for x in pairs.sides(direction))
    return [(np.append(0, f), e) for f, e in zip(given, predicted, strict=True)]


def joint(t, f, e, diagonal):
    """a(i | j) t(e_j | f_i), with a row for each i."""
    n, m = len(f) - 1, len(e)
    if not diagonal:
        return t[np.ix_(f, e)] / (n + 1)
    near = np.exp(-4 * abs(np.arange(1, n + 1)[:, None] / n - np.arange(1, m + 1) / m))
    return np.vstack([np.full(m, 0.08), 0.92 * near / near.sum(axis=0)]) * t[np.ix_(f, e)]


def em_round(t, pairs, diagonal):
    counts = np.zeros_like(t)
    for f, e in pairs:
        p = joint(t, f, e, diagonal)
        np.add.at(counts, np.ix_(f, e), p / p.sum(axis=0))
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_tables_scores_and_links_are_those_of_plain_em(tmp_path, read, monkeypatch, direction):
    monkeypatch.setattr(ragged, "_BLOCK_CELLS", 1000)
    monkeypatch.setattr(ibm, "_CACHED_BYTES", 10_000)  # some blocks are looked up every time
    corpus = read(*made_language.write_corpus(tmp_path, 150))
    em = ibm.Em(Job(corpus, TrainingOptions(kind="ibm", threads=3), quiet))
    training = sentences(Pairs.concatenate(list(corpus.training)), direction)
    given, predicted = corpus.vocabularies.sides(direction)
    t = np.ones((len(given), len(predicted)))
    cells = parts_of(em.aligner.word_pairs.keys())[:: 1 if direction == "forward" else -1]
    for diagonal in (False, False, True, True):
        em.aligner = em.aligner._replace(diagonal=diagonal)
        em.run_epoch(1, lambda pairs: None)
        t = em_round(t, training, diagonal)
        np.testing.assert_allclose(em.aligner.probabilities[direction][1:], t[cells], atol=1e-5)
        found = em.aligner.align(corpus.held_out, direction)
        held_out = sentences(corpus.held_out, direction)
        expected = [
            np.log(
                (1 - SMOOTHING) * joint(t, f, e, diagonal).sum(0) + SMOOTHING * predicted.unigram[e]
            ).sum()
            for f, e in held_out
        ]
        np.testing.assert_allclose(found.log_probabilities, expected, rtol=1e-5)
    links = np.concatenate([joint(t, f, e, True).argmax(axis=0) - 1 for f, e in held_out])
    assert found.links.tolist() == links.tolist()


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_hypotheses_that_share_a_source_get_the_values_that_they_get_alone(direction):
    random, words = np.random.default_rng(0), 3000
    known = Numbering()
    known.add(key_of(*random.integers(0, [[30], [words]], (2, 50_000))))
    table = np.append(0, random.random(len(known))).astype(np.float32)
    vocabulary = Vocabulary(Texts.of([]), np.ones(words, np.int64))
    aligner = Aligner(known, {direction: table}, True, Vocabularies(vocabulary, vocabulary))
    # The first source's hypotheses have more words than the kernel keeps rows for.
    sources = [random.integers(1, 30, length) for length in (60, 60, 0, 5)]
    owners = np.repeat([0, 1, 2, 3, 0], [80, 3, 2, 3, 2])
    sides = [sources[i] for i in owners], [random.integers(1, words, k % 40) for k in range(90)]
    pairs = Pairs(
        *(Ragged(np.concatenate(x, dtype=np.int32), offsets_of(list(map(len, x)))) for x in sides)
    )
    alone = [aligner.align(pairs.take(np.array([k])), direction) for k in range(len(pairs))]
    found = aligner.align(pairs, direction)
    for together, parts in zip(found, zip(*alone, strict=True), strict=True):
        np.testing.assert_array_equal(together, np.concatenate(parts))


@pytest.mark.parametrize("most_pairs", [word_pairs.MOST_PAIRS, 8000])
def test_it_finds_planted_links_in_any_word_order(tmp_path, read, monkeypatch, most_pairs):
    monkeypatch.setattr(ragged, "_BLOCK_CELLS", 2000)
    monkeypatch.setattr(word_pairs, "MOST_PAIRS", most_pairs)
    random = np.random.default_rng(0)
    words = [random.choice(260, 8, replace=False, p=made_language.SHARES) for _ in range(2500)]
    orders = np.array([random.permutation(8) for _ in words])
    sources = [" ".join(f"s{k}" for k in row) for row in words]
    targets = [" ".join(f"t{k}" for k in x[order]) for x, order in zip(words, orders, strict=True)]
    corpus = read(write_lines(tmp_path / "src", sources), write_lines(tmp_path / "tgt", targets))
    together = len({(s, t) for row in words for s in row for t in row})
    kept = len(word_pairs.word_pairs_of(corpus.training, quiet))
    assert kept <= 8000 < together / 4 if most_pairs == 8000 else kept > 0.95 * together
    aligner = ibm.train_aligner(Job(corpus, TrainingOptions(kind="ibm"), quiet))[0]
    planted = {"forward": orders[24::25], "backward": orders[24::25].argsort()}
    for direction, links in planted.items():
        assert (aligner.align(corpus.held_out, direction).links == links.ravel()).mean() > 0.99


def test_an_unlinked_word_takes_the_nearest_link_right_first(corpus_files, read):
    table = Numbering()  # 3, 4 and 5 translate to themselves, and 9 comes from the null word
    table.add(key_of(np.array([3, 4, 5, 0]), np.array([3, 4, 5, 9])))
    probabilities = {"forward": np.array([0, 1, 1, 1, 1], np.float32)}
    aligner = Aligner(table, probabilities, True, read(*corpus_files).vocabularies)
    target = np.array([9, 5, 9, 3, 9, 9, 9, 9, 4, 9, 9, 9, 9, 3], np.int32)
    pairs = Pairs(
        Ragged.of_table(np.array([[3, 4, 5]] * 4, np.int32)),
        Ragged(target, np.array([0, 10, 12, 12, 14])),
    )
    expected = [2, 2, 0, 0, 0, 0, 1, 1, 1, 1, -1, -1, 0, 0]
    assert aligner.affiliations(pairs, "forward").tolist() == expected
    assert aligner.partners(pairs, "forward").tolist() == np.where(target == 9, 0, target).tolist()


def test_sides_that_are_out_of_step_are_noted(tmp_path, recwarn):
    sources, targets = made_language.made_pairs(600)
    src, tgt = write_lines(tmp_path / "src", sources), write_lines(tmp_path / "tgt", targets)
    train_feature("ibm", src, tgt, tmp_path / "model")
    assert not recwarn.list
    write_lines(tgt, targets[1:] + targets[:1])
    with pytest.warns(InputWarning, match="the two sides do not seem to translate each other"):
        train_feature("ibm", src, tgt, tmp_path / "model")
