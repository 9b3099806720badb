"""Tables and records give the lists that our own JSON lines give."""

import gzip
import json
import random
import shlex
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tabular
from samples import read
from tabular import FLAT, NESTED, options, write

import listnet_fast as lf
from listnet_fast.formats import store
from listnet_fast.formats.tables import table

ROWS = tabular.rows()
SMALL = {"id": "id", "text": "text", "score": "s"}
CLEAN = [(1, "a, b", -0.5), (1, 'say "c"\nd', 1.25), (2, "007", -2.0)]


def weights(nbest, **more):
    return lf.fit(lf.read(nbest, **more)).weights


def scored(path, fields=SMALL, **more):
    return [(key, text, total) for key, text, _, total in read(path, fields=fields, **more)]


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return weights(write(tmp_path_factory.mktemp("ours") / "a.jsonl", tabular.our_lines(ROWS)))


@pytest.fixture(params=["at once", "in small batches", "in small batches, through disk"])
def any_size(request, monkeypatch):
    if request.param != "at once":
        monkeypatch.setattr(table, "_BATCH_BYTES", 300)
    if "disk" in request.param:
        monkeypatch.setattr(store, "IN_MEMORY", 5000)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "json", "jsonl"])
def test_flat_tables_give_the_same_weights(tmp_path, expected, any_size, suffix):
    assert weights(lf.Input(write(tmp_path / f"a.{suffix}", ROWS), fields=FLAT)) == expected


@pytest.mark.parametrize("suffix", ["parquet", "json", "jsonl"])
def test_records_give_the_same_weights(tmp_path, expected, any_size, suffix):
    path = write(tmp_path / f"a.{suffix}", tabular.records(ROWS))
    assert weights(lf.Input(path, fields=NESTED)) == expected


def test_interleaved_rows_and_parts_give_the_same_weights(tmp_path, expected, any_size):
    by_rank = [row for rank in range(6) for row in reversed(ROWS[rank::6])]
    assert weights(lf.Input(write(tmp_path / "a.csv", by_rank), fields=FLAT)) == expected
    records = tabular.records(ROWS)
    parts = [write(tmp_path / "a.json", records[:7]), write(tmp_path / "b.json", records[7:])]
    assert weights(lf.Input(parts, fields=NESTED)) == expected


def test_tables_in_memory(expected):
    frame = pd.DataFrame(ROWS).assign(other=[object()] * len(ROWS))
    for given in (
        frame.set_index(np.arange(len(frame))[::-1]),
        frame.set_index("qid"),
        frame.astype({"qid": float, "gold": "category"}),
        pa.concat_tables([pa.Table.from_pylist(ROWS[:9]), pa.Table.from_pylist(ROWS[9:])]),
        ROWS,
        {key: [row[key] for row in ROWS] for key in ROWS[0]},
    ):
        assert weights(lf.Input(given, fields=FLAT)) == expected
    assert weights(lf.Input(pd.DataFrame(tabular.records(ROWS)), fields=NESTED)) == expected
    with pytest.raises(lf.InputError, match=r"fields=\{'id': 'qid', 'text': 'reply'"):
        lf.read(frame)
    with pytest.raises(lf.InputError, match='more than one column named "lm"'):
        lf.read(lf.Input(frame.rename(columns={"other": "lm"}), fields=FLAT))


def test_a_data_set_is_read_in_its_shown_order():
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_list(tabular.records(ROWS)).shuffle(seed=0).select(range(9))
    chosen = lf.choose(lf.Model({"lm": 1.0, "tm": 0.0}), lf.Input(data, fields=NESTED))
    assert chosen == [max(x["replies"], key=lambda reply: reply["lm"])["text"] for x in data]
    with pytest.raises(lf.InputError, match="splits 'train'"):
        lf.read(lf.Input(datasets.DatasetDict(train=data), fields=NESTED))


