"""Each model learns what was planted, and its values are what their definition says."""

from itertools import product

import numpy as np
import pytest
from planted import write_lines

from listnet_fast._kernels.block import instruction_sets
from listnet_fast._support.progress import quiet
from listnet_fast.errors import InputError
from listnet_fast.features.corpus import MODELS, file, ragged
from listnet_fast.features.corpus.models import network, soul
from listnet_fast.features.corpus.models.rbm import Machine
from listnet_fast.features.corpus.options import TrainingOptions
from listnet_fast.features.corpus.ragged import DIRECTIONS
from listnet_fast.features.corpus.tensors import Tensors
from listnet_fast.features.corpus.trainers.clustering import clustered_order
from listnet_fast.features.corpus.trainers.job import Job, Learner
from listnet_fast.pipelines.train_feature import train_feature

from . import made_language
from .made_language import load, made_pairs, preferred, scores, with_wrong_word

SOURCES, TARGETS = made_pairs(200, seed=1)
RANDOM = np.random.default_rng(2)
WRONG = [with_wrong_word(target, RANDOM) for target in TARGETS]


def model_in(path, corpus):
    header, arrays = file.read(path)
    return MODELS[header.kind](Tensors(arrays), corpus.vocabularies)


def all_word_scores(net, contexts):
    """A row for each context, with a column for each word of the vocabulary."""
    words = net.ngrams.outputs
    rows = [np.repeat(contexts, words, axis=0), np.tile(np.arange(words), len(contexts))]
    return net.word_scores(np.column_stack(rows).astype(np.int32)).reshape(-1, words)


def test_it_learns_the_dictionary(trained, kind):
    least = 0.8 if kind == "rbm" else 0.95  # it models the words' own frequencies too
    assert preferred(trained(kind).feature, SOURCES, TARGETS, WRONG).min() > least


@pytest.mark.parametrize(("name", "column"), [("dwl", 0), ("sdwl", 1), ("nce", 0), ("soul", 0)])
def test_it_learns_the_rule_that_needs_the_order_of_the_source(trained, name, column):
    sources = [source for source in SOURCES if "bank" in source]
    right = list(map(made_language.translate, sources))
    swapped = {"shore": "vault", "vault": "shore"}
    wrong = [" ".join(swapped.get(word, word) for word in text.split()) for text in right]
    assert preferred(trained(name).feature, sources, right, wrong)[column] > 0.95
    assert preferred(trained("ibm").feature, sources, right, wrong)[0] < 0.65  # a bag of words


def test_it_learns_that_names_are_copied(trained, kind):
    sources = [source for source in SOURCES if "Name" in source]
    right = list(map(made_language.translate, sources))
    wrong = [text.replace("Name", "Other") for text in right]
    assert preferred(trained(kind).feature, sources, right, wrong)[0] > 0.9


def test_values_have_the_same_bits_in_any_batch(trained, kind, monkeypatch):
    feature = trained(kind).feature
    sources = [*SOURCES[:20], "", "s1", "s1", "s2 " * 300, "unseen"]
    lists = [[right, wrong, "", "unseen t1"] for right, wrong in zip(TARGETS, WRONG, strict=True)]
    lists = [*lists[:23], ["t2 " * 2000], [""]]
    together = scores(feature, sources, lists)
    assert together.shape == (sum(map(len, lists)), feature.width)
    assert np.isfinite(together).all()
    alone = [scores(feature, [s], [[x]]) for s, xs in zip(sources, lists, strict=True) for x in xs]
    assert np.concatenate(alone).tobytes() == together.tobytes()
    monkeypatch.setattr(ragged, "_BLOCK_CELLS", 500)
    monkeypatch.setattr(network, "_VALUES_AT_A_TIME", 3000)
    for name in instruction_sets():
        monkeypatch.setenv("LISTNET_FAST_SIMD", name)
        assert scores(load(trained(kind).path), sources, lists).tobytes() == together.tobytes()


