"""Word hit rates, and `--add auto`."""

import json
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import planted
import pytest

import listnet_fast as lf
from listnet_fast.formats.input import Input
from listnet_fast.lists.container import summed
from listnet_fast.lists.scales import with_feature_scales
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.tuners.base import Fit
from listnet_fast.tuners.hit_rates import HitRates
from listnet_fast.tuners.run import tune


def habits(stem, seed, count=60, bad_words=5, sparse=False):
    """Lists in which wrong words come from a small stock, and the one feature is noise."""
    rng = np.random.default_rng(seed)
    refs = [[f"w{k}" for k in rng.integers(40, size=10)] for _ in range(count)]
    texts = [
        [
            [f"bad{rng.integers(bad_words)}" if rng.random() < 0.25 else word for word in ref]
            for _ in range(6)
        ]
        for ref in refs
    ]
    lines = [
        f"{i} ||| {' '.join(text)} ||| f= {rng.normal():.4f}" + f" s_{rng.integers(9)}= 1" * sparse
        for i, hyps in enumerate(texts)
        for text in hyps
    ]
    nbest = planted.write_lines(f"{stem}.nbest", lines)
    return Input(nbest, planted.write_lines(f"{stem}.ref", map(" ".join, refs))), texts, refs


def terms_of(words, order):
    pairs = pairwise(["<s>", *words, "</s>"])
    return [f"@word_{w}" for w in words] if order == 1 else [f"@bigram_{a}~{b}" for a, b in pairs]


def residuals(texts, refs, order):
    """By term, the residual in each list in which some hypotheses have it and some do not."""
    events = []
    for i, (hyps, ref) in enumerate(zip(texts, refs, strict=True)):
        counts = Counter(term for hyp in hyps for term in set(terms_of(hyp, order)))
        hits = terms_of(ref, order)
        events += [(t, i, n / len(hyps), t in hits) for t, n in counts.items() if n < len(hyps)]
    line = np.polyfit([e[2] for e in events], [float(e[3]) for e in events], 1)
    found = defaultdict(dict)
    for term, i, share, hit in events:
        found[term][i] = hit - np.polyval(line, share)
    return found


def value(by_list, without=()):
    kept = [residual for i, residual in by_list.items() if i not in without]
    return sum(kept) / (len(kept) + 2)


def wrong_words(run, files):
    return "".join(run("rescore", "--model", "model.json", "--nbest", files.nbest).lines).count(
        "bad"
    )


def fewest_wrong_words(texts):
    return sum(min("".join(hyp).count("bad") for hyp in hyps) for hyps in texts)


