"""What the commands write for a table: the user's records, with new columns."""

import json
from pathlib import Path

import pytest
import tabular
from tabular import FLAT, NESTED, load, options, write

import listnet_fast as lf
from listnet_fast.formats.tables import table

ROWS = tabular.rows()
LISTS = [ROWS[start : start + 6] for start in range(0, len(ROWS), 6)]
RESCORE = ["rescore", "--model", "m.json", "--nbest"]
SUFFIXES = ["csv", "tsv", "parquet", "json", "jsonl"]


@pytest.fixture(autouse=True)
def model(run, monkeypatch):
    monkeypatch.setattr(table, "_BATCH_BYTES", 5000)
    Path("m.json").write_text('{"format": 1, "weights": {"lm": 1, "tm": 0}}')


def best_first(rows):
    return sorted(rows, key=lambda row: -row["lm"])


def spelled(records):
    return [{key: str(value) for key, value in record.items()} for record in records]


@pytest.mark.parametrize("given", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("wanted", SUFFIXES)
def test_the_best_row_of_each_list(run, given, wanted):
    run(*RESCORE, write(f"in.{given}", ROWS), *options(FLAT), "--out", f"out.{wanted}")
    best = [best_first(rows)[0] for rows in LISTS]
    marked = [row | {"listnet_score": row["lm"], "listnet_rank": 1} for row in best]
    assert spelled(load(f"out.{wanted}")) == spelled(marked)


def test_all_rows_of_interleaved_lists(run):
    by_rank = [row for rank in range(6) for row in reversed(ROWS[rank::6])]
    lines = run(*RESCORE, write("in.parquet", by_rank), *options(FLAT), "--reorder").lines
    assert list(map(json.loads, lines)) == [
        row | {"listnet_score": row["lm"], "listnet_rank": rank}
        for rows in LISTS
        for rank, row in enumerate(best_first(rows), 1)
    ]


@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet"])
def test_every_record_is_kept_with_its_choice(run, suffix):
    records = tabular.records(ROWS)
    records[2]["replies"] = records[-1]["replies"] = []
    path = write(f"in.{suffix}", records)
    run(*RESCORE, path, *options(NESTED), "--reorder", "--out", f"out.{suffix}")
    found = load(f"out.{suffix}")
    for record, marked in zip(records, found, strict=True):
        scores = [reply["lm"] for reply in record["replies"]]
        index = scores.index(max(scores)) if scores else None
        assert marked == record | {
            "listnet_text": record["replies"][index]["text"] if scores else None,
            "listnet_index": index,
            "listnet_score": max(scores, default=None),
            "listnet_scores": scores,
            "listnet_ranks": [sorted(scores, reverse=True).index(x) + 1 for x in scores],
        }
    with pytest.warns(lf.InputWarning):
        chosen = lf.choose("m.json", lf.Input(path, fields=NESTED))
    assert chosen == [marked["listnet_text"] or "" for marked in found]


def test_scores_follow_the_rows_of_a_table_in_memory():
    by_rank = [row for rank in range(6) for row in reversed(ROWS[rank::6])]
    scores = lf.predict_rows("m.json", lf.Input(by_rank, fields=FLAT))
    assert scores.tolist() == [row["lm"] for row in by_rank]


def test_no_cell_becomes_a_formula(run):
    texts = ["=1+1", "+a", "- item", "@x", " =1", "\t1", "-1.5", "a\rb", "a=b"]
    rows = [
        {"id": k, "text": text, "lm": -1, "tm": 0, "=head": text} for k, text in enumerate(texts)
    ]
    fields = options({"id": "id", "text": "text", "feature": ["lm", "tm"]})
    said = run(*RESCORE, write("in.jsonl", rows), *fields, "--out", "out.csv").err
    assert "13 cells start like a formula" in said
    safe = [f"'{text}" for text in texts[:6]] + texts[6:]
    assert [(x["text"], x["'=head"], x["lm"]) for x in load("out.csv")] == [
        (x, x, "-1") for x in safe
    ]
    run(*RESCORE, "in.jsonl", *fields, "--out", "out.jsonl")
    assert [row["text"] for row in load("out.jsonl")] == texts


def test_a_spreadsheets_dialect_is_kept(run):
    Path("in.csv").write_text("\ufeffid;text;lm;tm;zip\n1;a;-0,5;0;007\n1;b;0,25;0;008\n", "utf-8")
    fields = options({"id": "id", "text": "text", "feature": ["lm", "tm"]})
    assert run(*RESCORE, "in.csv", *fields).lines == [
        "\ufeffid;text;lm;tm;zip;listnet_score;listnet_rank",
        "1;b;0,25;0;008;0,25;1",
    ]


def test_score_oracle_and_features_follow_the_rows(run):
    by_rank = [row for rank in range(6) for row in ROWS[rank::6]]
    ours, path = write("ours.jsonl", tabular.our_lines(by_rank)), write("in.csv", by_rank)
    assert run("score", "--nbest", path, *options(FLAT)).out == run("score", "--nbest", ours).out
    run("oracle", "--nbest", path, *options(FLAT), "--out", "best.jsonl")
    best = [json.loads(line)["text"] for line in run("oracle", "--nbest", ours).lines]
    assert [row["reply"] for row in load("best.jsonl")] == best
    Path("places").write_text("".join(f"{k}\n" for k in range(len(ROWS))))
    added = ["--add", "length", "--feature", "place=places", "--out", "more.jsonl"]
    run("features", "--nbest", path, *options(FLAT), *added)
    assert [(x["reply"], x["place"], x["length"]) for x in load("more.jsonl")] == [
        (row["reply"], k, len(row["reply"].split())) for k, row in enumerate(by_rank)
    ]
    run("features", "--nbest", write("in.json", tabular.records(ROWS)), *options(NESTED), *added)
    assert load("more.jsonl")[1]["place"] == list(range(6, 12))