def test_the_file_depends_on_the_seed_and_not_on_the_threads(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(ragged, "_BLOCK_CELLS", 4000)
    files = made_language.write_corpus(tmp_path, 400)
    for threads, seed in ((1, 0), (3, 0), (3, 1)):
        out = tmp_path / f"{threads}-{seed}"
        train_feature(kind, *files, out, epochs=2, threads=threads, seed=seed)
    assert (tmp_path / "1-0").read_bytes() == (tmp_path / "3-0").read_bytes()
    first, second = (file.read(tmp_path / name)[1] for name in ("3-0", "3-1"))
    same = all(np.array_equal(first[name], second[name]) for name in first)
    assert same == (kind == "ibm")


def test_a_corpus_with_no_word_twice_gives_a_model(tmp_path, kind):
    src = write_lines(tmp_path / "src", [f"a{k}" for k in range(25)])
    tgt = write_lines(tmp_path / "tgt", [f"b{k}" for k in range(25)])
    assert train_feature(kind, src, tgt, tmp_path / "model").vocabulary == (0, 0)
    assert np.isfinite(scores(load(tmp_path / "model"), ["a1"], [["b1", "a1 c"]])).all()


@pytest.mark.parametrize(("name", "direction"), list(product(["nce", "soul"], DIRECTIONS)))
def test_networks_are_normalised_and_have_the_reported_perplexity(
    trained, corpus_files, read, name, direction
):
    corpus = read(*corpus_files)
    net = model_in(trained(name).path, corpus).networks[direction]
    ngrams = net.ngrams.of(corpus.held_out)
    table = all_word_scores(net, ngrams[:, :-1])
    log_normalisers = np.log(np.exp(table).sum(axis=1))
    if name == "soul":
        assert abs(log_normalisers).max() < 1e-5
    else:
        assert abs(log_normalisers).mean() < 0.5
    perplexity = np.exp((log_normalisers - table[np.arange(len(table)), ngrams[:, -1]]).mean())
    assert perplexity == pytest.approx(
        trained(name).report.held_out[f"{name} {direction}"].value, 1e-4
    )
    assert perplexity < 1.5


def test_soul_learns_and_sums_to_one_with_a_deep_tree(corpus_files, read, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from listnet_fast.features.corpus.trainers import soul as trainer

    for module in (soul, trainer):
        monkeypatch.setattr(module, "FREQUENT", 20)
        monkeypatch.setattr(module, "BRANCHES", 8)
    monkeypatch.setattr(soul, "_MOST_CLASSES", 8)
    sizes = {"embedding": 21, "hidden": 50, "history": 1, "window": 0}
    threads = torch.get_num_threads()
    report = train_feature("soul", *corpus_files, tmp_path / "model", epochs=3, **sizes)
    assert torch.get_num_threads() == threads
    corpus = read(*corpus_files)
    net = model_in(tmp_path / "model", corpus).networks["forward"]
    ngrams = net.ngrams.of(corpus.held_out)
    assert (ngrams.shape[1], net.encoder.units) == (3, 50)
    assert soul.Tree.of(265, np.arange(245)).paths.shape == (265, 3)
    np.testing.assert_allclose(np.exp(all_word_scores(net, ngrams[:30, :-1])).sum(1), 1, 1e-5)
    perplexity = np.exp(-net.word_scores(ngrams).mean())
    assert perplexity == pytest.approx(report.held_out["soul forward"].value, 1e-4)
    assert perplexity < 2


def test_clustering_puts_like_vectors_in_one_class():
    random = np.random.default_rng(0)
    clusters = random.permutation(np.repeat(np.arange(8), 16))
    vectors = random.normal(size=(8, 20))[clusters] + 0.01 * random.normal(size=(128, 20))
    classes = clusters[clustered_order(vectors, 16)].reshape(8, 16)
    assert (classes == classes[:, :1]).all()
    assert sorted(clustered_order(vectors[:101], 16)) == list(range(101))


def test_the_free_energy_sums_out_the_hidden_units():
    random = np.random.default_rng(0)
    machine = Machine(*(random.normal(size=size).astype(np.float32) for size in ((9, 4), 9, 4)))
    ngrams, states = random.integers(9, size=(5, 3)), np.array(list(product([0, 1], repeat=4)))
    inputs = machine.weights[ngrams].sum(axis=1) + machine.hidden_biases
    energies = -inputs @ states.T - machine.visible_biases[ngrams].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(machine(ngrams), np.log(np.exp(-energies).sum(axis=1)), atol=1e-5)


def test_the_rbm_prefers_true_ngrams_and_scores_its_corpus_zero(trained, corpus_files, read):
    corpus = read(*corpus_files)
    model = model_in(trained("rbm").path, corpus)
    ngrams = model.ngrams.of(corpus.held_out)
    # The same words, so the biases cannot tell; but the partners are those of another n-gram.
    mixed = np.column_stack([ngrams[:, :4], np.roll(ngrams[:, 4:], 101, axis=0)])
    assert (model.machine(ngrams) > model.machine(mixed)).mean() > 0.9
    totals = model.scores(corpus.training[0])
    assert abs(totals.mean()) < 1e-4 * totals.std()


def test_dwl_sums_log_probabilities_over_words_and_log_odds_over_distinct_ones(trained):
    texts = ["t1", "t9", "t1 t9 t1", ""]
    present, absent, both, empty = scores(trained("dwl").feature, ["s1 s2 s3 s4 s5"], [texts])
    for log_probability, log_odds in (present, absent):
        assert np.exp(log_probability) == pytest.approx(1 / (1 + np.exp(-log_odds)))
    assert np.exp(present[0]) > 0.8 > 0.05 > np.exp(absent[0])
    assert both == pytest.approx([2 * present[0] + absent[0], present[1] + absent[1]])
    assert empty.tolist() == [0, 0]


def test_sdwl_gives_a_source_word_a_distribution_over_its_partners(trained):
    texts = ["shore", "vault", ""]
    values = scores(trained("sdwl").feature, ["bank"], [texts])
    np.testing.assert_allclose(np.log(values[:, 0]), values[:, 1])
    assert 0.9 < values[:, 0].sum() <= 1


def test_a_device_that_is_not_there_is_refused_before_the_corpus_is_read(tmp_path):
    pytest.importorskip("torch")
    with pytest.raises(InputError, match='--device is "cuda:99", which PyTorch cannot use'):
        train_feature("nce", "absent", "absent", tmp_path / "model", device="cuda:99")


def test_training_slows_and_stops_by_the_held_out_pairs_and_keeps_its_best(corpus_files, read):
    paces, perplexities = [], [9, 5, 6, 4, 3.999, np.nan, 2]

    class Scripted(Learner):
        patience = 3

        def run_epoch(self, pace, advance):
            paces.append(pace)

        def held_out(self):
            return perplexities[len(paces) - 1]

        def arrays(self):
            return {"epoch": len(paces)}

    job = Job(read(*corpus_files), TrainingOptions(kind="ibm"), quiet)
    assert job.fit({"scripted": Scripted()}, 10) == [{"epoch": 5}]
    assert paces == [1, 1, 1, 0.5, 0.5, 0.25]
    assert job.results == {"scripted": ("perplexity", 3.999, 5)}
