"""The file of a feature model: safetensors, with one JSON object among its metadata."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import zlib
from types import ModuleType
from typing import IO, Any, NamedTuple

import numpy as np

from ..._support.members import Members
from ...errors import InputError, ListnetError, quoted
from ...formats.streams import Path
from . import MODELS
from .splitting import Splitter
from .tensors import Arrays

FORMAT = 1
_KEY = "listnet_fast.feature_model"
_LONGEST_HEADER = 1 << 20


class Header(NamedTuple):
    kind: str
    splitters: tuple[Splitter, Splitter]  # for the source and the target
    training: dict[str, Any]  # the options and the held-out results, for people to read


def kind_of(path: Path) -> str | None:
    """The kind of model in a file from train-feature, or None for any other file.

    It reads the header alone. A damaged one, or one from a later release, is an `InputError`.
    """
    found = _read_header(path)
    return found[0].kind if found else None


def read(path: Path) -> tuple[Header, Arrays]:
    """The contents, exactly as they were written."""
    found = _read_header(path)
    if found is None:
        raise InputError(f"{os.fspath(path)} is not a file from train-feature")
    header, checksum = found
    safetensors = library()
    try:
        arrays: Arrays = safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError, ValueError) as error:
        raise damaged(path, str(error)) from None
    if _checksum(header, arrays) != checksum:
        raise damaged(path, "its checksum is wrong")
    return header, arrays


def write(output: IO[bytes], header: Header, arrays: Arrays) -> None:
    """Equal contents give equal bytes."""
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    members = {"format": FORMAT, **_members(header), "crc32": _checksum(header, arrays)}
    safetensors = library()
    with tempfile.TemporaryDirectory() as folder:  # `save` would hold two more copies in memory
        path = os.path.join(folder, "model")
        try:
            safetensors.numpy.save_file(arrays, path, {_KEY: json.dumps(members)})
        except safetensors.SafetensorError as error:
            raise InputError(
                f"cannot write the model in {tempfile.gettempdir()} ({error}); "
                "set TMPDIR to a folder with room"
            ) from error
        with open(path, "rb") as saved:
            shutil.copyfileobj(saved, output)


def damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{os.fspath(path)} is cut short or damaged ({cause}); copy it again or train it again"
    )


def library() -> ModuleType:
    """safetensors, imported on first use."""
    try:
        import safetensors.numpy
    except ImportError as error:
        raise ListnetError("feature models need safetensors: pip install safetensors") from error
    module: ModuleType = safetensors
    return module


def _members(header: Header) -> dict[str, Any]:
    source, target = (splitter._asdict() for splitter in header.splitters)
    return {"kind": header.kind, "source": source, "target": target, "training": header.training}


def _checksum(header: Header, arrays: Arrays) -> int:
    checksum = zlib.crc32(json.dumps(_members(header)).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def _read_header(path: Path) -> tuple[Header, int] | None:
    """With its checksum. A safetensors file starts with the length of its JSON, in 8 bytes."""
    with open(path, "rb") as file:
        length = int.from_bytes(file.read(8), "little")
        text = file.read(min(length, _LONGEST_HEADER))
    if not text.startswith(b"{") or f'"{_KEY}"'.encode() not in text:
        return None
    try:
        data = json.loads(json.loads(text)["__metadata__"][_KEY])
        version = data["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path, "its header cannot be read") from None
    if version != FORMAT:
        raise InputError(
            f"{os.fspath(path)} has the format {quoted(str(version))}, and this release reads "
            f"{FORMAT}; upgrade listnet-fast, or train it again"
        )
    try:
        known = ("format", "kind", "source", "target", "training", "crc32")
        members = Members(data, "its header", known)
        kind = members.get("kind", "")
        if kind not in MODELS:
            raise InputError(f"the kind {quoted(kind)} is unknown")
        splitters = Splitter.from_json(data.get("source")), Splitter.from_json(data.get("target"))
        return Header(kind, splitters, members.get("training", {})), members.get("crc32", 0)
    except InputError as error:
        raise damaged(path, str(error)) from None