@pytest.mark.parametrize(
    "content",
    [
        'id,text,s\n1,"a, b",-0.5\n1,"say ""c""\nd",1.25\n2,007,-2',
        'id;text;s\r\n1;a, b;-0,5\r\n1;"say ""c""\nd";1,25\r\n2;007;-2\r\n',
        '\ufeffID , Text,S\n1.0,"a, b", -0.5\n1,"say ""c""\nd","1,25"\n2,007,\u22122\n'.replace(
            " -0.5", '"-0,5"'
        ),
        'Run 3, May\n\nid;text;s\n1;a, b;-0.5\n\n;;\n1;"say ""c""\nd";1.25\n2;007;-2\n;;\n',
        'Run 3,,,\n,,,\n,id,text,s\n0,1,"a, b",-.5\n1,1,"say ""c""\nd",1.25\n2,2,007,-2e0\n',
        'id,text,s\r\n1,"a, b",-0.5\n1,"say ""c""\nd",1.25\r\n2,007,-2\n',
        'id,text,s\n1,"a, b",-0.5\r\n1,"say ""c""\nd",1.25\r2,007,-2\r\n',
        'id,text,s\n1,"a, b",-0.5\n  \n1,"say ""c""\nd",1.25\n2,007,-2\n\t',
        'id\ttext\ts\r\n \r\n1\ta, b\t-0.5\r\n1\t"say ""c""\nd"\t1.25\n2\t007\t-2\n',
        'id\ttext\ts\n1\ta, b\t-0.5\n1\t"say ""c""\nd"\t1.25\nid\ttext\ts\n2\t007\t-2\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert scored(saved(tmp_path, content)) == CLEAN
    assert scored(saved(tmp_path, gzip.compress(content.encode()), "[a]*")) == CLEAN
    recoded = saved(tmp_path, content.lstrip("\ufeff").encode("utf-16"))
    assert scored(recoded, encoding="utf-16") == CLEAN


def test_untidy_lines_far_into_a_file_leave_the_texts_as_they_are(tmp_path):
    rows = "".join(f"{k},{'a' * 300},1\n" for k in range(60_000))
    found = scored(saved(tmp_path, f'id,text,s\n{rows} \n60000,"é\r\n \nb",2\r\n60001,c,3\n'))
    assert [row[0] for row in found] == list(range(60_002))
    assert found[-2] == (60_000, "é\r\n \nb", 2)


def test_rows_that_end_in_carriage_returns(tmp_path):
    assert scored(saved(tmp_path, "id,text,s\r1,a,1\r1,b,2\r")) == [(1, "a", 1), (1, "b", 2)]


@pytest.mark.parametrize("evidence", ['"Hi," he said', 'he said "Hi" twice'])
def test_tab_separated_texts_keep_their_quotes(tmp_path, evidence):
    texts = ['"Open', "#x", 'shut"', '"Whole"', evidence, "NA", ""]
    path = saved(tmp_path, "id\ttext\ts\n" + "".join(f"1\t{text}\t1\n" for text in texts))
    assert [text for _, text, _ in scored(path)] == texts


def test_texts_that_look_like_other_types_stay_as_they_are(tmp_path):
    texts = ["2001-01-02", "01/02/2001", "1.10", "true"]
    path = write(tmp_path / "a.json", [{"t": [text, text]} for text in texts])
    assert [row[1] for row in read(path, fields={"text": "t"})][::2] == texts


def test_ids(tmp_path):
    path = saved(tmp_path, "doc,id,text\na,007,x\na,7,y\nb,7,z\n")
    assert [row[0] for row in read(path, fields={"id": "id", "text": "text"})] == ["007", "7", "7"]
    both = read(path, fields={"id": ["doc", "id"], "text": "text"})
    assert [row[0] for row in both] == ["a\t007", "a\t7", "b\t7"]
    assert [row[0] for row in read(path, fields={"text": "text"}, per_source=3)] == [0, 0, 0]


def test_paths_pick_items_and_sum_token_scores(tmp_path):
    record = {"n": [["a", -1], ["b", -2]], "p": [[-1, -2], [-4]], "v": [[1, 2], None], "a.b": 5}
    path = write(tmp_path / "a.jsonl", [record])
    assert scored(path, {"text": "n.*.0", "score": "n.*.-1"}) == [(0, "a", -1), (0, "b", -2)]
    assert read(path, fields={"text": "n.*.0", "score": "p", "feature": ["v", "a.b"]}) == [
        (0, "a", {"v_0": 1, "v_1": 2, "a.b": 5}, -3),
        (0, "b", {"v_0": -np.inf, "v_1": -np.inf, "a.b": 5}, -4),
    ]


def test_a_table_without_a_header(tmp_path):
    path = saved(tmp_path, "1\tyes\t-1\tx, y\n1\tno, no\t2\tx, y\n", "a.tsv")
    fields = {"id": "column1", "text": "column2", "score": "column3"}
    assert scored(path, fields) == [(1, "yes", -1), (1, "no, no", 2)]
    with pytest.raises(lf.InputError, match=r'no column "id".* are column1, column2, column3'):
        scored(path)


@pytest.mark.parametrize(
    ("header", "row", "fields"),
    [
        (
            "hyp1,score1,hyp2,score2",
            "a {k},1,b {k},2",
            "text=hyp1 text=hyp2 score=score1 score=score2",
        ),
        ("workerId,sentId,simplified", "{half},{list},a b {k}", "id=sentId text=simplified"),
        ("id,question,reply", "{k},why {k},so {k}", "id=question text=reply"),
        ("seg,2nd score (in %),mt", "{list},{k},b {k}", "id=seg text=mt 'score=2nd score (in %)'"),
        ("seg,src,mt", "{list},a {k},b {k}", "id=seg text=mt"),
    ],
)
def test_the_suggested_fields(tmp_path, header, row, fields):
    rows = [row.format(k=k, half=k // 10, list=k % 5) for k in range(20)]
    with pytest.raises(lf.InputError) as error:
        read(saved(tmp_path, "\n".join([header, *rows])))
    assert str(error.value).partition("try: ")[2].replace("--field ", "") == fields


def test_candidates_side_by_side(tmp_path):
    path = saved(tmp_path, "h1,s1,h2,s2\na,1,b,2\nc,3,d,4\n")
    found = scored(path, {"text": ["h1", "h2"], "score": ["s1", "s2"]})
    assert found == [(0, "a", 1), (0, "b", 2), (1, "c", 3), (1, "d", 4)]


def test_an_object_of_features_and_arrays_without_keys(tmp_path, expected):
    fields = {"id": "id", "text": "text", "references": "references", "feature": "features"}
    path = write(tmp_path / "a.parquet", tabular.our_lines(ROWS))
    assert weights(lf.Input(path, fields=fields)) == expected
    path = saved(tmp_path, '\ufeff[["a", "b"], ["c"]]', "b.json")
    assert [row[:2] for row in read(path, fields={"text": "items"})] == [
        (0, "a"),
        (0, "b"),
        (1, "c"),
    ]


def test_one_object_that_holds_the_records(tmp_path, expected):
    records = tabular.records(ROWS)
    documents = [
        {"model": "x", "data": records},
        {f"q{record['qid']}": record for record in records},
        json.loads(pd.DataFrame(records).to_json(double_precision=15)),
    ]
    for document in documents:
        path = write(tmp_path / "a.json", document)
        assert weights(lf.Input(path, fields=NESTED)) == pytest.approx(expected)
        with pytest.raises(lf.InputError, match=r"try: --field text=replies\.text"):
            lf.read(path)
    path = saved(tmp_path, '{"q1": ["a", "b"], "q2": ["c"]}')
    found = read(path, fields={"id": "key", "text": "items"})
    assert [row[:2] for row in found] == [("q1", "a"), ("q1", "b"), ("q2", "c")]


TEXTS = [[f"the cat {k}", f"a cat {k}"] for k in range(9)]
FRAME = pd.DataFrame([{"qid": k, "text": x} for k, texts in enumerate(TEXTS) for x in texts])
CHAT = {"role": "user", "content": "Say it"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [[{"generated_text": x} for x in texts] for texts in TEXTS]),
        ("a.json", [[{"generated_text": x} for x in texts] for texts in TEXTS]),
        ("a.jsonl", [{"nbest": [[x, -1.5] for x in texts]} for texts in TEXTS]),
        ("a.json", [{"r": [[CHAT, {"content": x}] for x in texts]} for texts in TEXTS]),
        ("a.json", {f"u{k}": {"hyp_1": a, "hyp_2": b} for k, (a, b) in enumerate(TEXTS)}),
        ("a.json", {"prompts": list("abcdefghi"), "generations": TEXTS}),
        ("a.json", FRAME.to_dict("list")),
        ("a.json", FRAME.to_dict("split")),
    ],
)
def test_other_layouts_are_read_with_the_suggested_fields(run, name, content):
    lf.Model({}).save("m.json")
    command = ["rescore", "--model", "m.json", "--with-ids", "--nbest", write(name, content)]
    found = run(*suggested(run(*command, fails=True).err)).lines
    assert found == [f"{k} {texts[0]}" for k, texts in enumerate(TEXTS)]


def test_an_array_among_texts_is_not_taken_for_one(tmp_path):
    items = [{"t": ["a"], "r": "x"}] * 100 + [{"t": ['{"b": 1}'], "r": '["x"]'}]
    fields = {"text": "t", "references": "r"}
    assert read(write(tmp_path / "a.jsonl", items), fields=fields)[-1][1] == '{"b": 1}'
    with pytest.raises(lf.InputError, match='record 102: "r" is an array or an object here'):
        read(write(tmp_path / "a.jsonl", [*items, {"t": ["a"], "r": ["x", "y"]}]), fields=fields)


def test_a_long_row_after_short_ones(tmp_path):
    rows = "1,a,1,\n" * 9000
    assert (
        len(scored(saved(tmp_path, f"id,text,s,x\n{rows}2,b,1,{'x' * (3 << 20)}\n{rows}")))
        == 18_001
    )


def test_a_long_record_after_short_ones(tmp_path):
    items = [{"t": ["a", "b"], "other": "x" * (3 << 20) * (k == 4000)} for k in range(5000)]
    assert len(read(write(tmp_path / "a.jsonl", items), fields={"text": "t"})) == 10_000


def test_answers_are_voted_on(run):
    texts, answers = ["six", "six", "7 it is", "so 7", "seven", "?"], [6, 6, "7", " 7", 7.0, None]
    majority = ["rescore", "--select", "majority", "--with-ids", "--field", "answer=a", "--nbest"]
    records = write("a.json", [{"t": texts, "a": answers}])
    assert run(*majority, records, "--field", "text=t").lines == ["0 7 it is"]
    lines = [{"id": 0, "text": text, "a": x} for text, x in zip(texts, answers, strict=True)]
    assert run(*majority, write("ours.jsonl", lines)).lines == ["0 7 it is"]


def test_our_own_keys_keep_their_roles_beside_a_field(tmp_path, expected):
    lines = [
        x | {"features": {"lm": x["features"]["lm"]}, "tm": x["features"]["tm"]}
        for x in tabular.our_lines(ROWS)
    ]
    assert (
        weights(lf.Input(write(tmp_path / "a.jsonl", lines), fields={"feature": "tm"})) == expected
    )


@pytest.mark.parametrize("first", ["a cat\t-1.5", "\t-1", "a cat\t", "a cat\ttensor(-1.5)"])
def test_scored_lines_without_a_header_are_no_table(tmp_path, first):
    with pytest.raises(lf.InputError, match="--per-source"):
        read(saved(tmp_path, f"{first}\nthe cat\t-2\n", "beams.tsv"))


def response(key, *choices):
    return {"id": "batch_req", "custom_id": key, "response": {"body": {"choices": list(choices)}}}


def test_batch_output_needs_no_fields(tmp_path):
    def chat(text, *logprobs):
        tokens = [{"token": "t", "logprob": x, "top_logprobs": []} for x in logprobs]
        return {"index": 0, "message": {"content": text}, "logprobs": {"content": tokens}}

    failed = {"id": "batch_req", "custom_id": "q9", "response": None, "error": {"code": "x"}}
    lines = [failed, response("q1", chat("4", -1, -0.5), chat("5", -3))]
    with pytest.warns(lf.InputWarning, match="1 record has no candidates"):
        assert scored(write(tmp_path / "a.jsonl", lines), {}) == [
            ("q1", "4", -1.5),
            ("q1", "5", -3),
        ]
    completion = response("q1", {"text": "4", "logprobs": None})
    assert scored(write(tmp_path / "b.jsonl", [completion]), {}) == [("q1", "4", None)]


def test_batches_of_the_responses_api_are_pooled_by_id(tmp_path):
    def batch(name, text):
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        body = {"object": "response", "output": [{"type": "reasoning", "summary": []}, message]}
        return write(tmp_path / name, [{"id": "b", "custom_id": "q", "response": {"body": body}}])

    found = scored([batch("a.jsonl", "4"), batch("b.jsonl", "5")], {})
    assert found == [("q", "4", None), ("q", "5", None)]


@pytest.mark.parametrize("spell", [{1: True, 0: False}, {1: "Pass", 0: "FAIL"}, {1: 1.0, 0: 0.0}])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_pass_or_fail_and_missing_values(tmp_path, spell, suffix):
    draw = random.Random(0).random
    rows = [row | {"ok": int(draw() > 0.5)} for row in ROWS]
    rows[1]["lm"], rows[8]["ok"] = None, None
    for row in rows[12:18]:
        row["ok"] = None
    known = [row for row in rows if row["ok"] is not None]
    lists = [list(group) for _, group in groupby(known, lambda row: row["qid"])]
    texts, lm, ok = ([[row[k] for row in x] for x in lists] for k in ("reply", "lm", "ok"))
    path = write(tmp_path / f"a.{suffix}", [row | {"ok": spell.get(row["ok"])} for row in rows])
    given = lf.Input(path, fields={"id": "qid", "text": "reply", "target": "ok", "feature": "lm"})
    with pytest.warns(lf.InputWarning) as notes:
        found = weights(given)
        assert sum(map(len, lf.predict(lf.Model({"lm": 1.0}), given))) == len(rows)
    assert found == weights(lf.Candidates(texts, features={"lm": lm}, targets=ok))
    said = " ".join(str(note.message) for note in notes)
    assert "7 candidates have no target" in said and '"tm" are not used' in said


@pytest.mark.parametrize(
    ("name", "items"),
    [("a.csv", ROWS), ("a.parquet", ROWS), ("a.jsonl", ROWS), ("a.json", tabular.records(ROWS))],
)
def test_without_fields_the_error_has_a_command_that_works(run, name, items):
    said = run("train", "--nbest", write(name, items), "--out", "m.json", fails=True).err
    assert "qid" in said and "gold" in said
    assert "first-best" in run(*suggested(said)).err
    assert not {"lm", "tm"} & json.loads(Path("m.json").read_text())["weights"].keys()


def suggested(said):
    program, *words = shlex.split(said.partition("try: ")[2])
    assert program == "listnet-fast"
    return words


def test_the_suggested_command_suits_the_model_and_the_other_options(run):
    lf.Model({"lm": 1.0, "tm": 0.5}).save("m.json")
    rescore = ["rescore", "--model", "m.json", "--with-ids", "--nbest", write("it's a.csv", ROWS)]
    expected = run(*rescore, *options(FLAT)).lines
    for given in [], ["--field", "text=reply"]:
        assert run(*suggested(run(*rescore, *given, fails=True).err)).lines == expected
    Path("ref").write_text("".join(f"{row['gold']}\n" for row in ROWS[::6]))
    train = ["train", "--nbest", "it's a.csv", "--out", "n.json", "--ref", "ref"]
    assert "first-best" in run(*suggested(run(*train, fails=True).err)).err


def test_the_suggested_command_names_the_fields_of_a_held_out_set(run):
    heldout = tabular.rows(seed=2)
    train = ["train", "--nbest", write("a.csv", ROWS), "--out", "m.json", "--test-nbest"]
    train += [write("b.csv", heldout), *options({"id": "qid", "text": "reply"})]
    train += ["--field", "references=gold", "--test-field", "text=reply"]
    words = suggested(run(*train, fails=True).err)
    assert words[len(train) :][:2] == ["--test-field", "id=qid"]
    assert "first-best" in run(*words).err


@pytest.mark.parametrize(
    ("content", "more", "cause"),
    [
        ("id,text,s\n1,a,1\n1,b,x\n", {}, 'data row 2: "s" is "x", expected a number'),
        ('id,text,s\n1,a,"1,234"\n', {}, "decimals or thousands"),
        ("id;text;s\n1;a;1.234\n1;b;0,5\n", {}, "with a comma and with a point"),
        ("id,text,s\n1,a,1\n,b,2\n", {}, 'data row 2: "id" is empty'),
        ("id,text,s\n1,a,1\n1,b, c,2\n", {}, ":3: the row has 4 cells, and the header 3"),
        ('id,text,s\n1,a,1\n1,"b,2\n', {}, "unterminated quote"),
        ("id,text,score\n1,a,1\n", {}, 'no column "s".*are id, text, score'),
        ("id,text,s,s\n1,a,1,2\n", {}, 'more than one column named "s"'),
        ("id,text,s\n", {}, "no candidates"),
        ("", {}, "empty"),
        (b"id,text,s\n1,caf\xe9,1\n", {}, "--encoding"),
        ("id,text,s\n1,\"['a', 'b']\",1\n", {}, "arrays that were saved as text"),
        (
            "id,text,s,r\n1,a,1,x\n1,b,1,y\n",
            {"references": "r"},
            'differ in their ref.*"x" and "y"',
        ),
        ("id,text,s\n1,a,1\n", {"target": "s"}, "target is also given as a score"),
        ("id,text,s\n1,a,1\n", {"label": "s"}, 'no role "label"'),
        ('{"id": 1, "text": ["a", "b"], "s": [1]}', {}, 'record 1: "s" has 1 value for 2 texts'),
        ('{"id": 1, "text": ["a", "b"], "s": 1}', {}, "one value for the record"),
        ('{"id": 1, "text": [["a"]], "s": [1]}', {}, "more levels of arrays"),
        ('{"id":1,"text":["a"],"s":[1]}\n{"id":1,"text":"a"}', {}, "array in some records"),
        ('[{"id": 1, "text": ["a"], "s": [1]}, {"id"', {}, "Malformed JSON"),
        ('{"id": [1, 2], "text": ["a", "b"], "s": [1, 2], "x": 0}', {}, "an id is that of a list"),
        (b"ARROW1\0\0", {}, "Arrow or Feather file"),
        (b"PAR1 and nothing more", {}, "truncated or damaged"),
    ],
)
def test_what_is_refused(tmp_path, content, more, cause):
    with pytest.raises(lf.InputError, match=cause):
        read(saved(tmp_path, content), fields=SMALL | more)


def test_a_date_that_python_cannot_hold():
    dates = pa.array([1 << 60], pa.timestamp("us"))
    with pytest.raises(lf.InputError, match="a value cannot be read"):
        lf.read(lf.Input(pa.table({"t": [["a"]], "when": dates}), fields={"text": "t"}))


def test_options_that_would_be_ignored(run, dev):
    train = ["train", "--out", "m.json", "--nbest"]
    said = run(*train, write("a.csv", ROWS), *options(FLAT), "--ref", "dev.ref", fails=True).err
    assert "--ref takes the place of --field references" in said
    said = run(*train, "dev.nbest", "--format", "moses", *options(FLAT), fails=True).err
    assert "--field is for tables" in said


def test_further_sets_and_the_cache_take_the_fields(run, expected):
    heldout = tabular.rows(seed=2)
    train = ["train", "--nbest", write("a.csv", ROWS), *options(FLAT), "--out", "m.json"]
    first = run(*train, "--test-nbest", write("b.parquet", heldout)).err
    nested = [word.replace("--field", "--test-field") for word in options(NESTED)]
    second = run(*train, "--test-nbest", write("b.json", tabular.records(heldout)), *nested).err
    assert [x for x in first.splitlines() if "first-best" in x] == [
        x for x in second.splitlines() if "first-best" in x
    ]
    assert weights(lf.Input("a.csv", fields=FLAT), cache="cache") == expected
    with pytest.warns(lf.InputWarning, match='"tm" are not used'):
        assert "tm" not in weights(
            lf.Input("a.csv", fields=FLAT | {"feature": "lm"}), cache="cache"
        )


def test_on_a_cluster(tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        given = lf.Input(write(tmp_path / "a.parquet", ROWS), fields=FLAT)
        assert weights(given, scheduler=cluster) == expected


MODERN = "alpaca-de-en atis code-repair common-voice dates nfcorpus ted-mqm wmt22-systems"


@pytest.mark.parametrize("name", MODERN.split())
def test_real_sets_give_the_same_weights(real_data, tmp_path, name):
    path = real_data / f"modern/{name}.jsonl.gz"
    lines = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
    references = [f"ref{k}" for k in range(len(lines[0].get("references", ())))]
    features = list(lines[0].get("features", ()))
    singles = [key for key in ("id", "text", "score", "target", "source") if key in lines[0]]
    fields = {key: key for key in singles} | {"references": references, "feature": features}
    rows = [
        {key: line.get(key) for key in singles}
        | dict(zip(references, line.get("references", [None] * len(references)), strict=True))
        | line.get("features", {})
        for line in lines
    ]
    of_list = ["id", "source", *references]
    lists = [list(group) for _, group in groupby(rows, lambda row: row["id"])]
    records = [
        {key: x[0][key] if key in of_list else [row[key] for row in x] for key in rows[0]}
        for x in lists
    ]
    expected = weights(path)
    for file, items in ("a.csv", rows), ("a.parquet", rows), ("a.jsonl", records):
        assert weights(lf.Input(write(tmp_path / file, items), fields=fields)) == expected
