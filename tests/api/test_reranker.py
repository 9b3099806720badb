"""One list at a time, with the scores that whole files get."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import listnet_fast as lf


def request(lists, i):
    x = lists.features[i]
    features = {"bad": x[:, 1].tolist(), "noise": x[:, 2:], "good": x[:, 0]}
    return lists.texts[i], lists.totals[i], features, lists.refs[i]


@pytest.mark.parametrize(
    ("add", "method"),
    [
        ("", "listnet"),
        ("auto", "listnet"),
        ("per-token,posterior-chrf,length-ratio,lexicon", "xbleu"),
        ("consensus", "mlp"),
    ],
)
def test_it_gives_the_scores_of_the_file_from_any_thread(dev, heldout, add, method):
    model = lf.fit(lf.read(dev.files._replace(src=dev.files.refs), add=add), method=method)
    files = heldout.files._replace(src=heldout.files.refs)
    reranker = pickle.loads(pickle.dumps(lf.Reranker(model)))
    with ThreadPoolExecutor(4) as pool:
        rankings = list(pool.map(lambda i: reranker.rank(*request(heldout, i)), range(60)))
    for ranking, expected in zip(rankings, lf.predict(model, files), strict=True):
        np.testing.assert_allclose(ranking.scores, expected, rtol=1e-12)
        assert ranking.order.tolist() == sorted(range(len(expected)), key=lambda j: -expected[j])
    chosen = [texts[ranking.best] for texts, ranking in zip(heldout.texts, rankings, strict=True)]
    assert chosen == lf.choose(model, files)


def test_repeats_ties_and_missing_values():
    reranker = lf.Reranker(lf.Model({"lm score": 2.0, "@length": 1.0}))
    ranking = reranker.rank(
        ["a", "b c", "a", "d e", "f"], features={"lm score": [1, 0.5, 1, 9, None]}
    )
    assert ranking.scores.tolist() == [3, 3, 3, 20, -np.inf]
    assert (ranking.best, ranking.order.tolist()) == (3, [3, 0, 1, 2, 4])


@pytest.mark.parametrize(
    ("name", "training"),
    [("lm_scroe", {}), ("lm_scroe", {"note": "mine"}), ("@lenght", {"method": "listnet"})],
)
def test_a_mistyped_weight_is_refused(name, training):
    reranker = lf.Reranker(lf.Model({name: 1, "lm_score": 1}, training=training))
    with pytest.raises(lf.InputError, match=f"{name} has a weight"):
        reranker.rank(["a", "b"], features={"lm_score": [1, 2]})


def test_a_consensus_needs_no_model():
    assert lf.Reranker("pairwise-chrf").rank(["zzz", "abc xyz", "abc def", "uvw def"]).best == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a b", [1], {"lm": [1]}), "texts must be a list"),
        (([], [], {"lm": []}), "one or more"),
        ((["a", None], [1, 2], {"lm": [1, 2]}), "text only"),
        ((["a", "b"], [1], {"lm": [1, 2]}), "scores has 1 item for 2 texts"),
        ((["a", "b"], [1, 2], {"lm": [1, np.nan]}), "lm must hold a number"),
        ((["a", "b"], [1, 2], {"LM": [1, 2]}), 'lack the feature "lm"'),
        ((["a", "b"], [1, 2], {"lm": [[1, 2], [3, 4]]}), "lm has 2 values, expected 1"),
        ((["a", "b"], None, {"lm": [1, 2]}), "give scores"),
    ],
)
def test_a_bad_request_names_its_cause(arguments, message):
    reranker = lf.Reranker(lf.Model({"lm": 1.0, "@total": 1.0}, required=("lm",)))
    with pytest.raises(lf.InputError, match=message):
        reranker.rank(*arguments)
