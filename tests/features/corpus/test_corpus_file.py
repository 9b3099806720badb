"""A model's file is recognised, and whatever is wrong with it gives a clear error."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from safetensors import SafetensorError
from safetensors.numpy import save_file

from listnet_fast._kernels.numbering import text_hashes
from listnet_fast._support.texts import Texts
from listnet_fast.errors import InputError
from listnet_fast.features.corpus import file
from listnet_fast.features.corpus.models.maxent import hashed

from .made_language import load


def test_only_our_files_have_a_kind(trained, tmp_path):
    assert [file.kind_of(trained(kind).path) for kind in ("ibm", "dwl")] == ["ibm", "dwl"]
    other = tmp_path / "other"
    save_file({"weights": np.ones(3)}, other, {"format": "pt"})
    for data in (other.read_bytes(), b"", b"\n\\data\\\nngram 1=3\n", pickle.dumps({"a": 1})):
        other.write_bytes(data)
        assert file.kind_of(other) is None
        with pytest.raises(InputError, match="other is not a file from train-feature"):
            load(other)


def test_a_cut_or_changed_file_is_refused(trained, tmp_path):
    data, path = trained("ibm").path.read_bytes(), tmp_path / "broken"
    places = np.unique(np.geomspace(60, len(data) - 1, 60).astype(int))
    flipped = [data[:k] + bytes([data[k] ^ 1]) + data[k + 1 :] for k in places]
    for broken in (*(data[:k] for k in places), *flipped, data + b"\n"):
        path.write_bytes(broken)
        with pytest.raises(InputError, match=r"broken (is cut short or damaged|has the format)"):
            load(path)


def test_a_full_temporary_folder_is_named(trained, monkeypatch):
    def fail(*_):
        raise SafetensorError("No space left on device")

    header, arrays = file.read(trained("ibm").path)
    monkeypatch.setattr("safetensors.numpy.save_file", fail)
    with pytest.raises(InputError, match=r"No space left on device.*set TMPDIR"):
        file.write(io.BytesIO(), header, arrays)


def test_a_later_format_asks_for_an_upgrade(trained, tmp_path):
    data = trained("ibm").path.read_bytes().replace(rb"\"format\": 1", rb"\"format\": 2")
    (tmp_path / "later").write_bytes(data)
    with pytest.raises(InputError, match='format "2", and this release reads 1; upgrade'):
        file.kind_of(tmp_path / "later")


def test_tensors_that_do_not_fit_are_refused_even_with_a_right_checksum(trained, kind, tmp_path):
    header, arrays = file.read(trained(kind).path)

    def misfits(name, array):
        yield None
        yield array.astype(np.float64)
        yield array[None]
        if name != "source_hashes":  # any hashes will do
            yield array[:-1]
            yield np.full_like(array, {"f": np.nan, "u": 200, "i": -2}[array.dtype.kind])
        if array.dtype == np.int32:
            yield np.full_like(array, 10**6)

    for name, array in arrays.items():
        if name.startswith(("backward.", "model1.")):  # the same code reads their twins
            continue
        for misfit in misfits(name, array):
            changed = {key: x for key, x in {**arrays, name: misfit}.items() if x is not None}
            with (tmp_path / "misfit").open("wb") as output:
                file.write(output, header, changed)
            with pytest.raises(InputError, match=r"misfit is cut short or damaged \(the tensor "):
                load(tmp_path / "misfit")


def test_the_hashes_that_files_rely_on_stay_the_same():
    """Whoever changes one must raise `file.FORMAT`."""
    texts = Texts.of(["a b ", "twelve bytes", "a sentence of more than sixteen bytes "])
    assert text_hashes(texts).tolist() == [
        -2431745966313877115,
        -3060454142732913151,
        677742165793828598,
    ]
    assert hashed(2, np.array([3, 4]), np.array([5, 6])).tolist() == [463902187, 821611013]


def test_scoring_and_the_lexicons_need_no_pytorch(corpus_files, tmp_path):
    program = """
import sys
sys.modules["torch"] = None
from listnet_fast import cli
from listnet_fast.features.corpus import MODELS, feature
[MODELS[kind] for kind in MODELS]
for kind in ("ibm", "dwl", "sdwl", "soul"):
    print(cli.run(["train-feature", "--kind", kind, "--epochs", "1", *sys.argv[1:]]))
"""
    options = ["--src", corpus_files[0], "--tgt", corpus_files[1], "--out", tmp_path / "model"]
    done = subprocess.run([sys.executable, "-c", program, *options], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "0", "0", "1"], done.stderr
    assert done.stderr.endswith(
        "need PyTorch for training: run pip install '.[neural]' in the checkout\n"
    )
