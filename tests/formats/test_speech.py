"""The lists, references and scores of speech recognisers."""

import gzip
import json
import random
import shutil
from pathlib import Path

import pytest
from planted import write_lines
from samples import read
from speech_files import Speech

import listnet_fast as lf
from listnet_fast.formats import base, store
from listnet_fast.formats.speech import archive
from listnet_fast.formats.speech.mlm import read_utterances

DEV = Speech(seed=1)
KINDS = ["kaldi", "espnet", "mlm"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lf.Model({"cost": -1.0}, ("cost",)).save("by-cost.json")


def lines_of(path):
    return Path(path).read_text("utf-8").splitlines()


def written(kind):
    return getattr(DEV, kind)("lists")


def cheapest():
    return [min((x for x in DEV.rows if x[0] == key), key=lambda x: x[4])[2] for key in DEV.keys]


def first_best(*lists, **options):
    return lf.evaluate_model(lf.Model({}), *lists, metric="wer", **options).first.value


@pytest.mark.parametrize("kind", ["espnet", "mlm"])
@pytest.mark.parametrize("piece", [50, 1 << 20])
def test_ranks_come_in_numeric_order_with_their_scores(kind, piece, monkeypatch):
    monkeypatch.setattr(archive, "_CHUNK", piece)
    found = [(key, text, total) for key, text, _, total in read(written(kind))]
    assert found == [(key, text, score) for key, _, text, score, _ in DEV.rows]
    assert max(rank for _, rank, *_ in DEV.rows) > 10


@pytest.mark.parametrize("order", [list, sorted, lambda x: random.Random(0).sample(x, len(x))])
@pytest.mark.parametrize("piece", [7, 1 << 20])
def test_kaldi_lines_and_costs_may_come_in_any_order(order, piece, monkeypatch):
    monkeypatch.setattr(archive, "_CHUNK", piece)
    monkeypatch.setattr(base, "BATCH_BYTES", 50 * piece)
    lines = order(lines_of(DEV.kaldi("lists")))
    write_lines("costs", sorted(lines_of(DEV.costs("costs")), reverse=True))
    write_lines("places", range(len(lines)))
    rows = read(write_lines("lists", lines), features={"cost": "costs", "place": "places"})
    assert sorted([(key, text, x["cost"]) for key, text, x, _ in rows], key=lambda x: x[0]) == [
        (key, text, cost) for key, _, text, _, cost in sorted(DEV.rows)
    ]
    for _, text, values, _ in rows:
        assert lines[int(values.get("place", 0))].split(None, 1)[1].strip() == text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.replace(" ", "\t", 1),
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_untidy_files_give_the_clean_result(kind, change):
    files = lf.Input(written(kind), DEV.keyed_refs("ref"), features={"cost": DEV.costs("costs")})
    clean = lf.fit(lf.read(files, metric="wer")).weights
    for path in map(Path, files.paths):
        path.write_bytes(gzip.compress(change(path.read_text("utf-8")).encode()))
    assert lf.fit(lf.read(files, metric="wer")).weights == clean


def test_a_key_alone_is_an_empty_hypothesis():
    lists = write_lines("lists", ["a-b-1", "a-b-2  x  ||| y", "c-1 "])
    assert [row[:2] for row in read(lists)] == [("a-b", ""), ("a-b", "x ||| y"), ("c", "")]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("refs", ["keyed_refs", "trn", "manifest"])
def test_each_kind_of_list_takes_each_kind_of_references(kind, refs):
    path = getattr(DEV, refs)("ref")
    if refs != "manifest":
        write_lines(path, reversed(lines_of(path)))
    assert first_best(written(kind), path) == pytest.approx(DEV.wer(DEV.first))


@pytest.mark.parametrize("refs", ["keyed_refs", "trn", "manifest"])
def test_lists_without_ids_take_them_in_order(refs):
    even = Speech(seed=1, size=5, ragged=False)
    files = lf.Input(even.nemo("lists"), getattr(even, refs)("ref"), per_source=5)
    assert first_best(files) == pytest.approx(even.wer(even.first))
    write_lines("ref", reversed(lines_of("ref")))
    with pytest.raises(lf.InputError, match="--trust-refs"):
        first_best(files)


def test_references_inside_the_json_and_behind_a_speaker():
    expected = pytest.approx(DEV.wer(DEV.first))
    assert first_best(DEV.mlm("lists.json")) == expected
    assert first_best(DEV.espnet("decode"), DEV.trn("ref", speaker="spk-7-")) == expected


@pytest.mark.parametrize(
    "wrapped", ['{{"text": "{}", "n": {}}}', "{} (eq{})", "{1}a {0}", "{}\tb{}"]
)
def test_a_wrapper_that_the_hypotheses_have_too_is_text(wrapped):
    texts = [wrapped.format(ref, k) for k, ref in enumerate(DEV.refs)]
    assert first_best(lf.Candidates([[text] for text in texts]), write_lines("ref", texts)) == 0


def test_tabs_part_references_after_their_keys():
    lines = [
        f"{k}\t{ref}\t{text}" for k, ref, text in zip(DEV.keys, DEV.refs, DEV.first, strict=True)
    ]
    with pytest.warns(lf.InputWarning, match="2 references, parted by tabs"):
        assert first_best(DEV.kaldi("lists"), write_lines("ref", lines)) == 0


def test_a_column_of_sources_is_no_reference():
    lines = map("\t".join, zip(Speech(seed=2).refs, DEV.refs, strict=True))
    with pytest.warns(lf.InputWarning), pytest.raises(lf.InputError, match="column 1 of ref"):
        first_best(lf.Candidates([[text] for text in DEV.first]), write_lines("ref", lines))


@pytest.mark.parametrize("kind", KINDS)
def test_keyed_input_gives_keyed_output(kind, run):
    given = ["--nbest", written(kind), "--feature", f"cost={DEV.costs('costs')}"]
    rescore, pairs = (
        ["rescore", "--model", "by-cost.json"],
        list(zip(DEV.keys, cheapest(), strict=True)),
    )
    assert run(*rescore, *given).lines == [f"{key} {text}" for key, text in pairs]
    assert run(*rescore, *given, "--with-ids", "trn").lines == [f"{t} ({k})" for k, t in pairs]
    in_order = sorted(DEV.rows, key=lambda row: (DEV.keys.index(row[0]), row[4]))
    assert run(*rescore, *given, "--reorder").lines == [f"{k}-{r} {t}" for k, r, t, *_ in in_order]
    run("features", *given, "--out", "moses")
    assert run(*rescore, "--nbest", "moses", "--with-ids").lines == run(*rescore, *given).lines
    oracle = run("oracle", *given[:2], "--targets", "costs", "--metric", "cost")
    assert oracle.lines == run(*rescore, *given).lines


def test_any_list_can_be_written_with_ids(run):
    rescore = ["rescore", "--model", "by-cost.json", "--with-ids", "--nbest"]
    write_lines("gaps", ["1 ||| a ||| cost= 2", "1 ||| b ||| cost= 1", "5 ||| c ||| cost= 1"])
    assert run(*rescore, "gaps").lines == ["1 b", "5 c"]
    record = {"id": "q1", "text": "a\nb", "features": {"cost": 1}}
    assert run(*rescore, write_lines("json", [json.dumps(record)])).lines == ["q1 a b"]
    write_lines("json", [json.dumps(record | {"id": "q 1"})])
    assert "not one word" in run(*rescore, "json", fails=True).err


def test_scores_from_mlm_scoring_are_a_feature():
    files = lf.Input(DEV.mlm("am.json"), features={"cost": DEV.mlm("lm.json", column=4)})
    assert lf.choose("by-cost.json", files) == cheapest()
    assert lf.choose_by_id("by-cost.json", files) == dict(zip(DEV.keys, cheapest(), strict=True))


def test_keyed_scores_count_the_lines_of_other_lists_from_one():
    lists = write_lines("lists", ["4 ||| a ||| x= 1", "9 ||| c ||| x= 1", "4 ||| b ||| x= 1"])
    with pytest.warns(lf.InputWarning, match="1 number for no hypothesis"):
        rows = read(lists, features={"y": write_lines("y", ["9-1 3", "4-2 2", "7-1 9", "4-1 1"])})
    assert [(text, values["y"]) for _, text, values, _ in rows] == [("a", 1), ("b", 2), ("c", 3)]


def test_every_way_to_name_espnets_folders():
    whole = read(DEV.espnet("decode", jobs=11))
    assert whole == read(DEV.espnet("one", jobs=1)) == read("decode/logdir")
    assert whole == read([f"decode/logdir/output.{job}" for job in range(1, 12)])
    assert whole == read(sorted(Path("one/logdir/output.1").iterdir()))
    assert whole == read(sorted(Path("one").glob("logdir/*/*/text")))
    pooled = lf.read(["decode", "one"], DEV.keyed_refs("ref"))
    assert (len(pooled), pooled.counts.repeats) == (len(DEV.keys), len(DEV.rows))


def test_the_files_in_a_folder_are_inputs(run):
    train = ["train", "--nbest", DEV.espnet("decode"), "--ref", DEV.keyed_refs("ref")]
    score = Path("decode/logdir/output.1/2best_recog/score")
    assert "also an input" in run(*train, "--out", score, fails=True).err
    train += ["--out", "model.json", "--cache", "cache"]
    assert ["from the cache" in run(*train).err for _ in range(2)] == [False, True]
    score.write_text(score.read_text().replace("(-0", "(-5"))
    assert "from the cache" not in run(*train).err


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        ("lists", lambda x: [*x, x[1]], 'the key "0-70-0000-2" stands twice'),
        ("lists", lambda x: [*x[:40], "w1 w2", *x[40:]], 'lists:41: the key is "w1"'),
        (
            "lists",
            lambda x: [y.replace(" w", " ").replace(" x", " ").replace("y z", "1") for y in x],
            "int2sym.pl",
        ),
        ("lists", lambda x: ["a-1 ", "0 1 <eps> ", "1 2 w1 1.5,42.6, ", "2 "], "nbest-to-linear"),
        ("costs", lambda x: x[1:], 'no number for 1 hypothesis of lists, such as "0-70-0000-1"'),
        ("costs", lambda x: [*x, x[0]], '"0-70-0000-1" stands twice'),
        ("costs", lambda x: [x[0] + " 2", *x[1:]], "costs:1: the value is"),
        ("costs", lambda x: [*x[:2], "0-70-0000-3 nan", *x[3:]], 'costs:3: the value is "nan"'),
        ("costs", lambda x: ["\r".join(x)], "carriage returns alone"),
        ("ref", lambda x: x[1:], "ref has no reference for this id"),
        ("ref", lambda x: [*x, x[0]], "stands twice"),
    ],
)
def test_bad_kaldi_files_are_named(path, change, cause):
    files = lf.Input(DEV.kaldi("lists"), DEV.keyed_refs("ref"), features={"c": DEV.costs("costs")})
    write_lines(path, change(lines_of(path)))
    with pytest.raises(lf.InputError, match=cause):
        lf.read(files)


