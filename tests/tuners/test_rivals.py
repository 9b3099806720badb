"""The algorithms of MERT, MIRA and PRO against independent statements of them."""

from itertools import combinations, pairwise

import numpy as np
import planted
import pytest
from samples import EXAMPLE, EXAMPLE_REFS

import listnet_fast as lf
from listnet_fast._kernels.alike import distinct_rows
from listnet_fast._kernels.block import instruction_sets
from listnet_fast._kernels.envelope import Directions, LineSearch, row_scores
from listnet_fast.errors import InputError
from listnet_fast.formats.input import Input
from listnet_fast.objectives.pairwise import Pairwise
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.tuners import kbmira, mert
from listnet_fast.tuners.options import MertOptions, MiraOptions
from listnet_fast.tuners.run import tune


def own_features(files, metric="bleu"):
    return lf.read(files, metric=metric, tokenize="none", decoder_only=True)


def spans(shard):
    return [slice(a, b) for a, b in zip(shard.start, shard.stop, strict=True)]


@pytest.mark.parametrize("metric", ["bleu", "ter"])
@pytest.mark.parametrize(
    ("seed", "count", "size", "digits"),
    [*((seed, 8, 8, seed % 2) for seed in range(10)), (1, 1, 1, 0), (2, 2, 60, 1), (3, 40, 6, 1)],
)
def test_the_line_search_equals_brute_force(tmp_path, metric, seed, count, size, digits):
    made = planted.make(seed, count, max(size, 2))
    # Coarse values make parallel lines, equal lines, and crossings that coincide.
    made.features = [np.round(x * 4**digits) / 4**digits for x in made.features]
    lists = own_features(made.write(tmp_path / "dev").files, metric)
    shard, sign = lists.merged().scaled(np.ones(4), 1), lists.metric.sign
    rng = np.random.default_rng(seed)
    weights, vector = rng.integers(-2, 3, (2, 4)) * [[float(seed > 0)], [1]]
    score, slope = weights @ shard.dense, vector @ shard.dense

    def value(step):
        rows = [span.start + np.argmax((score + step * slope)[span]) for span in spans(shard)]
        return sign * lists.metric.corpus(shard.stats[:, rows].sum(axis=1, dtype=float))

    crossings = {
        (score[a] - score[b]) / (slope[b] - slope[a])
        for span in spans(shard)
        for a, b in combinations(range(span.start, span.stop), 2)
        if slope[a] != slope[b]
    }
    steps = [(a + b) / 2 for a, b in pairwise([-1e4, *sorted(crossings), 1e4])]
    search = LineSearch(shard, shard.stats.T.copy(), lists.metric.corpus_formula, sign)
    assert search.stand(weights) == value(0)
    [(best, step)] = search.along(Directions(shard, [row_scores(shard, vector)]), [1])
    assert best == pytest.approx(max(map(value, steps)), abs=1e-9)
    assert value(step) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize(("count", "size"), [(1, 4200), (900, 8)])
def test_no_sampled_step_beats_the_line_search_on_long_input(tmp_path, count, size):
    lists = own_features(planted.make(4, count, size, noise=3).write(tmp_path / "dev").files)
    shard = lists.merged()
    weights, vector = np.array([[1, 0.5, 1, 0], [0.2, -1, 0, 0.3]])
    search = LineSearch(shard, shard.stats.T.copy(), lists.metric.corpus_formula, 1)
    search.stand(weights)
    [(best, step)] = search.along(Directions(shard, [row_scores(shard, vector)]), [1])
    assert lists.value(weights + step * vector) == best
    assert all(lists.value(weights + t * vector) <= best for t in np.linspace(-9, 9, 200))


