"""Where the files of features are. In memory their paths are absolute, so that any working
directory will do. In a model file they start from its folder, so that both can move together."""

from __future__ import annotations

import os
from collections.abc import Callable

from ...formats.streams import Path
from ...lists.preprocessing import FeatureSpec, Preprocessing


def absolute(path: str) -> str:
    """Links are kept, since one may move along with the model file. Only ".." must follow them."""
    return os.path.realpath(path) if os.pardir in path.split(os.sep) else os.path.abspath(path)


def local_path(spec: FeatureSpec, folder: str = "") -> str | None:
    """That of a feature's file or folder, as seen from `folder`; None if it has none."""
    options = spec.options
    path = options.get("path", options.get("model"))
    if not isinstance(path, str):
        return None
    path = os.path.join(folder, path)
    if "path" in options or "sha256" in options:
        return path
    return path if "revision" not in options and os.path.isdir(path) else None


def for_file(preprocessing: Preprocessing, model_file: Path | None) -> Preprocessing:
    """With paths from the folder of a model file that is being written."""
    folder = _folder_of(model_file, "/dev/stdout")
    return _with_paths(preprocessing, "", lambda path: _relative(absolute(path), folder))


def from_file(preprocessing: Preprocessing, model_file: Path | None) -> Preprocessing:
    """With absolute paths, from those of a model file that has been read."""
    return _with_paths(preprocessing, _folder_of(model_file, "/dev/stdin"), os.path.normpath)


def _with_paths(
    preprocessing: Preprocessing, folder: str, convert: Callable[[str], str]
) -> Preprocessing:
    specs = []
    for spec in preprocessing.features:
        if (path := local_path(spec, folder)) is not None:
            name = "path" if "path" in spec.options else "model"
            spec = spec._replace(options={**spec.options, name: convert(path)})
        specs.append(spec)
    return preprocessing._replace(features=tuple(specs))


def _folder_of(file: Path | None, standard_stream: str) -> str:
    """That of a model file. The working directory stands in for that of a pipe or a terminal."""
    path = standard_stream if file == "-" else file
    if path is None:
        return os.getcwd()
    real = os.path.realpath(path)
    is_new = file != "-" and not os.path.exists(path)
    return os.path.dirname(real) if is_new or os.path.isfile(real) else os.getcwd()


def _relative(path: str, folder: str) -> str:
    """The way from `folder`, which has no links, up to where `path` branches off, and down it."""
    branch = os.path.dirname(path)
    while os.path.commonpath([real := os.path.realpath(branch), folder]) != real:
        branch = os.path.dirname(branch)
    return os.path.relpath(os.path.join(real, os.path.relpath(path, branch)), folder)