def test_kaldis_references_are_no_lists_and_its_lists_have_their_own_sizes():
    with pytest.raises(lf.InputError, match="nearly every line has an id"):
        read(DEV.keyed_refs("text"))
    with pytest.raises(lf.InputError, match="does not have 12 hypotheses"):
        read(DEV.kaldi("lists"), per_source=12)


def test_bad_espnet_folders_are_named():
    Path("empty").mkdir()
    with pytest.raises(lf.InputError, match="1best_recog/text"):
        read("empty")
    shutil.copytree(DEV.espnet("stale") / "logdir/output.2", "stale/logdir/output.3")
    with pytest.raises(lf.InputError, match=r"output\.2.* and .*output\.3.* stands twice"):
        read("stale")
    score = DEV.espnet("decode") / "logdir/output.1/2best_recog/score"
    write_lines(score, lines_of(score)[1:])
    with pytest.raises(lf.InputError, match='score has no line for "0-70-0000"'):
        read("decode")
    score.unlink()
    with pytest.raises(lf.InputError, match="no scores, but the others do"):
        read("decode")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"score": ', '"score": "1", "was": ', 'lists:5: .* expected one number as "score"'),
        ('"text"', '"words"', 'lists:4: .* expected an object with "score" and "text"'),
        ('"hyp_2"', '"best"', 'expected "ref" or "hyp_N"'),
        ('"hyp_2"', '"hyp_1"', 'rank 1 of "0-70-0000" stands twice'),
        ('"score": ', '"score": NaN, "was": ', "NaN"),
        ('"text": "', '"text": "\\ud800', "valid escapes"),
        ("},", "}", "lists:4: at or after"),
        ('"2-71-0023"', "2-71", "expected one whole JSON object"),
        ("\n}", "\n}\n{}", "expected one whole JSON object"),
        ("\n}", "", "expected one whole JSON object"),
    ],
)
@pytest.mark.parametrize("piece", [50, 1 << 20])
def test_bad_json_is_named(old, new, cause, piece, monkeypatch):
    monkeypatch.setattr(archive, "_CHUNK", piece)
    path = DEV.mlm("lists")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(lf.InputError, match=cause):
        read(path)


