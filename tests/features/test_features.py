"""The built-in features against their definitions, and through `train` and `rescore`."""

import json
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise, product
from pathlib import Path
from urllib.parse import unquote

import generated_text
import numpy as np
import pytest
from planted import write_lines
from sacrebleu import CHRF

import listnet_fast as lf
from listnet_fast._kernels import terms
from listnet_fast._kernels.names import Names
from listnet_fast._support.texts import TextLists
from listnet_fast._support.tokenizers import Tokenizer
from listnet_fast.checks.options import InputOptions
from listnet_fast.errors import InputError
from listnet_fast.features import BUILT_IN
from listnet_fast.features.feature_set import FeatureSet, load_features
from listnet_fast.formats.input import Input
from listnet_fast.formats.opening import open_source
from listnet_fast.lists.container import summed
from listnet_fast.lists.preprocessing import FeatureSpec, Preprocessing
from listnet_fast.loading.inspection import inspect
from listnet_fast.pipelines.train import tuner_options
from listnet_fast.tuners.run import tune

TEXTS = ["a b c", "a b", "b c d e", ""]


@pytest.fixture
def columns(tmp_path):
    def compute(name, lines, source=None):
        src = None if source is None else write_lines(tmp_path / "src", [source])
        with ExitStack() as closing:
            files = Input(write_lines(tmp_path / "nbest", lines), src=src)
            lists = open_source(files, closing, 1)
            lists = inspect(lists, None, files, InputOptions()).source
            feature_set = FeatureSet(
                load_features([FeatureSpec(name)]), lists.schema, Preprocessing()
            )
            (batch,) = feature_set.batches(lists)
        first = sum(group.width for group in lists.groups)
        return batch.dense[batch.row_of, first : batch.dense.shape[1] - lists.has_total].T

    return compute


def with_totals(totals, texts=TEXTS):
    return [f"0 ||| {t} ||| x= 12 -24 ||| {total}" for t, total in zip(texts, totals, strict=True)]


def test_lengths(columns):
    lines = with_totals([4, 3, 2, 1])
    assert columns("length-ratio", lines, "Hi!").tolist() == [[1.5, 1, 2, 0]]
    assert columns("length-ratio", lines, "").tolist() == [[3, 2, 4, 0]]
    assert columns("per-token", lines).tolist() == [[4, 6, 3, 12], [-8, -12, -6, -24]]


def test_each_copy_is_a_vote(columns):
    found = columns("consensus", with_totals([4, 3, 2, 1, 4], [*TEXTS, TEXTS[0]]))
    assert found[0, 0] == (3 + 4 + 3) / 5


def test_consensus_clips_at_mean_counts(columns):
    found = columns("consensus", with_totals([4, 3, 2, 1]))
    assert found[:4, 0].tolist() == [(2 + 3 + 2) / 4, (2 + 2) / 4, 1 / 4, 0]
    assert found[4, 0] == pytest.approx(100 * (1.75 / 3 * 2 / 3 * 1.25 / 2) ** 0.25)
    assert found[4].tolist()[:4] == columns("consensus-bleu", with_totals([1] * 4))[0].tolist()


def test_a_text_votes_once_for_each_set_of_features(columns):
    found = columns("pairwise-chrf", ["0 ||| ab ||| x= 1", "0 ||| ab ||| x= 2", "0 ||| b ||| x= 3"])
    assert found[0, 2] == pytest.approx((2 * CHRF().sentence_score("b", ["ab"]).score + 100) / 3)


def test_the_posterior_is_a_softmax_at_the_totals_deviation(columns):
    share = 1 / (1 + np.exp(-2))
    found = columns("posterior-chrf", with_totals([-1, -8], ["a", "b"]))
    assert found[0] == pytest.approx([100 * share, 100 * (1 - share)])


@pytest.mark.parametrize("name", ["posterior-bleu", "posterior-chrf"])
def test_the_posterior_ignores_scale_sign_and_fillers(columns, name):
    totals = np.array([-1, -1.5, -4, -4.25])
    expected = columns(name, with_totals(totals))
    for changed in (1000 * totals, totals + 1e6, -totals):
        np.testing.assert_allclose(columns(name, with_totals(changed)), expected)
    for filler in ("-1e9", "-inf"):
        found = columns(name, with_totals([*totals, filler], [*TEXTS, "a e"]))
        np.testing.assert_allclose(found[:, :4], expected)


def test_pairwise_consensus_refuses_a_huge_list(columns):
    with pytest.raises(InputError, match="10,001 distinct texts"):
        columns("pairwise-bleu", [f"0 ||| {n} ||| x= 1" for n in range(10_001)])


DEFINITIONS = {
    "words": lambda words, source: [(word,) for word in words],
    "bigrams": lambda words, source: pairwise(["<s>", *words, "</s>"]),
    "lexicon": lambda words, source: product(set(source), words),
}