@pytest.mark.parametrize("tied", [False, True])
def test_directions_searched_together_are_each_searched_exactly(tmp_path, tied):
    made, rng = planted.make(5, 6, 8, noise=3), np.random.default_rng(0)
    made.features = [np.round(x) if tied else x for x in made.features]
    lists = own_features(made.write(tmp_path / "dev").files)
    shard = lists.merged().scaled(np.ones(4), lists.unit)
    vectors = rng.integers(-3, 4, (16, 4)).astype(float)
    search = LineSearch(shard, shard.stats.T.copy(), lists.metric.corpus_formula, 1)
    for weights in (np.zeros(4), np.array([1.0, 0, -1, 2])):
        search.stand(weights)
        found = search.along(Directions(shard, [row_scores(shard, x) for x in vectors]), [1] * 16)
        for vector, (best, step) in zip(vectors, found, strict=True):
            values = []
            for t in (step, *np.tan(np.linspace(-1.5, 1.5, 12))):
                rows = [np.argmax(x @ weights + t * (x @ vector)) for x in made.features]
                values.append(made.bleu([x[j] for x, j in zip(made.texts, rows, strict=True)]))
            assert values[0] == pytest.approx(best) and max(values) <= best + 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_a_floor_changes_nothing_about_the_lines_that_beat_it(tmp_path, seed):
    made, rng = planted.make(seed, 300, 12, noise=3), np.random.default_rng(seed)
    lists = own_features(made.write(tmp_path / "dev").files)
    shard = lists.merged().scaled(np.ones(4), lists.unit)
    search = LineSearch(shard, shard.stats.T.copy(), lists.metric.corpus_formula, 1)
    weights, records = rng.normal(size=4), 0
    for size in (1, 1e-9, 1e9, 1):  # a wrong size puts every step into the last or the first bucket
        vectors, floor = rng.normal(size=(16, 4)), search.stand(weights)
        directions = Directions(shard, [row_scores(shard, x) for x in vectors])
        in_full = search.along(directions, [size] * 16)
        expected = []
        for value, step in in_full:
            expected.append((value, step) if value > floor else (floor, 0))
            floor, records = max(floor, value), records + (value > floor)
        assert search.along(directions, [size] * 16, search.stand(weights)) == expected
        best = np.argmax([value for value, _ in in_full])
        weights = weights + (size == 1) * in_full[best][1] * vectors[best]
    assert records > 2


def test_mert_offers_every_move_that_gains_and_the_best_first(dev):
    lists = own_features(dev.files)
    climber = mert._Climber(lists, np.ones(4, bool), MertOptions())
    search = LineSearch(climber.shard, climber.table, lists.metric.corpus_formula, 1)
    weights, drawn = np.array([-1.0, 1, 1, 1]), list(np.random.default_rng(0).normal(size=(20, 4)))
    value = search.stand(weights)
    moves = climber._moves(search, weights, value, drawn)
    reached = [lists.value(lists.from_raw(weights + move)) for move in moves]
    assert len(reached) > 16 and reached == sorted(reached, reverse=True) and reached[-1] > value


@pytest.mark.parametrize("method", ["mert", "kbmira"])
def test_every_instruction_set_gives_the_same_weights(dev, monkeypatch, method):
    found = set()
    for name in instruction_sets():
        monkeypatch.setenv("LISTNET_FAST_SIMD", name)
        found.add(tune(own_features(dev.files), tuner_options(method)).weights.tobytes())
    assert len(found) == 1


def test_mert_never_ends_below_its_start_and_random_directions_work(dev):
    lists = own_features(dev.files)
    init = {"good": 1.0, "bad": -2.0}
    for directions in (0, 3):
        fit = tune(lists, tuner_options("mert", init=init, restarts=0, directions=directions))
        assert np.abs(fit.weights).sum() == pytest.approx(1)
        assert lists.value(lists.from_raw(fit.weights)) >= lists.value(
            lists.from_raw(planted.WEIGHTS)
        )


def test_kbmira_gives_the_figures_of_moses_kbmira(tmp_path):
    nbest = planted.write_lines(tmp_path / "nbest", EXAMPLE)
    lists = own_features(Input(nbest, planted.write_lines(tmp_path / "ref", EXAMPLE_REFS)))
    options = MiraOptions(init={"LM0": 0.5, "TM0": [0.1, 0.1]}, epochs=3, shuffle=False)
    epochs = list(kbmira.epochs(lists, options))
    assert [epoch.updates for epoch in epochs] == [2, 2, 2]
    assert [epoch.loss for epoch in epochs] == pytest.approx([6.19975, 4.7541, 3.03697], 1e-5)
    assert [epoch.value for epoch in epochs] == pytest.approx([20.1421, 30.1194, 100], 1e-5)
    names = [name for group in lists.groups for name in group.columns]
    assert dict(zip(names, epochs[-1].weights, strict=True)) == pytest.approx(
        {"LM0": 0.348333, "TM0_0": 0.281667, "TM0_1": 0.291667}
        | {"WT_cat": 0, "WT_the": 0.04, "WT_night": 0.015},
        abs=1e-6,
    )


