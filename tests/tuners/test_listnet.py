"""Pure ListNet: the exact solver, the published schedule, and the NumPy backend."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der
from scipy.special import log_softmax, softmax

import listnet_fast as lf
from listnet_fast.formats.input import Input
from listnet_fast.loading.options import MetricOptions
from listnet_fast.objectives.listnet import ListNet, ScoreNormalised
from listnet_fast.pipelines.score import score
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.solvers.lbfgs import lbfgs
from listnet_fast.solvers.problem import Penalty
from listnet_fast.solvers.sgd import schedule
from listnet_fast.tuners import listnet
from listnet_fast.tuners.run import tune


def plain(files, **scoring):
    return lf.read(files, tokenize="none", **scoring, decoder_only=True)


def textbook_loss(dev, temperature):
    values = np.concatenate(list(score(dev.files, MetricOptions(tokenize="none"))))
    gains = np.split(values, np.cumsum(list(map(len, dev.texts)))[:-1])
    pairs = [(softmax(m / temperature), x) for m, x in zip(gains, dev.features, strict=True)]
    return lambda w: np.mean([-target @ log_softmax(x @ w) for target, x in pairs])


@pytest.mark.parametrize("most_for_newton", [64, 0], ids=["newton", "lbfgs"])
@pytest.mark.parametrize("temperature", [1, 30])
def test_the_exact_solver_reaches_scipys_optimum(dev, temperature, most_for_newton, monkeypatch):
    monkeypatch.setattr(listnet, "MOST_FOR_NEWTON", most_for_newton)
    loss = textbook_loss(dev, temperature)
    best = minimize(loss, np.zeros(4), method="BFGS")
    fit = tune(plain(dev.files), tuner_options(temperature=temperature))
    assert loss(fit.weights) <= best.fun + 1e-6
    np.testing.assert_allclose(fit.weights, best.x, atol=5e-3)


def test_the_exact_solver_ignores_the_scale_of_features(dev, tmp_path):
    expected = tune(plain(dev.files), tuner_options(pure=True)).weights
    factors = np.array([1e12, -1e-12, 1, 1e3])
    dev.features = [(x + np.array([0, 0, 1e6, 0])) * factors for x in dev.features]
    found = tune(plain(dev.write(tmp_path / "scaled").files), tuner_options(pure=True)).weights
    np.testing.assert_allclose(found * factors, expected, atol=1e-4)


def test_l2_is_on_weights_scaled_by_the_spread_within_lists(dev):
    spread = np.sqrt(np.mean([x.var(axis=0) for x in dev.features], axis=0))
    loss = textbook_loss(dev, 1)
    best = minimize(lambda w: loss(w) + 0.3 / 2 * np.sum((w * spread) ** 2), np.zeros(4))
    np.testing.assert_allclose(
        tune(plain(dev.files), tuner_options(pure=True, l2=0.3)).weights, best.x, atol=1e-3
    )


def test_the_hessian_is_the_derivative_of_the_gradient(dev):
    objective, weights = ListNet(plain(dev.files), 1), np.array([0.5, -0.2, 0.1, 0.3])
    moves = 1e-2 * np.eye(4)
    slopes = [(objective(weights + m)[1] - objective(weights - m)[1]) / 2e-2 for m in moves]
    np.testing.assert_allclose(objective.curved(weights)[2], slopes, atol=2e-4)


def test_lbfgs_finds_scipys_minimum_of_a_curved_valley():
    start = np.full(6, 0.3)
    found = lbfgs(lambda w: (rosen(w), rosen_der(w)), start, Penalty(0, np.ones(6, bool)))
    expected = minimize(rosen, start, jac=rosen_der, method="L-BFGS-B").x
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_schedule_visits_every_list_equally_and_ends_near_rate_zero():
    batches, rates = map(np.concatenate, zip(*schedule(7, 210, 10, 2.0, 1, most=3), strict=True))
    assert batches.shape == (210, 10)
    assert (np.sort(batches.reshape(-1, 7)) == np.arange(7)).all()
    np.testing.assert_allclose(rates, np.linspace(2, 0, 210, endpoint=False))


def excess_of_paper_preset(lists):
    objective = ListNet(lists, 1)
    paper, exact = (
        tune(lists, options).weights
        for options in (tuner_options(preset="paper"), tuner_options(pure=True, l2=0))
    )
    return objective(lists.from_raw(paper))[0] / objective(lists.from_raw(exact))[0] - 1


def test_the_paper_preset_comes_within_one_percent_of_the_optimum(dev):
    assert -1e-5 < excess_of_paper_preset(plain(dev.files)) < 0.01


@pytest.mark.parametrize(
    "stem",
    [
        "zh-en/run1.",
        "vi-ja/run1.",
        "jv-id/run1.",
        "translit/run1.",
        "django/run1.",
        "t5-en-de/",
        "portage/",
        "librispeech/dev_other.",
    ],
)
def test_the_paper_preset_does_so_on_real_lists(real_data, stem):
    refs = real_data / f"{stem.removesuffix('run1.')}ref.gz"
    files = Input(
        real_data / f"{stem}nbest.gz", refs, encoding="latin-1" if "portage" in stem else "utf-8"
    )
    assert excess_of_paper_preset(plain(files)) < 0.01


@pytest.mark.parametrize("score_range", [0.1, 1, 10, 100])
def test_sgd_with_score_normalisation_comes_close_to_lbfgs(dev, score_range):
    lists = plain(dev.files)
    objective = ScoreNormalised(lists, 1, score_range)
    options = tuner_options(normalize="scores", range=score_range)
    exact, sgd = (tune(lists, o).weights for o in (options, replace(options, batches=5000)))
    assert objective(lists.from_raw(sgd))[0] < 1.02 * objective(lists.from_raw(exact))[0]
    assert sgd[1] / sgd[0] == pytest.approx(-2, abs=0.3)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--pure"],
        ["--preset", "paper", "--batches", 300],
        ["--normalize", "scores", "--batches", 300],
        ["--metric", "bleu-moses", "--lowercase", "--pure"],
    ],
    ids=str,
)
def test_the_numpy_backend_gives_the_same_weights(run, dev, options):
    weights = []
    for backend in ("compiled", "numpy"):
        done = run(
            "train",
            "--nbest",
            "dev.nbest",
            "--ref",
            "dev.ref",
            "--out",
            "-",
            "--backend",
            backend,
            *options,
        )
        weights.append(json.loads(done.out)["weights"])
    assert weights[0].keys() == weights[1].keys()
    compiled, reference = (np.hstack(list(w.values())) for w in weights)
    np.testing.assert_allclose(compiled, reference, atol=5e-3 * np.abs(compiled).max())


@pytest.mark.parametrize("options", [{"pure": True}, {"batches": 500}, {}], ids=str)
def test_frozen_weights_keep_their_starting_values(dev, options):
    tuning = tuner_options(
        init={"bad": -3.0, "noise": [0.0, 0.25]}, freeze=["bad", "noise_1"], **options
    )
    good, bad, _, noise = tune(plain(dev.files), tuning).weights
    assert (bad, noise) == (-3, 0.25)
    assert good == pytest.approx(1.5, abs=0.4)
