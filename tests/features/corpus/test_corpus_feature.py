"""A model from a corpus as a feature, from tuning to reranking."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast.features.corpus.options import TrainingOptions
from listnet_fast.lists.preprocessing import FeatureSpec, Preprocessing
from listnet_fast.pipelines.train_feature import train_feature

from . import made_language


def write_lists(folder, sources, targets):
    """Lists whose own scores say nothing, each with its reference among three wrong texts."""
    random, lines = np.random.default_rng(0), []
    for number, target in enumerate(targets):
        texts = [target, *(made_language.with_wrong_word(target, random) for _ in range(3))]
        for rank, text in enumerate(random.permutation(texts)):
            lines.append(f"{number} ||| {text} ||| noise= {random.normal()} ||| {-rank}")
    folder.mkdir()
    return lf.Input(
        write_lines(folder / "nbest", lines),
        write_lines(folder / "ref", targets),
        src=write_lines(folder / "src", sources),
    )


def spec(path):
    return FeatureSpec("corpus", "made", {"path": path})


def test_tuning_gives_it_weight_and_rescoring_computes_it(trained, kind, tmp_path, recwarn):
    added = spec(trained(kind).path)
    dev = write_lists(tmp_path / "dev", *made_language.made_pairs(60, seed=1))
    sources, targets = made_language.made_pairs(40, seed=2)
    test = write_lists(tmp_path / "test", sources, targets)
    model = lf.fit(lf.read(dev, add=added))
    assert not [warning for warning in recwarn if ".model" in str(warning.message)]
    chosen = lf.choose(model, lf.Input(test.nbest, src=test.src))
    assert np.mean(np.array(chosen) == targets) > (0.5 if kind == "rbm" else 0.9)  # by chance, 0.25
    texts = ["t1 t2 t9 t4 t5", "t1 t2 t3 t4 t5"]
    given = {"scores": [0, 0], "features": {"noise": [0, 0]}, "source": "s1 s2 s3 s4 s5"}
    assert lf.Reranker(model).rank(texts, **given).best == 1


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("top", [None, 2])
def test_many_lists_at_once_get_the_values_of_each_alone(trained, tmp_path, top):
    sources, targets = made_language.made_pairs(150, seed=1)
    lists = write_lists(tmp_path / "dev", sources, targets)._replace(refs=())
    path, weights = trained("ibm").path, {"@ibm": [1.0, 2.0, 3.0, 4.0]}
    whole, best = (
        lf.Model(weights, preprocessing=Preprocessing(features=(lf.feature_model(path, top=k),)))
        for k in (None, top)
    )
    texts = [line.split(" ||| ")[1] for line in Path(lists.nbest).read_text().splitlines()]
    rank = lf.Reranker(whole).rank
    alone = [rank(texts[4 * i : 4 * i + 4], source=x).scores for i, x in enumerate(sources)]
    for cache in (None, tmp_path / "cache"):  # with `top`, the cache then has half of each list
        found = np.array(lf.predict(best, lists, cache=cache))
        is_scored = np.isfinite(found)
        assert is_scored[:, :2].all() and is_scored.all() == (top is None)
        np.testing.assert_array_equal(found[is_scored], np.array(alone)[is_scored])
        np.testing.assert_array_equal(lf.predict(whole, lists, cache=cache), alone)


def test_it_needs_the_sources(trained, tmp_path):
    dev = write_lists(tmp_path / "dev", *made_language.made_pairs(20, seed=1))
    with pytest.raises(lf.InputError, match="needs the source sentences: give --src"):
        lf.read(dev.nbest, dev.refs, add=spec(trained("ibm").path))


def test_tuning_sentences_from_the_corpus_are_noted(trained, tmp_path):
    (seen, _), (new, _) = made_language.made_pairs(7), made_language.made_pairs(30, seed=1)
    sources = new + [f" {source}  " for source in seen]
    dev = write_lists(tmp_path / "dev", sources, list(map(made_language.translate, new + seen)))
    path = trained("ibm").path
    with pytest.warns(lf.InputWarning, match="ibm.model was trained on 7 of the 37 source sent"):
        lf.read(dev, add=spec(path))
    assert seen[0].encode() not in path.read_bytes()


def test_a_model_of_the_other_direction_is_noted(corpus_files, tmp_path):
    train_feature("ibm", *corpus_files[::-1], tmp_path / "swapped")
    dev = write_lists(tmp_path / "dev", *made_language.made_pairs(30, seed=1))
    with pytest.warns(lf.InputWarning, match="swapped does not know 100% of the words in the"):
        lf.read(dev, add=spec(tmp_path / "swapped"))


def test_texts_are_split_as_the_corpus_was(tmp_path):
    sources, targets = made_language.made_pairs(300)
    src = write_lines(tmp_path / "src", [f"{source}, s0." for source in sources])
    tgt = write_lines(tmp_path / "tgt", [text.replace("t", "t@@ ") for text in targets])
    train_feature("ibm", src, tgt, tmp_path / "model", lowercase=True)
    lists = [["t1 t2", "T1 T@@ 2", "t1 t3"], ["t1 t2"]]
    values = made_language.scores(
        made_language.load(tmp_path / "model"), ["s1 s2.", "S1 s2 ."], lists
    )
    assert values[0].tolist() == values[1].tolist() == values[3].tolist() != values[2].tolist()


def test_python_has_every_option_of_the_command_and_explains_it():
    parameters = inspect.signature(train_feature).parameters
    assert (
        parameters.keys() - {"src", "tgt", "out", "allow_unused", "overwrite", "progress"}
        == TrainingOptions.declarations().keys()
    )
    assert all(f"    {name}: " in train_feature.__doc__ for name in parameters)
