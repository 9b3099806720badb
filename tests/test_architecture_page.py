"""The examples of docs/architecture.md work as the page says."""

import re
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast._support import options
from listnet_fast._support.texts import Texts
from listnet_fast.features import FEATURES, base
from listnet_fast.formats import FORMATS
from listnet_fast.formats.base import FileFormat
from listnet_fast.formats.memory import MemorySource
from listnet_fast.formats.schema import ColumnGroup
from listnet_fast.lists.preprocessing import FeatureSpec

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")


@pytest.fixture
def register(monkeypatch):
    """Runs the example that defines a class, and gives that class its line in a registry."""
    names = vars(options) | {"np": np, "Feature": base.Feature}
    names |= {each.__name__: each for each in (FileFormat, MemorySource, ColumnGroup, Texts)}

    def add(registry, name, member):
        examples = re.findall(r"```python\n(.*?)```", PAGE, re.S)
        exec(next(code for code in examples if f"class {member}(" in code), names)
        monkeypatch.setattr(f"{registry._package}.base.{member}", names[member], raising=False)
        monkeypatch.setattr(registry, "_homes", {name: f"base.{member}", **registry._homes})

    return add


def test_a_feature_with_settings(register, run):
    register(FEATURES, "count", "Count")
    lists = lf.Candidates([["it is so", "it is not"]] * 20, targets=[[0, 1]] * 20)
    lf.fit(lf.read(lists, add=FeatureSpec("count", "nots", {"word": "not"}))).save("m.json")
    write_lines("nbest", ["0 ||| so it is ||| x= 1", "0 ||| not at all ||| x= 1"])
    assert run("rescore", "--model", "m.json", "--nbest", "nbest").lines == ["not at all"]


def test_a_format(register, run):
    register(FORMATS, "npz", "Npz")
    np.savez("lists.npz", texts=["a", "b", "c"], lm=[1.0, 2.0, 0.0], bounds=[0, 2, 3])
    lf.Model({"lm": 1}).save("m.json")
    assert run("rescore", "--model", "m.json", "--nbest", "lists.npz").lines == ["b", "c"]
