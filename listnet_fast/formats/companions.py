"""The files that are read for a path of n-best lists, though no option names them."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .streams import Path

_RANK = re.compile(r"(\d{1,9})best_recog")
# Where ESPnet's ranks lie, seen from the folders that a user may name.
_PLACES = ("", "output.*", os.path.join("logdir", "output.*"))


class RankFolder(NamedTuple):
    """A folder of ESPnet's, such as 2best_recog, with one hypothesis for each utterance."""

    decoding: str  # the folder that stands for all its jobs and ranks
    rank: int
    path: str

    @property
    def numbers(self) -> list[int]:
        """Those in its path, which put job 2 before job 10, and the ranks likewise."""
        return [int(number) for number in re.findall(r"[0-9]+", self.path)]

    @property
    def text(self) -> str:
        return os.path.join(self.path, "text")

    @property
    def score(self) -> str:
        return os.path.join(self.path, "score")


def rank_folders(path: Path) -> list[RankFolder]:
    """Those in a folder, job by job in numeric order. `path` may also be one, or its text."""
    parent, name = os.path.split(path)
    if name == "text" and _RANK.fullmatch(os.path.basename(parent)):
        path = parent
    if not os.path.isdir(path):
        return []
    import glob

    path = os.path.normpath(path)
    if rank := _RANK.fullmatch(os.path.basename(path)):
        return [RankFolder(os.path.dirname(path), int(rank[1]), path)]
    for place in _PLACES:
        found = glob.glob(os.path.join(glob.escape(path), place, "*best_recog"))
        ranks = [(_RANK.fullmatch(os.path.basename(x)), x) for x in found]
        if folders := [RankFolder(path, int(rank[1]), x) for rank, x in ranks if rank]:
            return sorted(folders, key=lambda folder: folder.numbers)
    return []


def query_file(path: Path) -> str | None:
    """LightGBM's file with the size of each list, if there is one beside the data."""
    name = os.fspath(path)
    unpacked = re.sub(r"\.(gz|bz2|xz|zst)$", "", name)
    return next(filter(os.path.isfile, [f"{name}.query", f"{unpacked}.query"]), None)


def files_behind(path: Path) -> list[Path]:
    """The files whose content makes the lists at this path."""
    if folders := rank_folders(path):
        return [x for folder in folders for x in (folder.text, folder.score) if os.path.exists(x)]
    query = query_file(path)
    return [path, query] if query else [path]