def test_a_bad_line_of_a_manifest_or_a_trn_is_named():
    for path in (DEV.manifest("ref.json"), DEV.trn("ref.trn")):
        write_lines(path, [*lines_of(path)[:-1], '{"text": null}'])
        with pytest.raises(lf.InputError, match=f"{path}:24: found"):
            first_best(DEV.kaldi("lists"), path)


def test_json_is_read_as_pythons_own_parser_reads_it_or_refused():
    document = {
        'ü"': {"hyp_2": {"text": " é\n😀", "score": -1e-3, "n": [{}]}, "ref": "a\\"},
        "b": {
            "ref": None,
            "hyp_1": {"score": None, "text": ""},
            "hyp_33": {"score": 2, "text": "x"},
        },
    }
    whole, rng, accepted = json.dumps(document, indent=1).encode(), random.Random(0), 0
    for _ in range(3000):
        data = bytearray(whole)
        place = rng.randrange(len(data))
        data[place : place + rng.choice([0, 1, 1, 40])] = rng.choice(b'{}[]",:\\ 1x\xff').to_bytes(
            1, "big"
        )
        try:
            size = rng.choice([1, 9, 1000])
            chunks = (bytes(data[k : k + size]) for k in range(0, len(data), size))
            found = list(read_utterances(chunks, "lists"))
        except lf.InputError:
            continue
        try:
            utterances = json.loads(data, strict=False)
        except ValueError:
            continue  # such as a number with a leading zero, which is read all the same
        hypotheses = [x for own in utterances.values() for key, x in own.items() if key != "ref"]
        assert [text for part in found for text in part.texts] == [
            x["text"].strip(" \t\r") for x in hypotheses
        ]
        scores = [-1e999 if x["score"] is None else x["score"] for x in hypotheses]
        assert [x for part in found for x in part.scores] == pytest.approx(scores, rel=1e-15)
        accepted += 1
    assert accepted > 100


@pytest.mark.parametrize("kind", ["espnet", "mlm"])
def test_lists_are_the_same_through_disk(kind, monkeypatch):
    path = written(kind)
    expected = read(path)
    monkeypatch.setattr(store, "IN_MEMORY", 3000)
    monkeypatch.setattr(base, "BATCH_BYTES", 2000)
    assert read(path) == expected


def test_an_espnet_text_that_lost_its_lines_is_refused():
    text = written("espnet") / "logdir/output.1/2best_recog/text"
    whole = text.read_bytes()
    for content, cause in (b"", "text has 0"), (whole.replace(b"\n", b"\r"), "carriage returns"):
        text.write_bytes(content)
        with pytest.raises(lf.InputError, match=cause):
            read("lists")
