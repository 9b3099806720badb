"""Weights from a decoder's files, and a model's weights for a decoder."""

from __future__ import annotations

import os
import re

import numpy as np

from ..errors import InputError
from ..formats.schema import UNLABELLED
from ..formats.streams import Path, name_of, read_chunks, read_utf8
from ..scorers.linear import Scorer, Weights
from .model import Model

FORMATS = ("ini", "dense", "sparse", "pairs", "cdec")


def read_weights(path: Path) -> Weights:
    """Starting weights from a model or from any kind of weights file."""
    from ..formats import weights as files

    data, name = read_utf8(path), name_of(path)
    if data.lstrip().startswith(b"{"):
        return Model.parse(data, name).weights
    weights = files.parse_weights(data.decode(), name)
    if not weights:
        raise InputError(f"{name}: the file holds no weights")
    return weights


def is_moses_ini(path: Path) -> bool:
    """Whether there is a file with a section besides [weight]."""
    if path == "-" or not os.path.isfile(path):
        return False
    return re.search(rb"(?m)^[ \t]*\[(?!weight\])[-\w]+\]", b"".join(read_chunks(path))) is not None


def decoder_weights(model: Model, form: str = "ini", moses_ini: Path | None = None) -> str:
    """The text of a weights file for a decoder, as the `weights` command writes it.

    Args:
        model: One that was trained with `decoder_only` and without `add`.
        form: "ini", "dense", "sparse", "pairs" or "cdec"; docs/moses.md shows each.
        moses_ini: A moses.ini, of which the text is then a copy with the new weights.
    """
    from ..formats import weights as files

    if form not in FORMATS:
        raise InputError(f'there is no weights format "{form}"; choose from {", ".join(FORMATS)}')
    if moses_ini is not None and form != "ini":
        raise InputError(f"--moses-ini goes with the format ini, not {form}")
    if type(model.scorer) is not Scorer:
        raise InputError("the model is a network, and a decoder takes only linear weights")
    built_in = [name for name in model.weights if name.startswith("@")]
    built_in += [spec.kind for spec in model.preprocessing.features]
    if UNLABELLED in built_in:
        raise InputError("a weights file needs names, and the lists' features have no labels")
    if built_in:
        raise InputError(
            f"the model uses {built_in[0]}, which a decoder does not have; "
            "train it with --decoder-only and without --add"
        )
    required = set(model.required)
    dense: dict[str, list[float]] = {}
    sparse: dict[str, list[float]] = {}
    for name, value in model.weights.items():
        if isinstance(value, list):
            dense[name] = value
        else:
            (dense if name in required or "_" not in name else sparse)[name] = [value]
    if form == "dense":
        return files.dense_text(dense)
    if form != "ini":
        chosen = sparse if form == "sparse" else dense | sparse
        return files.column_text(chosen, "=" if form == "pairs" else " ")
    # The decoder's beam and its untuneable weights assume the scale that mert-moses.pl gives.
    norm = float(np.abs(np.concatenate([[], *dense.values()])).sum())
    if norm and not model.training.get("freeze"):
        dense, sparse = (
            {name: [x / norm for x in values] for name, values in part.items()}
            for part in (dense, sparse)
        )
    if moses_ini is None:
        return files.ini_text(dense, sparse)
    return files.ini_text(dense, sparse, read_utf8(moses_ini).decode(), name_of(moses_ini))