@pytest.mark.parametrize("order", [1, 2])
def test_values_and_columns_equal_a_plain_count(tmp_path, order):
    files, texts, refs = habits(tmp_path / "dev", 1, 20)
    lists = lf.read(files, add="hit-rates", decoder_only=True)
    rates, wanted = HitRates(lists), residuals(texts, refs, order)
    weights = rates.spread_out(Fit(np.eye(5)[order], [])).weights[lists.width :]
    for name, weight in zip(lists.sparse_names, weights, strict=True):
        assert weight == pytest.approx(value(wanted[name]), abs=1e-6)
    columns = rates.lists.merged().dense[order, :120].reshape(20, 6)
    for i, hyps in enumerate(texts):
        sums = np.array([sum(value(wanted[t], [i]) for t in terms_of(h, order)) for h in hyps])
        np.testing.assert_allclose(columns[i] - columns[i, 0], sums - sums[0], atol=1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_a_term_is_known_if_another_sentence_has_it_in_its_reference(tmp_path, order):
    files, texts, refs = habits(tmp_path / "dev", 1, 6)
    lists = lf.read(files, extra=[files], add="hit-rates", decoder_only=True)
    rates, known = HitRates(lists), [set(terms_of(ref, order)) for ref in refs]
    weights = rates.spread_out(Fit(np.eye(5)[2 + order], [])).weights[lists.width :]
    weighted = {name: x for name, x in zip(lists.sparse_names, weights, strict=True) if x}
    assert weighted == dict.fromkeys(set().union(*known), 1)  # also those that no hypothesis has
    shard = rates.lists.merged()
    for i, hyps in enumerate(texts):
        others = set().union(*known[:i], *known[i + 1 :])
        sums = np.array([sum(term in others for term in terms_of(hyp, order)) for hyp in hyps])
        column = shard.dense[2 + order, shard.start[i] : shard.stop[i]]
        assert (column - column[0]).tolist() == (sums - sums[0]).tolist()


def test_a_sentence_that_comes_twice_does_not_vouch_for_itself(tmp_path):
    files, texts, refs = habits(tmp_path / "dev", 1, 20)
    column = (
        HitRates(lf.read(files, extra=[files], add="hit-rates", decoder_only=True))
        .lists.merged()
        .dense[1]
    )
    wanted = residuals(2 * texts, 2 * refs, 1)
    sums = np.array([sum(value(wanted[t], [0, 20]) for t in terms_of(h, 1)) for h in texts[0]])
    np.testing.assert_allclose(column[:6] - column[0], sums - sums[0], atol=1e-5)


@pytest.mark.parametrize(
    "options", [("auto",), ("hit-rates",), ("words,hit-rates,auto",), ("auto", "--method", "mert")]
)
def test_learns_which_words_are_wrong(run, tmp_path, options):
    (dev, *_), (test, texts, _) = habits("dev", 1), habits("test", 2)
    run("train", "--nbest", dev.nbest, "--ref", dev.refs, "--out", "model.json", "--add", *options)
    assert wrong_words(run, test) <= 1.1 * fewest_wrong_words(texts)
    assert "@reference" not in (tmp_path / "model.json").read_text()


def test_learns_them_from_targets_alone(run):
    (dev, known, _), (test, texts, _) = habits("dev", 1), habits("test", 2)
    planted.write_lines("targets", [-"".join(hyp).count("bad") for hyps in known for hyp in hyps])
    files = ("--nbest", dev.nbest, "--targets", "targets", "--out", "model.json")
    run("train", *files, "--add", "hit-rates")
    assert wrong_words(run, test) <= 1.2 * fewest_wrong_words(texts)


def test_held_out_lists_show_nothing_of_their_references(tmp_path):
    files, _, refs = habits(tmp_path / "dev", 1)
    other = planted.write_lines(tmp_path / "other", [*map(" ".join, refs[:40]), *["bad0 w1"] * 20])
    models = []
    for given in (files, Input(files.nbest, other)):
        lists = lf.read(given, add=["auto"])
        weights = tune(with_feature_scales(lists.select(lists.ids < 40)), tuner_options()).weights
        sparse = zip(lists.sparse_names, weights[lists.width :], strict=True)
        models.append({name: weight for name, weight in sparse if weight})
    assert models[0] == pytest.approx(models[1], rel=1e-3)
    assert models[0]


def test_the_files_own_sparse_features_stay(run, tmp_path):
    dev, *_ = habits("dev", 1, sparse=True)
    run("train", "--nbest", dev.nbest, "--ref", dev.refs, "--out", "model.json", "--add", "auto")
    assert {"s_0", "@word_w1"} <= json.loads((tmp_path / "model.json").read_text())[
        "weights"
    ].keys()


def test_auto_drops_what_does_not_help(run, tmp_path):
    lines = [
        f"{i} ||| a{i} b c {x} ||| f= {int(x == 'de'[i % 2])}" for i in range(24) for x in "de"
    ]
    planted.write_lines("nbest", lines)
    planted.write_lines("ref", [f"a{i} b c {'de'[i % 2]}" for i in range(24)])
    summary = run("train", "--nbest", "nbest", "--ref", "ref", "--out", "m", "--add", "auto").err
    assert "consensus and votes dropped" in summary and "word hit rates dropped" in summary
    weights = json.loads((tmp_path / "m").read_text())["weights"]
    assert [name for name, weight in weights.items() if np.any(weight)] == ["f"]


@pytest.mark.parametrize(
    "lines", [["0 ||| a ||| f= 0", "0 ||| b ||| f= 1"], ["0 ||| ||| f= 0", "0 ||| b ||| f= 1"]]
)
def test_auto_adds_nothing_to_a_single_list(run, lines):
    planted.write_lines("nbest", lines)
    planted.write_lines("ref", ["b"])
    summary = run("train", "--nbest", "nbest", "--ref", "ref", "--out", "m", "--add", "auto").err
    assert "too few lists" in summary
    assert run("rescore", "--model", "m", "--nbest", "nbest").lines == ["b"]


def test_same_bytes_for_any_threads_and_shards(run, tmp_path, monkeypatch):
    dev, *_ = habits("dev", 1, sparse=True)
    files = ("--nbest", dev.nbest, "--ref", dev.refs, "--add", "auto")
    run("train", *files, "--threads", 1, "--out", "one.json")
    monkeypatch.setattr("listnet_fast.loading.building._SHARD_BYTES", (3000, 3000))
    run("train", *files, "--threads", 3, "--out", "three.json")
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "three.json").read_bytes()


def test_the_features_command_refuses_what_must_be_learnt(run, dev):
    done = run("features", "--nbest", dev.files.nbest, "--add", "auto", fails=True)
    assert "give it to train" in done.err


def test_lists_whose_texts_never_differ(run):
    planted.write_lines("nbest", [f"{j // 2} ||| a ||| f= {j % 2}" for j in range(40)])
    planted.write_lines("targets", [j % 2 for j in range(40)])
    done = run("train", "--nbest", "nbest", "--targets", "targets", "--out", "m", "--add", "auto")
    assert "word hit rates dropped" in done.err


def test_held_out_gains_on_real_lists(real_data):
    files = Input(real_data / "django/run1.nbest.gz", real_data / "django/ref.gz")
    gains = []
    for features in (["length"], ["length", "auto"]):
        lists = lf.read(files, tokenize="none", add=features)
        known, unseen = (lists.select(lists.ids % 2 == side) for side in (0, 1))
        chosen, first = tune(known, tuner_options()).best_stats(unseen), unseen.first_stats()
        gains.append(lists.metric.corpus(summed(chosen)) - lists.metric.corpus(summed(first)))
    assert gains[1] > gains[0] > 0.3


def test_hit_rates_never_punish_the_words_that_were_right():
    sample = Path(lf.__file__).parent / "sample"  # so few lists that the free weights are negative
    files = lf.Input(sample / "dev.nbest.gz", sample / "dev.ref")
    verdict = lf.evaluate_model(lf.fit(lf.read(files, add="hit-rates"), method="xbleu"), files)
    assert verdict.rescored.value > verdict.first.value
