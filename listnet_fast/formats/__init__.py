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
        "parquet": "tables.format.Parquet",
        "mlm-scoring": "speech.mlm.MlmScoring",
        "sockeye": "text.sockeye.Sockeye",
        "json": "tables.format.Json",
        "jsonl": "text.jsonl.JsonLines",
        "svmlight": "text.svmlight.Svmlight",
        "lightgbm": "text.svmlight.LightGbm",
        "fairseq": "text.fairseq.Fairseq",
        "kaldi": "speech.kaldi.Kaldi",
        "espnet": "speech.espnet.Espnet",
        "ctranslate2": "text.plain.ScoreAndText",
        "opennmt": "text.plain.TextAndScore",
        "nemo": "text.plain.TextAndScore",
        "plain": "text.plain.Plain",
        "csv": "tables.format.Csv",
    },
)
