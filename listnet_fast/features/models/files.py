"""A feature whose parameters lie in a file beside the model, which knows it by its checksum."""

from __future__ import annotations

import os

from ...lists.preprocessing import FeatureSpec
from .base import ModelFeature
from .checksums import changed, check_regular, file_checksum, missing
from .options import FileOptions, Runtime
from .paths import absolute


class FileFeature(ModelFeature):
    Options = FileOptions

    def __init__(self, spec: FeatureSpec, runtime: Runtime) -> None:
        super().__init__(spec, runtime)
        self.path: str = self.options.path
        if self.options.sha256 and not os.path.exists(self.path):
            raise missing(self.path, self.label)
        check_regular(self.path)
        self.checksum = file_checksum(self.path, runtime.run)
        if self.options.sha256 not in (None, self.checksum):
            raise changed(self.path, self.label)
        self.record(path=absolute(self.path), sha256=self.checksum)
