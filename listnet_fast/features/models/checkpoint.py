"""Finds a Hugging Face model, and checks that loading it runs no code. PyTorch is not imported."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ...errors import InputError, OptionError
from .checkpoint_files import PATTERNS, is_model_file, model_files
from .checksums import changed, folder_checksum, missing
from .options import CheckpointOptions
from .paths import absolute
from .run import Run

_COMMIT = re.compile(r"[0-9a-f]{40}")
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"


class Checkpoint(NamedTuple):
    """A folder with its checksum, or a name on the hub with its commit."""

    model: str
    sha256: str | None = None
    revision: str | None = None

    @classmethod
    def find(cls, options: CheckpointOptions, label: str, run: Run) -> Checkpoint:
        """The one that the options record, or else the one that they name today."""
        model, revision = options.model, options.revision
        if options.sha256 and not os.path.isdir(model):
            raise missing(model, label)
        if options.sha256 or (os.path.isdir(model) and revision is None):
            checksum = folder_checksum(model, model_files(model), run)
            if options.sha256 not in (None, checksum):
                raise changed(model, label)
            return cls(absolute(model), sha256=checksum)
        if revision is not None and _COMMIT.fullmatch(revision):
            return cls(model, revision=revision)
        if os.path.isdir(model):
            raise OptionError(f"--revision does not apply to the folder {model}")
        folder = run.once((_download, model, revision), lambda: _download(model, revision))
        return cls(model, revision=os.path.basename(folder))

    def folder(self) -> str:
        """Where its files are on this machine, once they have been fetched and checked."""
        folder = self.model if self.revision is None else _download(self.model, self.revision)
        self._check_plain(folder)
        return folder

    def refusal(self, cause: str) -> InputError:
        return _refusal(self.model, cause)

    def read_json(self, folder: str, name: str, usual: Any) -> Any:
        """One of its files, or `usual` if that is absent. The contents must have that type."""
        try:
            with open(os.path.join(folder, name), "rb") as file:
                contents = json.load(file)
        except FileNotFoundError:
            return usual
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"{name} is damaged ({error})") from None
        if not isinstance(contents, type(usual)):
            raise self.refusal(f"{name} is damaged")
        return contents

    def _check_plain(self, folder: str) -> None:
        """Refuses what would make transformers read a pickle, or files that are not recorded."""
        config = self.read_json(folder, "config.json", {})
        if os.path.exists(os.path.join(folder, "adapter_config.json")):
            raise self.refusal("it is an adapter; merge it into its base model and save that")
        if not config:
            raise self.refusal("it has no config.json")
        if config.get("quantization_config"):
            raise self.refusal("it is quantised; give the original, and --precision to save memory")
        weights = [_WEIGHTS]
        if not os.path.exists(os.path.join(folder, _WEIGHTS)):
            shards = self.read_json(folder, _INDEX, {}).get("weight_map")
            weights = list(map(str, shards.values())) if isinstance(shards, dict) else []
        plain = all(name.endswith(".safetensors") and is_model_file(name) for name in weights)
        if not weights or not plain or config.get("transformers_weights"):
            raise self.refusal(
                f"its weights are not in {_WEIGHTS} or shards of that, and a pickle such as "
                "pytorch_model.bin is never read. If you trust it, load it with transformers, "
                "call save_pretrained on it and its tokeniser, and give that folder"
            )


def _download(model: str, revision: str | None) -> str:
    """The hub's own cache keeps it, in a folder that is named after the commit."""
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class PatientBar(tqdm):  # type: ignore[type-arg]
        """It appears on a terminal once a download is long, and not for files that are at hand."""

        def __init__(self, *items: Any, **settings: Any) -> None:
            settings.pop("name", None)  # for the hub's own kind of bar
            settings.update(delay=2, leave=False, disable=None)
            super().__init__(*items, **settings)

    if os.path.isfile(model):
        raise _refusal(
            model, "it is a file; give its folder, or an n-gram model to --feature-model"
        )
    wanted = {"revision": revision, "allow_patterns": list(PATTERNS)}
    try:
        return str(snapshot_download(model, **wanted, tqdm_class=PatientBar))
    except Exception as error:  # the hub and its HTTP client have error types of their own
        with suppress(OSError, ValueError):  # some releases do not fall back on their cache
            return str(snapshot_download(model, **wanted, local_files_only=True))
        if revision is not None:
            cause = f"the hub does not give its revision {revision}"
        else:
            cause = "there is no such folder, and the hub does not give it"
        raise _refusal(model, f"{cause} ({first_line(error)})") from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _refusal(model: str, cause: str) -> InputError:
    return InputError(f'cannot load the model "{model}": {cause}')
