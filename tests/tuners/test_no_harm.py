"""The default starts from the strongest simple rule, and leaves it only on evidence."""

import json

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast._kernels import passes
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.reference import passes as reference
from listnet_fast.tuners.evidence import lead
from listnet_fast.tuners.rules import strongest_rule
from listnet_fast.tuners.run import tune

TRAIN = "train", "--out", "m.json", "--nbest"


def lines_of(targets, features=None, ids=None):
    """JSON lines from the (lists, size) targets and the (lists, size, width) features."""
    lines = []
    for i in range(len(targets)) if ids is None else ids:
        for j, target in enumerate(targets[i].tolist()):
            row = {"id": f"q{i}", "text": f"w{i} x{j}", "target": target}
            if features is not None:
                row["features"] = {f"f{k}": x for k, x in enumerate(features[i, j].tolist())}
            lines.append(json.dumps(row))
    return lines


def read(path, *args, **options):
    return lf.read(write_lines(path / "lists.jsonl", lines_of(*args)), **options)


def falling(rng, lists, size=8):
    """Targets that tend to fall along each list."""
    return rng.normal(size=(lists, size)) - 0.4 * np.arange(size)


@pytest.mark.parametrize("lists", [5, 10, 30, 200])
def test_noise_does_not_displace_a_good_order(tmp_path, lists):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        noisy = read(tmp_path, falling(rng, lists), rng.normal(size=(lists, 8, 4)))
        assert not tune(noisy, tuner_options()).weights.any()


def test_the_model_is_the_one_good_feature_and_the_summary_says_so(run):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 8, 5))
    summary = run(*TRAIN, write_lines("n", lines_of(-x[:, :, 2], x))).err
    assert "nothing clearly beats the lowest f2 on held-out lists, so the model is that" in summary
    model = lf.Model.load("m.json")
    assert {name: weight for name, weight in model.weights.items() if weight} == {"f2": -1}
    assert model.training["rule"] == {"name": "the lowest f2", "column": "f2", "sign": -1}


def test_a_real_combination_goes_all_the_way(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(100, 8, 3))
    fit = tune(read(tmp_path, x[:, :, 0] - x[:, :, 1], x), tuner_options())
    assert fit.steps[-1].startswith("all of the way")
    np.testing.assert_allclose(fit.weights[:3] / fit.weights[0], [1, -1, 0], atol=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_the_model_is_never_below_the_rule_on_its_training_set(tmp_path, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_t(2, size=(int(rng.integers(3, 150)), 8, 3))
    lists = read(tmp_path, rng.random() * falling(rng, len(x)) + np.tanh(x) @ rng.normal(size=3), x)
    fit = tune(lists, tuner_options())
    trained, rule = (lists.value(lists.from_raw(w)) for w in (fit.weights, fit.rule.weights))
    assert trained >= rule >= lists.value(np.zeros(lists.size))


def test_the_order_of_the_lists_in_the_file_changes_no_weight(tmp_path):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(90, 8, 3))
    passed = (x[:, :, 0] + x[:, :, 1] + rng.normal(size=(90, 8)) > 0).astype(float)
    one, other = (
        tune(read(tmp_path, passed, x, ids), tuner_options()).weights
        for ids in (range(90), rng.permutation(90))
    )
    assert np.count_nonzero(one) == 3
    np.testing.assert_allclose(one, other, rtol=1e-5)


def test_far_values_in_a_feature_do_not_hide_it(tmp_path):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(300, 8, 3))
    targets = x[:, :, 0] + x[:, :, 1] + 0.3 * rng.normal(size=(300, 8))
    clean = read(tmp_path, targets, x)
    x[::10, 5, 0] = -1e9
    weights = tune(read(tmp_path, targets, x), tuner_options()).weights
    best = clean.value(clean.from_raw(tune(clean, tuner_options()).weights))
    assert clean.value(clean.from_raw(weights)) > 0.98 * best


