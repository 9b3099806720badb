"""Files with one number per hypothesis."""

from __future__ import annotations

import codecs

import numpy as np

from .._kernels.numbers import line_numbers
from .._kernels.words import SLACK
from ..arrays import Doubles
from ..errors import InputError, at
from .faults import quoted
from .streams import Path, name_of, read_chunks


def read_column(path: Path, count: int, encoding: str = "utf-8", finite: bool = False) -> Doubles:
    """The `count` numbers of a file. Blank lines are allowed only after the last."""
    name = name_of(path)
    data = b"".join(read_chunks(path, encoding)).removeprefix(codecs.BOM_UTF8).rstrip()
    values = line_numbers(data + b"\n" * bool(data) + bytes(SLACK))
    bad = ~np.isfinite(values) if finite else np.isnan(values)
    if bad.any():
        line = int(bad.argmax())
        found = quoted(data.split(b"\n", line + 1)[line].strip())
        raise at(name, line + 1, f"the line is {found}, expected one {'finite ' * finite}number")
    if len(values) != count:
        raise InputError(
            f"{name}: {len(values):,} numbers for {count:,} hypotheses; expected one each"
        )
    return values
