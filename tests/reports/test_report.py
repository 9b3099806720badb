"""`evaluate --report`: its figures against sacreBLEU, and its page as a parser reads it."""

import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import planted
import pytest
from planted import write_lines
from sacrebleu import BLEU

import listnet_fast as lf
from listnet_fast.reports.word_differences import differences

EVALUATE = ("evaluate", "--model", "m.json", "--nbest", "test.nbest", "--ref", "test.ref")
WEIGHTS = np.array([1, -2, 0.5, 0.25])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts, self._inside = set(), set(), [], False
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}
        if tag == "dd":
            assert ("dir", "auto") in attrs
            self.texts.append("")
            self._inside = True

    def handle_endtag(self, tag):
        self._inside &= tag != "dd"

    def handle_data(self, data):
        if self._inside:
            self.texts[-1] += data


def figures(run, *options):
    return json.loads(run(*EVALUATE, "--json", "--report", "page.html", *options).out)


@pytest.fixture
def model(run, heldout):
    lf.Model({"good": 1, "bad": -2, "noise": [0.5, 0.25], "@length": 0}).save("m.json")


def test_importance_is_the_loss_without_a_feature(run, heldout, model):
    found = figures(run)["importance"]
    assert [each["feature"] for each in found] == ["good", "bad", "noise"]
    for each, kept in zip(found, ([0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 0, 0]), strict=True):
        without = heldout.bleu(heldout.chosen(WEIGHTS * kept))
        assert each["without"] == pytest.approx(without)
        assert each["loss"] == pytest.approx(heldout.bleu(heldout.chosen(WEIGHTS)) - without)
    assert found[0]["outcome"] == "gain" and found[2]["weights"] == [0.5, 0.25]


def test_sparse_features_count_by_their_kind(run, heldout):
    words = {f"@word_x{k}": -1.0 for k in range(50)}
    lf.Model({"good": 0.1, **words}).save("m.json")
    found = {each["feature"]: each for each in figures(run)["importance"]}
    assert found.keys() == {"good", "@word_*"} and found["@word_*"]["count"] == 50
    assert found["@word_*"]["without"] == pytest.approx(heldout.bleu(heldout.chosen(np.eye(4)[0])))


def test_a_network_does_not_see_the_feature_either(run, dev, heldout):
    run("train", "--nbest", "dev.nbest", "--ref", "dev.ref", "--method", "mlp", "--out", "m.json")
    found = {each["feature"]: each["without"] for each in figures(run)["importance"]}
    for x in heldout.features:
        x[:, 1] = 0
    chosen = lf.choose("m.json", heldout.write("blind").files, trust_model=True)
    assert found["bad"] == pytest.approx(heldout.bleu(chosen))


def test_each_size_is_the_verdict_on_lists_cut_to_it(run, heldout, model):
    sizes = figures(run, "--baseline", "feature:good")["sizes"]
    assert [each["size"] for each in sizes] == [1, 2, 4, 8, 12]
    for each in sizes:
        fields = (heldout.texts, heldout.features, heldout.totals)
        cut = planted.Planted(heldout.refs, *([x[: each["size"]] for x in y] for y in fields))
        assert each["rescored"] == pytest.approx(cut.bleu(cut.chosen(WEIGHTS)))
        assert each["baseline"] == pytest.approx(cut.bleu(cut.chosen(np.eye(4)[0])))
        assert each["gain"] == pytest.approx(each["rescored"] - each["baseline"])
        assert each["oracle"] >= each["rescored"]


@pytest.mark.parametrize("baseline", ["first", "first.txt"])
def test_changes_run_from_the_best_to_the_worst(run, heldout, model, baseline):
    write_lines("first.txt", heldout.first())
    plus_one, expected = BLEU(smooth_method="add-k", effective_order=True), {}
    for i, texts in enumerate(zip(heldout.first(), heldout.chosen(WEIGHTS), strict=True)):
        old, new = (plus_one.sentence_score(text, [heldout.refs[i]]).score for text in texts)
        if texts[0] != texts[1]:
            expected[str(i)] = (pytest.approx(new - old, abs=1e-4), *texts, [heldout.refs[i]])
    found = figures(run, "--baseline", baseline)["changes"]
    keys = ("gain", "baseline", "rescored", "references")
    assert {x["id"]: tuple(x[key] for key in keys) for x in found["sentences"]} == expected
    gains = [each["gain"] for each in found["sentences"]]
    assert gains == sorted(gains, reverse=True) and found["worse"] == sum(x < 0 for x in gains) > 0
    best = found["sentences"][0]
    assert heldout.texts[int(best["id"])][best["rank"] - 1] == best["rescored"]
    assert Page("page.html").texts[:3] == [*best["references"], best["baseline"], best["rescored"]]