def test_lists_without_scores_get_their_order_as_a_feature(run):
    targets = falling(np.random.default_rng(4), 150)[:, ::-1]
    assert "try --add auto" in run(*TRAIN, write_lines("n", lines_of(targets))).err
    chosen = run("rescore", "--model", "m.json", "--nbest", "n").lines
    assert {json.loads(line)["text"].split()[1] for line in chosen} == {"x7"}


@pytest.mark.parametrize(
    ("values", "few"),
    [
        ("a= {a} ||| {a}", True),
        ("a= {a} mark= {mark} ||| {a}", True),
        ("a= {a} same= {a}", True),
        ("a= {a} b= {b}", False),
        ("a= {a} ||| {b}", False),
    ],
)
def test_auto_is_advised_exactly_where_it_tries_more_features(run, values, few):
    rng = np.random.default_rng(0)
    lines = [
        f"{j // 5} ||| w{j // 5} x{j % 5} ||| {values.format(a=a, b=b, mark=j % 2)}"
        for j, (a, b) in enumerate(rng.normal(size=(150, 2)))
    ]
    files = lf.Input(write_lines("n", lines), targets=write_lines("t", rng.random(150).tolist()))
    said = run("train", "--nbest", "n", "--targets", "t", "--out", "m.json").err
    assert ("try --add auto" in said) == few
    assert lf.read(files, add="auto").preprocessing.has("chars") == few


@pytest.mark.parametrize("direction", [1, -1])
def test_nothing_is_learnt_from_an_order_that_is_the_labels(run, direction):
    rng = np.random.default_rng(5)
    targets = np.sort(rng.normal(size=(100, 8)))[:, ::direction]
    x = targets[:, :, None] + rng.normal(size=(100, 8, 3))
    summary = run(*TRAIN, write_lines("n", lines_of(targets, x)), "--add", "order").err
    weights = lf.Model.load("m.json").weights
    assert "sorted by target" in summary and weights["@order"] == [0, 0]
    assert min(weights["f0"], weights["f1"], weights["f2"]) > 0


def test_a_published_method_says_when_it_loses(run):
    rng = np.random.default_rng(6)
    write_lines("n", lines_of(falling(rng, 60), rng.normal(size=(60, 8, 2))))
    assert "worse than the first hypothesis" in run(*TRAIN, "n", "--pure").err
    assert "worse than" not in run(*TRAIN, "n").err


def test_starting_weights_stay_unless_something_beats_them(tmp_path):
    x = np.random.default_rng(7).normal(size=(40, 8, 2))
    lists, init = read(tmp_path, x @ [1, 2], x), {"f0": 0.5, "f1": 1.0}
    assert tune(lists, tuner_options(init=init)).weights[:2].tolist() == [0.5, 1]
    assert strongest_rule(lists, tuner_options(init={"f0": -1})).name == "the highest f1"


def test_a_lead_in_targets_is_the_paired_t_statistic(tmp_path):
    from scipy.stats import ttest_rel

    rng = np.random.default_rng(8)
    x = rng.normal(size=(25, 8, 1))
    lists = read(tmp_path, x[:, :, 0] + rng.normal(size=(25, 8)), x)
    chosen, first = lists.best_stats(np.ones(lists.size)), lists.first_stats()
    expected = ttest_rel(chosen[0], first[0]).statistic
    assert lead(lists, chosen, first) == pytest.approx(expected, rel=1e-4)


def test_the_kernel_for_single_features_equals_its_twin(dev):
    lists, rng = lf.read(dev.files), np.random.default_rng(9)
    args = lists.merged(), rng.normal(size=lists.size), rng.normal(size=lists.metric.width)
    np.testing.assert_allclose(
        passes.single_feature_changes(*args), reference.single_feature_changes(*args), atol=1e-4
    )


def test_marks_on_another_scale_are_still_no_scores(tmp_path):
    targets, marks = falling(np.random.default_rng(10), 100), np.tile(np.eye(8), (100, 1, 1))
    plain, scaled = (read(tmp_path, targets, x) for x in (marks, 7 - 1000 * marks))
    assert plain.groups == scaled.groups and plain.column("@order") is not None
