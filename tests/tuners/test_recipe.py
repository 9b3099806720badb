"""The default recipe, and the expected metric that it ends with."""

from dataclasses import replace

import numpy as np
import planted
import pytest

import listnet_fast as lf
from listnet_fast import Ranker
from listnet_fast._kernels import expected
from listnet_fast.formats.input import Input
from listnet_fast.lists.container import summed
from listnet_fast.objectives.expected import ExpectedMetric
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.reference import passes as reference
from listnet_fast.tuners.run import tune


def choices(lists, options=tuner_options()):
    return tune(lists, options).best_stats(lists)


def rewritten(lists, stem, **changes):
    return lf.read(replace(lists, **changes).write(stem).files)


def regression(seed, lists, size=10, width=4, noise=0.5):
    """Features, a target that is the sum of the first two and noise, and the list labels."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(lists * size, width))
    return x, x[:, 0] + x[:, 1] + noise * rng.normal(size=len(x)), np.arange(len(x)) // size


@pytest.mark.parametrize("sentence", [False, True])
def test_the_kernels_equal_their_numpy_twins(dev, sentence):
    shard = lf.read(dev.files, add=["words"]).merged()
    rng = np.random.default_rng(0)
    weights = rng.normal(size=len(shard.dense) + shard.sparse.width)
    slopes = rng.normal(size=1 if sentence else len(shard.stats))
    for name, args in (("expected_stats", ()), ("expected_gradient", (slopes,))):
        found, wanted = (
            getattr(module, name)(shard, weights, *args, sentence)
            for module in (expected, reference)
        )
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "chrf++", "ter", "wer"])
def test_the_gradient_agrees_with_finite_differences(dev, metric):
    lists = lf.read(dev.files, metric=metric, add="words")
    objective, rng = ExpectedMetric(lists), np.random.default_rng(1)
    weights = 0.3 * rng.normal(size=lists.size)
    gradient = objective(weights)[1]
    for direction in (gradient, *rng.normal(size=(3, lists.size))):
        step = 0.01 * direction / np.linalg.norm(direction)
        slope = (objective(weights + step)[0] - objective(weights - step)[0]) / 2
        assert slope == pytest.approx(gradient @ step, rel=0.01, abs=2e-6)


def test_sharp_scores_expect_the_corpus_bleu_of_their_choices(dev):
    lists = lf.read(dev.files, decoder_only=True)
    loss = ExpectedMetric(lists)(lists.from_raw(1e4 * planted.WEIGHTS))[0]
    assert -loss * lists.gain_spread == pytest.approx(dev.bleu(dev.chosen()), rel=0.01)


@pytest.mark.parametrize(("factor", "shift"), [(1000, 0), (1, 1e6), (-1, 0), (1e-6, 0)])
def test_scaling_a_feature_changes_no_choice(dev, tmp_path, factor, shift):
    features = [x * [factor, 1, factor, 1] + [shift, 0, 0, shift] for x in dev.features]
    changed = rewritten(dev, tmp_path / "changed", features=features)
    assert np.array_equal(choices(changed), choices(lf.read(dev.files)))


def test_a_total_that_is_a_cost_changes_no_choice(dev, tmp_path):
    costs = rewritten(dev, tmp_path / "costs", totals=[-total for total in dev.totals])
    assert np.array_equal(choices(costs), choices(lf.read(dev.files)))


def test_scaling_a_sparse_feature_changes_no_weight_but_its_own(tmp_path):
    from scipy import sparse

    x, y, groups = regression(0, 100, width=80)
    x[np.random.default_rng(1).random(x.shape) < 0.9] = 0
    factors = np.where(np.arange(80) % 3, 1, -1000)
    plain, scaled = (
        Ranker(l2=0.05).fit(sparse.csr_array(x * f), y, groups).coef_ * f for f in (1, factors)
    )
    np.testing.assert_allclose(scaled, plain, atol=0.01)


def test_collinear_features_share_their_weight():
    x, y, groups = regression(0, 200)
    copies = np.column_stack([x, np.round(3 * x[:, 0], 3)])
    weights = Ranker().fit(copies, y, groups).coef_
    assert weights[0] == pytest.approx(3 * weights[4], rel=0.05)
    assert weights[0] + 3 * weights[4] == pytest.approx(weights[1], rel=0.15)


@pytest.mark.parametrize("share", [0.001, 0.03])
def test_far_values_do_not_hide_a_feature(share):
    x, y, groups = regression(0, 400)
    x[np.random.default_rng(1).random(len(x)) < share, 0] = -1e4
    weights = Ranker().fit(x, y, groups).coef_
    assert weights[0] == pytest.approx(weights[1], rel=0.25)


def test_targets_with_a_large_offset_give_the_same_weights():
    x, y, groups = regression(0, 100)
    plain, shifted = (Ranker().fit(x, y + offset, groups).coef_ for offset in (0, 1e4))
    np.testing.assert_allclose(shifted, plain, atol=0.02)


def test_pass_or_fail_targets():
    x, y, groups = regression(0, 300)
    weights = Ranker().fit(x, y > 2, groups).coef_
    assert weights[0] == pytest.approx(weights[1], rel=0.25)
    assert np.abs(weights[2:]).max() < 0.2 * weights[0]


def test_many_dense_features():
    (x, y, groups), (new, truth, _) = (regression(seed, 300, width=100) for seed in (0, 1))
    ideal = truth[np.argmax((new[:, 0] + new[:, 1]).reshape(-1, 10), axis=1) + 10 * np.arange(300)]
    assert Ranker().fit(x, y, groups).score(new, truth, groups) > 0.93 * ideal.mean()


def test_noise_features_leave_a_good_total_in_charge(tmp_path):
    sets = []
    for seed, count in ((1, 40), (2, 300)):
        lists, rng = planted.make(seed, count, noise=2), np.random.default_rng(seed)
        scores = [x @ planted.WEIGHTS for x in lists.features]
        sets.append(
            rewritten(
                lists,
                tmp_path / str(seed),
                texts=[
                    np.take(t, np.argsort(-s)) for t, s in zip(lists.texts, scores, strict=True)
                ],
                totals=[-np.sort(-s) for s in scores],
                features=[rng.normal(size=x.shape) for x in lists.features],
            )
        )
    known, unseen = sets
    first, chosen = unseen.first_stats(), tune(known, tuner_options()).best_stats(unseen)
    assert unseen.metric.corpus(summed(chosen)) > unseen.metric.corpus(summed(first)) - 1


def test_the_corpus_metric_decides_where_sentences_disagree(tmp_path):
    """The feature helps many short sentences a little, and hurts the long ones by more words."""
    lines, refs = [], []
    for i in range(60):
        size, errors = (40, (0, 8)) if i % 3 == 0 else (4, (1, 0))
        words = [f"w{i}n{k}" for k in range(size)]
        refs.append(" ".join(words))
        for value, wrong in reversed(list(enumerate(errors))):
            lines.append(f"{i} ||| {' '.join(['x'] * wrong + words[wrong:])} ||| f= {2 * value}")
    files = Input(*(planted.write_lines(tmp_path / n, x) for n, x in (("n", lines), ("r", refs))))
    lists = lf.read(files, metric="wer")
    assert (
        tune(lists, tuner_options(temperature=25)).weights[0]
        > 0
        > tune(lists, tuner_options()).weights[0]
    )


def test_texts_too_short_for_corpus_bleu_still_teach(tmp_path):
    lines = [
        f"{i} ||| a{i} {'b' if j == i % 2 else 'c'} ||| f= {int(j == i % 2)}"
        for i in range(20)
        for j in range(2)
    ]
    refs = planted.write_lines(tmp_path / "ref", [f"a{i} b" for i in range(20)])
    lists = lf.read(Input(planted.write_lines(tmp_path / "nbest", lines), refs))
    assert tune(lists, tuner_options("xbleu")).weights[0] > 0


def test_cross_validation_regularises_noise_more_than_signal():
    from scipy import sparse

    rng = np.random.default_rng(0)
    x = (rng.random((3000, 200)) < 0.03).astype(float)
    noise, groups = rng.normal(size=3000), np.arange(3000) // 10
    table = sparse.csr_array(np.column_stack([noise + rng.normal(size=3000), x]))
    idle, useful = (
        np.abs(Ranker().fit(table, y, groups).coef_)
        for y in (noise, noise + x @ rng.normal(size=200))
    )
    assert idle[1:].mean() / idle[0] < 0.25 * useful[1:].mean() / useful[0]


def test_the_summary_names_the_steps_and_pure_skips_them(run, dev):
    files = ("--nbest", dev.files.nbest, "--ref", dev.files.refs, "--out", "model.json")
    summary = run("train", *files).err
    assert all(step in summary for step in ("ListNet", "decoder's total", "expected corpus BLEU"))
    assert "expected corpus" not in run("train", *files, "--pure").err


@pytest.mark.parametrize("options", [{}, {"method": "xbleu"}, {"pure": True}, {"method": "pro"}])
def test_l2_is_cross_validated_unless_it_is_given(dev, options):
    lists = lf.read(dev.files, add=["words"])
    chosen, given = (tune(lists, tuner_options(l2=l2, **options)).steps for l2 in (None, 0.1))
    assert "by cross-validation" in " ".join(chosen)
    assert "by cross-validation" not in " ".join(given)


def test_without_a_total_the_order_of_the_lists_shows_the_decoders_weights():
    x, y, groups = regression(0, 200)
    order = np.lexsort((-x @ [1, 0, -2, 0], groups))
    sorted_, shuffled = (
        Ranker("xbleu", l2=1e6).fit(x[rows], y[rows], groups) for rows in (order, slice(None))
    )
    np.testing.assert_allclose(sorted_.coef_ / sorted_.coef_[0], [1, 0, -2, 0], atol=0.15)
    assert shuffled.model_.training["steps"][0] == "from zero"


def test_three_lists_outvote_a_decoder_that_is_always_wrong(run):
    lines = [f"{i} ||| a b c d {'xe'[j]} ||| f= {j} ||| {-j}" for i in range(3) for j in range(2)]
    planted.write_lines("nbest", lines)
    planted.write_lines("ref", ["a b c d e"] * 3)
    run("train", "--nbest", "nbest", "--ref", "ref", "--out", "m")
    assert run("rescore", "--model", "m", "--nbest", "nbest").lines == ["a b c d e"] * 3
