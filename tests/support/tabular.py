"""Made-up candidates with scores, and the same ones as each kind of table."""

import csv
import json
from itertools import groupby
from pathlib import Path

import planted
import pyarrow as pa
import pyarrow.parquet as pq

FLAT = {"id": "qid", "text": "reply", "references": "gold", "feature": ["lm", "tm"]}
NESTED = {
    "text": "replies.text",
    "references": "gold",
    "feature": ["replies.lm", "replies.tm"],
}


def options(fields):
    pairs = [(role, [names] if isinstance(names, str) else names) for role, names in fields.items()]
    return [
        word for role, names in pairs for name in names for word in ("--field", f"{role}={name}")
    ]


def rows(seed=1, size=6):
    """One for each candidate."""
    lists = planted.make(seed=seed)
    return [
        {"qid": number, "reply": text, "lm": x[0], "tm": x[1], "gold": lists.refs[number]}
        for number, texts in enumerate(lists.texts)
        for text, x in zip(texts[:size], lists.features[number].tolist(), strict=False)
    ]


def records(flat):
    """One for each list, with an array of objects."""
    found = []
    for number, group in groupby(flat, lambda row: row["qid"]):
        group = list(group)
        replies = [{"text": row["reply"], "lm": row["lm"], "tm": row["tm"]} for row in group]
        found.append({"qid": number, "gold": group[0]["gold"], "replies": replies})
    return found


def our_lines(flat):
    return [
        {
            "id": row["qid"],
            "text": row["reply"],
            "features": {"lm": row["lm"], "tm": row["tm"]},
            "references": row["gold"],
        }
        for row in flat
    ]


def write(path, items):
    """As the kind of file that the name shows."""
    path = Path(path)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(items), path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(items, indent=1), "utf-8")
    elif path.suffix == ".jsonl":
        path.write_text("".join(f"{json.dumps(item)}\n" for item in items), "utf-8")
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            delimiter = "\t" if path.suffix == ".tsv" else ","
            writer = csv.DictWriter(file, list(items[0]), delimiter=delimiter)
            writer.writeheader()
            writer.writerows(items)
    return path


def load(path):
    path = Path(path)
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(newline="", encoding="utf-8") as file:
        if path.suffix in (".csv", ".tsv"):
            return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))
        return json.load(file) if path.suffix == ".json" else list(map(json.loads, file))
