"""A feature whose parameters lie in a file beside the model, which knows it by its checksum."""

from __future__ import annotations

import hashlib

from ...errors import InputError
from ...lists.preprocessing import FeatureSpec
from ..base import Feature
from .options import FileOptions, Runtime


class FileFeature(Feature):
    Options = FileOptions

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        self.path: str = self.options.path
        digest = hashlib.sha256()
        with open(self.path, "rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        if self.options.sha256 not in (None, digest.hexdigest()):
            raise InputError(f"{self.path} has changed since the model was trained with it")
        self.spec = self.spec._replace(options={**self.spec.options, "sha256": digest.hexdigest()})
