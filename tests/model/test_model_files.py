"""A model file of every released format opens whole and scores as it did."""

from pathlib import Path

from planted import write_lines

import listnet_fast as lf


def test_format_1(tmp_path):
    stored = Path(__file__).parent / "released/format-1.json"
    model = lf.Model.load(stored)
    assert model.to_json() == stored.read_text()
    lines = [
        "0 ||| the do@@ or. ||| LM0= -2 TM0= -4 -1 WT_the= 1 ||| -3",
        "0 ||| a gate ||| LM0= -4 TM0= 0 -3 ||| -5",
    ]
    (scores,) = lf.predict(model, write_lines(tmp_path / "nbest", lines))
    assert scores.tolist() == [-1 - 1 - 2 + 30 - 300 - 1000 + 10000, -2 - 6 + 20 - 500]
