"""Lists in and out: files and Python objects become a `Source` of batches."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._support.registry import Registry

if TYPE_CHECKING:
    from .base import FileFormat

# A file is in the first format that detects it.
FORMATS: Registry[type[FileFormat]] = Registry(
    "format",
    __name__,
    {
        "moses": "text.moses.Moses",
        "sockeye": "text.sockeye.Sockeye",
        "jsonl": "text.jsonl.JsonLines",
        "svmlight": "text.svmlight.Svmlight",
        "fairseq": "text.fairseq.Fairseq",
        "ctranslate2": "text.plain.ScoreAndText",
        "opennmt": "text.plain.TextAndScore",
        "plain": "text.plain.Plain",
    },
)
