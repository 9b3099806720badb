"""Planted lists, written as each speech toolkit would."""

import json
from pathlib import Path

import planted
from planted import write_lines
from rapidfuzz.distance import Levenshtein


class Speech:
    """`rows` are (utterance, rank, text, score, cost). The cost tells the quality."""

    def __init__(self, seed, lists=24, size=12, ragged=True):
        made = planted.make(seed, lists, size if ragged else 2 * size)
        self.refs = made.refs
        self.keys = [f"{k % 3}-{70 + k % 2}-{k:04d}" for k in range(lists)]
        self.rows = [
            (key, rank, text, total, round(2 * x[1] - x[0], 4))
            for key, *own in zip(self.keys, made.texts, made.totals, made.features, strict=True)
            for rank, text, total, x in zip(
                range(1, size + 1), own[0], own[1].tolist(), own[2].tolist(), strict=False
            )
        ]
        self.first = [text for _, rank, text, *_ in self.rows if rank == 1]

    def wer(self, texts):
        pairs = [(text.split(), ref.split()) for text, ref in zip(texts, self.refs, strict=True)]
        edits = sum(Levenshtein.distance(*pair) for pair in pairs)
        return 100 * edits / sum(len(ref) for _, ref in pairs)

    def keyed_refs(self, path):
        return write_lines(path, map(" ".join, zip(self.keys, self.refs, strict=True)))

    def trn(self, path, speaker=""):
        pairs = zip(self.refs, self.keys, strict=True)
        return write_lines(path, (f"{ref}\t({speaker}{key})" for ref, key in pairs))

    def manifest(self, path):
        lines = (json.dumps({"audio_filepath": "a.wav", "text": ref}) for ref in self.refs)
        return write_lines(path, lines)

    def kaldi(self, path):
        return write_lines(path, (f"{key}-{rank} {text} " for key, rank, text, *_ in self.rows))

    def costs(self, path, column=4):
        return write_lines(path, (f"{row[0]}-{row[1]} {row[column]}" for row in self.rows))

    def nemo(self, path):
        return write_lines(path, (f"{text}\t{score}" for _, _, text, score, _ in self.rows))

    def espnet(self, path, jobs=2):
        for key, rank, text, score, _ in self.rows:
            job = 1 + self.keys.index(key) * jobs // len(self.keys)
            folder = Path(path, "logdir", f"output.{job}", f"{rank}best_recog")
            folder.mkdir(parents=True, exist_ok=True)
            device = ", device='cuda:0'" if job == 2 else ""
            for name, value in (("text", text), ("score", f"tensor({score:.4f}{device})")):
                with open(folder / name, "a", encoding="utf-8") as file:
                    print(key, value, file=file)
        return Path(path)

    def mlm(self, path, column=3):
        """Members are sorted as strings, which puts hyp_10 before hyp_2."""
        document = {key: {"ref": ref} for key, ref in zip(self.keys, self.refs, strict=True)}
        for row in sorted(self.rows, key=lambda row: str(row[1])):
            document[row[0]][f"hyp_{row[1]}"] = {"score": row[column], "text": f" {row[2]}"}
        return write_lines(path, [json.dumps(document, indent=2)])