def test_many_batches_give_the_same_figures_and_the_extremes(run, heldout, model, monkeypatch):
    whole = figures(run)
    monkeypatch.setattr("listnet_fast.pipelines.prepared.BATCH_BYTES", 3000)
    assert figures(run) == whole
    monkeypatch.setattr("listnet_fast.reports.explanation.MOST_CHANGES", 2)
    sentences = whole["changes"]["sentences"]
    assert figures(run)["changes"] == whole["changes"] | {
        "sentences": sentences[:2] + sentences[-2:]
    }


def test_lists_that_were_tuned_on_are_left_out(run, dev, heldout):
    run("train", "--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "m.json")
    for field in ("refs", "texts", "features", "totals"):
        getattr(heldout, field)[:20] = getattr(dev, field)[:20]
    heldout.write("test")
    write_lines("first.txt", heldout.first())
    for baseline in ("best", "first.txt"):
        found = figures(run, "--baseline", baseline)
        assert found["lists"] == 40
        assert min(int(each["id"]) for each in found["changes"]["sentences"]) >= 20
        for key in ("baseline", "rescored", "oracle"):
            assert found["sizes"][-1][key] == pytest.approx(found[key]["value"])


def test_texts_stay_texts(run):
    texts = [
        "<script>alert(1)</script> <b>bold</b> &amp; </dd>",
        '<img src="x" onerror="alert(1)"> <!-- open',
        "今天的天气很好。",
        "مرحبا بالعالم الجميل",
        "two\n  lines",
    ]
    name = "</style><i>"
    rows = [
        {"id": f"<u>{i}", "text": hypothesis, "features": {name: k}, "references": [text]}
        for i, text in enumerate(texts)
        for k, hypothesis in enumerate([text[:5], text])
    ]
    write_lines("<a>.jsonl", map(json.dumps, rows))
    lf.Model({name: 1}).save("m.json")
    options = ("--nbest", "<a>.jsonl", "--baseline", "first", "--metric", "chrf", "--trust-texts")
    run(*EVALUATE[:3], *options, "--report", "page.html")
    page = Page("page.html")
    assert all(page.texts.count(text) == 2 for text in texts)
    assert not page.tags & {"script", "img", "a", "u", "i", "link"}
    assert not page.attributes & {"src", "href", "onerror"}


def test_the_api_and_the_command_give_the_same_json(run, heldout, model):
    found = lf.evaluate_model("m.json", heldout.files, report="figures.json")
    assert json.loads(Path("figures.json").read_text()) == found.as_dict() == figures(run)
    assert found.explanation.importance[0].feature == "good"


def test_a_model_that_changes_nothing_has_a_page(run, heldout):
    lf.Model({"good": 0}).save("m.json")
    found = figures(run, "--baseline", "first")
    assert not found["importance"] and not found["changes"]["sentences"]
    assert "Every choice is the baseline" in Path("page.html").read_text()


def test_no_input_and_no_old_page_is_lost(run, heldout, model):
    assert "also an input" in run(*EVALUATE, "--report", "test.ref", fails=True).err
    with pytest.raises(lf.InputError, match="also an input"):
        lf.evaluate_model("m.json", heldout.files, report="m.json")
    Path("page.html").write_text("old")
    run(*EVALUATE, "--report", "page.html", "--baseline", "feature:absent", fails=True)
    assert Path("page.html").read_text() == "old"


@pytest.mark.parametrize(
    "old, new, removed, added",
    [
        ("the cat sat down.", "the big dog sat down!", ["cat", "."], ["big dog", "!"]),
        ("今天天气很好", "今天天气不好", ["很"], ["不"]),
        ("ฉันกินข้าว", "ฉันกันข้าว", ["กิ"], ["กั"]),
        ("ذهب الولد إلى البيت", "ذهب الطفل إلى البيت", ["الولد"], ["الطفل"]),
        ("", " a  b", [], ["a  b"]),
    ],
)
def test_word_differences(old, new, removed, added):
    for text, marked, stretches in zip(
        (old, new), (removed, added), differences(old, new), strict=True
    ):
        assert "".join(piece for piece, _ in stretches) == text
        assert [piece for piece, differs in stretches if differs] == marked
