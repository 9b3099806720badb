"""The scikit-learn style ranker."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from listnet_fast import Candidates, InputError, Ranker, predict

TRUTH = np.array([1.0, -2.0, 0.5, 0.0])


def problem(seed=0, lists=120, size=8):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(lists * size, 4))
    return x, x @ TRUTH + 0.3 * rng.normal(size=len(x)), np.repeat(np.arange(lists), size)


def cosine(weights):
    return weights @ TRUTH / np.linalg.norm(weights) / np.linalg.norm(TRUTH)


def test_it_recovers_planted_weights_and_scores_by_them():
    x, y, groups = problem()
    ranker = Ranker().fit(x, y, groups)
    assert cosine(ranker.coef_) > 0.99
    np.testing.assert_allclose(ranker.predict(x), x @ ranker.coef_)
    best = (x @ ranker.coef_).reshape(-1, 8).argmax(axis=1) + np.arange(0, len(x), 8)
    np.testing.assert_array_equal(ranker.choose(x, groups), best)
    assert ranker.score(x, y, groups) == pytest.approx(y[best].mean())


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        sparse.csr_array,
        sparse.coo_matrix,
        pd.DataFrame,
        np.ndarray.tolist,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x.astype(">f8"),
    ],
)
def test_every_kind_of_matrix_gives_the_same_weights(convert):
    x, y, groups = problem()
    expected = Ranker().fit(x, y, groups)
    found = Ranker(threads=3).fit(convert(x), pd.Series(y), list(groups))
    np.testing.assert_array_equal(found.coef_, expected.coef_)
    np.testing.assert_array_equal(found.predict(x), expected.predict(convert(x)))


def test_labels_may_be_strings_in_any_order():
    x, y, groups = problem()
    order = np.arange(len(x)).reshape(-1, 8).T.ravel()
    ranker = Ranker().fit(x[order], y[order], [f"q{g:03}" for g in groups[order]])
    np.testing.assert_array_equal(ranker.coef_, Ranker().fit(x, y, groups).coef_)
    np.testing.assert_allclose(ranker.predict(x[order], groups[order]), x[order] @ ranker.coef_)


@pytest.mark.parametrize("change", [lambda y: y * 1e-9, lambda y: y * 1e12, lambda y: y + 1e4])
def test_the_scale_of_the_targets_does_not_matter(change):
    x, y, groups = problem()
    expected = Ranker().fit(x, y, groups).coef_
    np.testing.assert_allclose(
        Ranker().fit(x, change(y), groups).coef_, expected, atol=0.01 * abs(expected).max()
    )


def test_costs_and_pass_or_fail_targets():
    x, y, groups = problem()
    assert cosine(Ranker(greater_is_better=False).fit(x, -y, groups).coef_) > 0.99
    assert cosine(Ranker().fit(x, y > 2, groups).coef_) > 0.95


def test_a_wide_sparse_matrix_stays_sparse_and_generalises():
    rng = np.random.default_rng(1)
    x = sparse.random_array((6000, 300), density=0.03, rng=rng, format="csr")
    y, groups = x @ rng.normal(size=300), np.arange(6000) // 10
    ranker = Ranker().fit(x[:5000], y[:5000], groups[:5000])
    np.testing.assert_allclose(ranker.predict(x), x @ ranker.coef_, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(ranker.predict(x.toarray()), x @ ranker.coef_, atol=1e-9)
    assert (
        ranker.score(x[5000:], y[5000:], groups[5000:])
        > 0.8 * y[5000:].reshape(-1, 10).max(axis=1).mean()
    )


def test_columns_of_a_data_frame_are_matched_by_name():
    x, y, groups = problem()
    frame = pd.DataFrame(x, columns=["tm", "lm", "len", "noise"])
    ranker = pickle.loads(pickle.dumps(Ranker().fit(frame, y, groups)))
    assert ranker.model_.weights["lm"] == ranker.coef_[1]
    np.testing.assert_allclose(ranker.predict(frame.iloc[:, ::-1]), x @ ranker.coef_)
    with pytest.raises(InputError, match='no column "lm"'):
        ranker.predict(frame.rename(columns={"lm": "LM"}))


@pytest.mark.parametrize("how", ["routing", "name", "position"])
def test_a_grid_search_with_grouped_folds_prefers_the_sound_setting(how):
    x, y, groups = problem()
    x[:, 3] = x[:, 0] + 0.3 * x[:, 3] + x[:, 1]  # heavy shrinkage cannot untangle this
    column = {"routing": None, "name": "query", "position": -1}[how]
    x = {"routing": x, "name": pd.DataFrame(x).assign(query=groups), "position": np.c_[x, groups]}[
        how
    ]
    search = GridSearchCV(
        Ranker(pure=True, group_column=column),
        {"l2": [1e3, 1e-3]},
        cv=GroupKFold(3),
        error_score="raise",
    )
    with sklearn.config_context(enable_metadata_routing=how == "routing"):
        search.fit(x, y, groups=groups)
    assert search.best_params_ == {"l2": 1e-3}
    assert search.predict(x).shape == y.shape


def test_it_ends_a_pipeline():
    x, y, groups = problem()
    pipeline = make_pipeline(StandardScaler(), Ranker()).fit(x, y, ranker__groups=groups)
    assert np.corrcoef(pipeline.predict(x), y)[0, 1] > 0.98


def test_training_does_not_import_scikit_learn():
    code = (
        "import sys, listnet_fast as lf; lf.Ranker().fit([[0], [1]], [0, 1], [0, 0]);"
        "assert not {'sklearn', 'scipy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda x, y, g: (x[:, 0], y, g), "X must have 2 dimensions"),
        (lambda x, y, g: (x.astype(complex), y, g), "real numbers"),
        (lambda x, y, g: (x.astype(str), y, g), "real numbers"),
        (lambda x, y, g: ([[1, 2], [3]], y, g), "numbers only"),
        (lambda x, y, g: (x[:0], y[:0], g[:0]), "0 rows"),
        (lambda x, y, g: (np.where(x > 2, np.nan, x), y, g), "X holds NaN"),
        (lambda x, y, g: (x, y[1:], g), "y must hold one finite number"),
        (lambda x, y, g: (x, y * np.inf, g), "y must hold one finite number"),
        (lambda x, y, g: (x, y, [8] * 120), "one label for each"),
        (lambda x, y, g: (x, y, g * np.nan), "groups holds NaN"),
        (lambda x, y, g: (x, y, None), "groups is missing"),
        (lambda x, y, g: (x, y * 0, g), "nothing to learn"),
    ],
)
def test_bad_arrays_get_an_error_that_names_the_cause(damage, message):
    with pytest.raises(InputError, match=message):
        Ranker().fit(*damage(*problem()))


def test_a_grid_search_over_a_pipeline_and_numpy_values_gives_scores():
    x, y, groups = problem()
    grid = {"ranker__l2": np.logspace(-2, 0, 3)}
    search = GridSearchCV(make_pipeline(StandardScaler(), Ranker()), grid, cv=GroupKFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(x, y, groups=groups)
    assert (search.cv_results_["mean_test_score"] > 2).all()


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.Table.from_pandas])
def test_a_table_with_its_groups_and_spaces_in_its_names(convert):
    x, y, groups = problem()
    names = ["lm score", "tm", "len", "a|b"]
    table = convert(pd.DataFrame(x, columns=names).assign(query=[f"q{g:03}" for g in groups]))
    ranker = Ranker(group_column="query").fit(table, y)
    assert ranker.n_features_in_ == 5 and list(ranker.feature_names_in_) == [*names, "query"]
    np.testing.assert_array_equal(ranker.coef_, Ranker().fit(x, y, groups).coef_)
    lists = Candidates(
        [list("abcdefgh")], features={name: [x[:8, k]] for k, name in enumerate(names)}
    )
    np.testing.assert_allclose(predict(ranker.model_, lists)[0], ranker.predict(table)[:8])


def test_an_unfitted_ranker_says_so_in_both_ways():
    for kind in (NotFittedError, InputError):
        with pytest.raises(kind, match="not fitted"):
            Ranker().predict([[1.0]])


class OneList(Ranker):
    """scikit-learn's checks pass no groups."""

    def fit(self, X, y, groups=None):
        return super().fit(X, y, np.zeros(len(X) if isinstance(X, list) else np.shape(X)[:1]))

    def score(self, X, y, groups=None, sample_weight=None):
        return super().score(X, y, np.zeros(len(np.asarray(y))), sample_weight)


# docs/python.md gives the same reasons.
CANNOT_APPLY = {
    "check_estimators_nan_inf": "an infinite value is legal: its row is left out",
    "check_dtype_object": "all bad input raises InputError, a ValueError, and never a TypeError",
}


@parametrize_with_checks(
    [OneList()], expected_failed_checks=lambda _: CANNOT_APPLY, xfail_strict=True
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