@pytest.mark.parametrize("varying", [False, True])
@pytest.mark.parametrize("kind", DEFINITIONS)
def test_terms_equal_plain_counts(kind, varying):
    hyps, refs = generated_text.lists(17, 60)
    hyps = [[text for text in group if text.strip()] for group in hyps]
    split, names = Tokenizer("none").groups, Names()
    indptr, indices, values = terms.count(
        split(TextLists.of(hyps)), kind, names, varying, split(TextLists.of(refs))
    )
    spelt = [tuple(map(unquote, name.partition("_")[2].split("~"))) for name in names.texts()]
    expected = []
    for group, (source, *_) in zip(hyps, refs, strict=True):
        counts = [Counter(DEFINITIONS[kind](text.split(), source.split())) for text in group]
        expected += [
            sorted((t, n) for t, n in own.items() if not varying or any(c[t] != n for c in counts))
            for own in counts
        ]
    found = [sorted((spelt[indices[k]], values[k]) for k in range(*r)) for r in pairwise(indptr)]
    assert found == expected


def test_words_and_bigrams_together_equal_each_alone():
    words = Tokenizer("none").groups(TextLists.of(generated_text.lists(17, 60)[0]))

    def counted(kind):
        indptr, indices, values = terms.count(words, kind, names := Names())
        spelt = list(names.texts())
        return [[(spelt[indices[k]], values[k]) for k in range(*r)] for r in pairwise(indptr)]

    apart = zip(counted("words"), counted("bigrams"), strict=True)
    assert counted("words,bigrams") == [first + second for first, second in apart]


def test_agreement_equals_a_plain_count(columns):
    texts = ["a a b c", "a b c", "a a a c", "d b c", "a b c"]
    found = columns("agreement", with_totals([4, 3, 2, 1, 3], texts))
    counts = [Counter([*x.split(), *pairwise(["<s>", *x.split(), "</s>"])]) for x in texts]
    for own, values in zip(counts, found.T, strict=True):
        varying = [term for term in own if any(other[term] != own[term] for other in counts)]
        clipped = np.array([min(own[t], np.mean([c[t] for c in counts])) for t in varying])
        expected = [(clipped // 1 + (clipped % 1) ** power).sum() for power in (1, 2, 0.5)]
        assert values == pytest.approx(expected)


def test_the_lexicon_refuses_a_huge_list():
    long = "".join(f"w{n} " for n in range(3000))
    with pytest.raises(InputError, match="past the limit of 5,000,000 pairs"):
        terms.count(TextLists.of([[long, ""]]), "lexicon", Names(), sources=TextLists.of([[long]]))


@pytest.mark.parametrize("name", BUILT_IN)
def test_rescore_recomputes_the_feature(run, dev, name):
    files = ("--nbest", "dev.nbest", "--src", "dev.ref")
    run("train", *files, "--ref", "dev.ref", "--add", name, "--out", "model.json")
    assert name in json.loads(Path("model.json").read_text())["reading"]["features"]
    lists = lf.read(Input("dev.nbest", "dev.ref", src="dev.ref"), add=name)
    in_training = lists.metric.corpus(summed(tune(lists, tuner_options()).best_stats(lists)))
    chosen = run("rescore", *files, "--model", "model.json").lines
    assert dev.bleu(chosen) == pytest.approx(in_training)


def test_a_lexicon_learns_what_depends_on_the_source(run):
    cases = [(f"{s} s{n % 7}", t) for n in range(20) for s, t in (("是", "yes"), ("否", "no"))]
    write_lines("src", [source.replace(" ", "的的的") for source, _ in cases])
    write_lines("ref", [target for _, target in cases])
    write_lines("nbest", [f"{n} ||| {t} ||| x= 0 a_b= 1" for n in range(40) for t in ("yes", "no")])
    files = ("--nbest", "nbest", "--src", "src")
    run("train", *files, "--ref", "ref", "--metric", "wer", "--add", "lexicon", "--out", "m.json")
    assert json.loads(Path("m.json").read_text())["weights"]["@lexicon_否~no"] > 0
    assert run("rescore", *files, "--model", "m.json").lines == ["yes", "no"] * 20
    assert "give --src" in run("rescore", *files[:2], "--model", "m.json", fails=True).err


def test_a_rare_score_keeps_its_per_token_weight(run):
    model = {"format": 1, "reading": {"features": ["per-token"]}, "weights": {"@per-token-y": 1}}
    Path("m.json").write_text(json.dumps(model))
    write_lines("nbest", ["0 ||| a ||| x=1", "0 ||| b b ||| x=1 y=3", "0 ||| c ||| x=1 y=2"])
    assert run("rescore", "--nbest", "nbest", "--model", "m.json").lines == ["c"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["0 ||| a ||| x= 1"], "the lists have none"),
        (["0 ||| a ||| x= 1 ||| 1", "0 ||| b ||| x= 1"], "some lines lack"),
    ],
)
def test_a_posterior_needs_totals(columns, lines, cause):
    with pytest.raises(InputError, match=cause):
        columns("posterior-bleu", lines)
