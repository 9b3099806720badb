import numpy as np
import planted
import pytest
from sacrebleu import BLEU
from sacrebleu.significance import PairedTest

from listnet_fast._support.texts import TextLists, Texts
from listnet_fast._support.tokenizers import Tokenizer
from listnet_fast.metrics.bleu import Bleu
from listnet_fast.metrics.error_rates import Wer
from listnet_fast.metrics.targets import Cost, Gain
from listnet_fast.reports.significance import paired_bootstrap

SPACES = Tokenizer("none")


def statistics(metric, texts, refs):
    groups = (SPACES.groups(TextLists.singletons(Texts.of(side))) for side in (texts, refs))
    return metric.statistics(*groups)


def two_systems(better):
    """Random choices, of which the first `better` are replaced by good ones."""
    lists = planted.make(seed=3, lists=200)
    system = lists.chosen()[:better] + [texts[1] for texts in lists.texts[better:]]
    return lists.first(), system, lists.refs


@pytest.mark.parametrize("better", [0, 10, 20, 30, 60])
def test_the_p_value_is_sacrebleus(better):
    first, system, refs = two_systems(better)
    named, metrics = [("first", first), ("system", system)], {"BLEU": BLEU(tokenize="none")}
    before, after = PairedTest(named, metrics, [refs], "bs", n_samples=2000)()[1]["BLEU"]
    bleu = Bleu(SPACES)
    found = paired_bootstrap(bleu, statistics(bleu, first, refs), statistics(bleu, system, refs))
    assert found.gain == pytest.approx(after.score - before.score, abs=1e-6)
    error = (2 * after.p_value * (1 - after.p_value) / 2000) ** 0.5
    assert found.p == pytest.approx(after.p_value, abs=4 * error + 1e-3)


def test_the_interval_is_sacrebleus():
    """Against a perfect baseline, the gain varies as the system's own score does."""
    first, _, refs = two_systems(0)
    named = [("perfect", refs), ("system", first)]
    theirs = PairedTest(named, {"BLEU": BLEU(tokenize="none")}, [refs], "bs", 2000)()[1]["BLEU"][1]
    bleu = Bleu(SPACES)
    found = paired_bootstrap(bleu, statistics(bleu, refs, refs), statistics(bleu, first, refs))
    assert (found.high - found.low) / 2 == pytest.approx(theirs.ci, rel=0.1)
    assert found.outcome == "loss"


def test_fewer_errors_are_a_gain():
    first, system, refs = two_systems(100)
    wer = Wer(SPACES)
    found = paired_bootstrap(wer, statistics(wer, first, refs), statistics(wer, system, refs))
    assert 0 < found.low < found.gain < found.high and found.outcome == "gain"


def test_bundles_give_the_interval_of_the_central_limit():
    rng = np.random.default_rng(0)
    before = rng.exponential(size=300_000)
    # A drift along the corpus would inflate the interval of bundles cut from neighbours.
    change = rng.normal(size=len(before)) + np.linspace(-1, 1, len(before))
    found = paired_bootstrap(Gain(SPACES), Gain.of(before), Gain.of(before + change))
    error = change.std() / len(change) ** 0.5
    assert found.gain == pytest.approx(change.mean(), abs=1e-6)
    assert found.low == pytest.approx(change.mean() - 1.96 * error, abs=0.25 * error)
    assert found.high == pytest.approx(change.mean() + 1.96 * error, abs=0.25 * error)


def test_chance_is_called_a_gain_about_once_in_forty():
    rng = np.random.default_rng(1)
    outcomes = [
        paired_bootstrap(Cost(SPACES), *map(Gain.of, rng.random((2, 50)))).outcome
        for _ in range(300)
    ]
    assert 2 <= outcomes.count("gain") <= 18 and 2 <= outcomes.count("loss") <= 18


@pytest.mark.parametrize("changed, outcome", [(0, "none"), (5, "none"), (6, "gain")])
def test_a_handful_of_changes_proves_nothing(changed, outcome):
    after = np.arange(6) < changed
    found = paired_bootstrap(Gain(SPACES), Gain.of(np.zeros(6)), Gain.of(after * 1.0))
    assert (found.changed, found.outcome) == (changed, outcome)
    assert changed or found.p == 1
