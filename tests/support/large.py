"""Lists that make several shards, and ways to hold them to the result of the plain run."""

import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import planted

from listnet_fast.formats import base as source

TRAIN = ("train", "--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "model.json")


def shrink(monkeypatch):
    """Makes batches and shards so small that the planted lists fill many."""
    monkeypatch.setattr(source, "BATCH_BYTES", 6000)
    monkeypatch.setattr("listnet_fast.loading.building._SHARD_BYTES", (13_000, 15_000))


def add_sparse(dev, names):
    """Gives the lines features that come and go; the first lists have none."""
    random = np.random.default_rng(0)

    def extended(number, line):
        head, total = line.rsplit(" ||| ", 1)
        drawn = random.choice(names, 2 * (number > 200), replace=False)
        return f"{head}{''.join(f' s_{k}= {1 + k % 3}' for k in drawn)} ||| {total}"

    planted.write_lines(dev.files.nbest, [extended(*pair) for pair in enumerate(dev.lines())])


def model(run, *options):
    """The model's bytes, and the summary without its notes on storage."""
    said = run(*TRAIN, *options).err.splitlines()
    said = [line for line in said if "from the cache" not in line and "from disk" not in line]
    said = [line for line in said if not re.search(r", after \d+ s$", line)]
    return Path("model.json").read_bytes(), said


def contents(lists):
    """All that `Lists` holds, in a form that can be compared."""
    merged = lists.merged()
    found = {f"shard {field.name}": getattr(merged, field.name) for field in fields(merged)}
    found |= {field.name: getattr(lists, field.name) for field in fields(lists)}
    counts = lists.counts._replace(cached=0, on_disk=0)
    return found | {
        "shards": None,
        "origin": None,
        "counts": counts,
        "metric": (type(lists.metric), vars(lists.metric)),
        "sparse_names": list(lists.sparse_names),
    }
