"""Which files of a Hugging Face model decide its values. Only these are fetched and checksummed."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

# Settings, the files of tokenisers, and weights that are plain tensors.
PATTERNS = (
    *("*.json", "*.jinja"),
    *("*.txt", "*.model", "*.spm", "*.codes", "*.bpe", "*.tokenizer", "*.tiktoken"),
    "model*.safetensors",
)
MODULE_FOLDERS = "[0-9]_*"  # where a sentence-embedding model keeps its pooling and projection


def is_model_file(name: str) -> bool:
    """For a path from the model's folder."""
    folder, name = os.path.split(name)
    if folder and (os.sep in folder or not fnmatchcase(folder, MODULE_FOLDERS)):
        return False
    return not name.startswith(".") and any(fnmatchcase(name, each) for each in PATTERNS)


def model_files(folder: str) -> list[str]:
    """Their paths from the folder, in order."""
    names = []
    for entry in os.scandir(folder):
        names.append(entry.name)
        if entry.is_dir() and fnmatchcase(entry.name, MODULE_FOLDERS):
            names += [os.path.join(entry.name, name) for name in os.listdir(entry)]
    found = filter(is_model_file, names)
    return sorted(name for name in found if os.path.isfile(os.path.join(folder, name)))