@pytest.fixture
def mixed(tmp_path):
    """Lists with dense and sparse features, and all of them as one matrix on their own scale."""
    made, rng = planted.make(3, 30), np.random.default_rng(0)
    lines = [
        line.replace(
            " good=", "".join(f" s_{k}= {k % 3 + 1}" for k in rng.choice(90, 5, False)) + " good="
        )
        for line in made.lines()
    ]
    nbest = planted.write_lines(tmp_path / "nbest", lines)
    lists = own_features(Input(nbest, planted.write_lines(tmp_path / "ref", made.refs)))
    shard = lists.merged()
    assert shard.sparse is not None
    x = np.zeros((len(shard.gain), lists.size))
    x[:, : lists.width] = shard.dense.T
    x[shard.sparse.entry_rows(), lists.width + shard.sparse.indices] = shard.sparse.values
    return lists, shard, x


@pytest.mark.parametrize(
    ("model_background", "decay", "epochs"), [(False, 0.9, 4), (True, 0.9, 4), (True, 0.999, 45)]
)
def test_sparse_kbmira_equals_the_textbook_loop(mixed, model_background, decay, epochs):
    lists, shard, x = mixed
    w, background = np.zeros(lists.size), np.ones(10)
    history = []
    for span in spans(shard) * epochs:
        totals = background[:, None] + shard.stats[:, span]
        gain, score = lists.metric.corpora(totals) / 100 * totals[1], x[span] @ w
        hope, fear = np.argmax(score + gain), np.argmax(score - gain)
        if gain[hope] > gain[fear]:
            d = x[span][hope] - x[span][fear]
            if (loss := gain[hope] - gain[fear] - w @ d) > 0:
                w = w + min(0.1, loss / (d @ d)) * d
                history.append(w)
            followed = np.argmax(score) if model_background else hope
            background = decay * background + shard.stats[:, span][:, followed]
    options = MiraOptions(
        epochs=epochs, max_step=0.1, decay=decay, shuffle=False, model_background=model_background
    )
    found = list(kbmira.epochs(lists, options))
    assert len(found) == epochs
    assert found[-1].weights == pytest.approx(np.mean(history, axis=0), abs=1e-5)
    for epoch in found:
        rows = [span.start + np.argmax(x[span] @ epoch.weights) for span in spans(shard)]
        assert epoch.value == lists.metric.corpus(shard.stats[:, rows].sum(axis=1, dtype=float))


def test_the_pro_loss_is_logistic_and_its_gradient_equals_finite_differences(mixed):
    lists, shard, x = mixed
    objective = Pairwise(lists, 5, seed=1)
    rows = (objective.pairs + shard.start[:, None, None]).reshape(-1, 2)
    rows = rows[rows[:, 0] != rows[:, 1]]

    def loss(weights):
        margins = (x[rows[:, 0]] - x[rows[:, 1]]) @ lists.to_raw(weights)
        return np.logaddexp(0, -margins).sum() / 50 / len(lists)

    weights = np.random.default_rng(1).normal(size=lists.size) / 3
    value, gradient = objective(weights)
    assert value == pytest.approx(loss(weights), abs=1e-6)
    slopes = [(loss(weights + h) - loss(weights - h)) / 2e-5 for h in 1e-5 * np.eye(lists.size)]
    assert gradient == pytest.approx(slopes, abs=1e-6)
    assert np.isfinite(objective(weights * 1e4)[1]).all()


def test_pro_keeps_the_widest_pairs_with_the_better_first(mixed):
    lists, shard, _ = mixed
    for span, pairs in zip(spans(shard), Pairwise(lists, 5, seed=1).pairs, strict=True):
        gain = shard.gain[span]
        gaps = gain[pairs[:, 0]] - gain[pairs[:, 1]]
        # In 5,000 draws from at most 12 rows each pair comes about 70 times.
        every = np.sort((gain[:, None] - gain).ravel())
        assert gaps[0] == every[-1] and gaps.min() >= every[-2]


def test_pro_names_the_cause_when_it_finds_no_pair(tmp_path):
    ref = " ".join(f"w{k}" for k in range(200))
    lines = [f"0 ||| {ref} ||| x= 1", f"0 ||| {ref} more ||| x= 2"]
    files = Input(
        planted.write_lines(tmp_path / "n", lines), planted.write_lines(tmp_path / "r", [ref])
    )
    with pytest.raises(InputError, match="no two hypotheses of a list differ by 5"):
        tune(own_features(files), tuner_options("pro"))


@pytest.mark.parametrize("width", [1, 2, 5])
def test_alike_rows_are_found_within_their_list(width):
    table = np.random.default_rng(width).integers(2, size=(200, width)).astype(np.float32)
    bounds = np.array([0, 1, 90, 200])
    expected = [
        a + table[a:b].tolist().index(row)
        for a, b in pairwise(bounds)
        for row in table[a:b].tolist()
    ]
    numbers, firsts, _ = distinct_rows(table, bounds)
    assert firsts[numbers].tolist() == expected
