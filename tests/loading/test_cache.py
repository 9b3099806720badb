"""--cache: the same lists with no parsing, never stale, and safe from any file."""

import json
import os
import zlib
from pathlib import Path

import numpy as np
import pytest
from large import TRAIN, add_sparse, contents, model, shrink
from planted import write_lines

import listnet_fast as lf
from listnet_fast import api
from listnet_fast.errors import InputError
from listnet_fast.executors.store import Record
from listnet_fast.formats.candidates import Candidates
from listnet_fast.loading import cache, cache_file, fingerprints, load

CACHED = (*TRAIN, "--pure", "--cache", "cache")
HIT = "came from the cache"


def entry():
    (path,) = Path("cache").iterdir()
    return path


@pytest.mark.parametrize("sparse", [0, 9, 300])
def test_the_cache_gives_back_everything_without_reading(dev, tmp_path, monkeypatch, sparse):
    shrink(monkeypatch)
    if sparse:
        add_sparse(dev, sparse)
    options = {"metric": "chrf++", "lowercase": True, "add": "consensus-bleu"}
    expected = contents(lf.read(dev.files, **options))
    options["cache"] = tmp_path / "new" / "cache"
    np.testing.assert_equal(contents(lf.read(dev.files, **options)), expected)
    monkeypatch.delattr(load, "prepare")
    np.testing.assert_equal(contents(lf.read(dev.files, **options)), expected)


@pytest.mark.parametrize(
    "option",
    [
        ("--metric", "chrf"),
        ("--tokenize", "char"),
        ("--lowercase",),
        ("--subwords", "keep"),
        ("--add", "per-token"),
        ("--decoder-only",),
        ("--encoding", "latin-1"),
        ("--ref", "dev.ref"),
        ("--nbest", "dev.nbest"),
        ("--extra-nbest", "test.nbest", "--extra-ref", "test.ref"),
    ],
    ids=lambda option: option[0],
)
def test_other_options_get_a_file_of_their_own(run, dev, heldout, option):
    run(*CACHED)
    assert HIT not in run(*CACHED, *option).err
    assert HIT in run(*CACHED, *option).err
    assert HIT in run(*CACHED, "--seed", 3, "--l2", 1, "--threads", 1).err


@pytest.mark.parametrize("name", ["dev.nbest", "dev.ref", "dev.src", "column"])
def test_an_edit_that_keeps_size_and_time_is_noticed(run, dev, monkeypatch, name):
    monkeypatch.setattr(fingerprints, "_SAMPLE_BYTES", 1)  # as in a file too large to read
    write_lines("dev.src", dev.refs)
    write_lines("column", np.arange(len(dev.lines())) % 4)
    options = "--pure", "--src", "dev.src", "--feature", "extra=column"
    model(run, *options, "--cache", "cache")
    before = os.stat(name)
    with open(name, "r+b") as file:
        file.seek(file.read().index(b"1", 40))
        file.write(b"2")
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert HIT not in run(*CACHED, *options).err
    assert model(run, *options, "--cache", "cache") == model(run, *options)
    assert entry()  # replaced, so that old ones do not pile up


def test_an_edit_during_reading_is_not_cached(dev, tmp_path):
    def edit(*_):
        write_lines(dev.files.refs, dev.refs[::-1])

    with pytest.raises(InputError, match="changed while it was read"):
        lf.read(dev.files, progress=edit, cache=tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(("module", "name"), [(cache, "__version__"), (cache_file, "FORMAT")])
def test_another_release_makes_the_cache_anew(run, dev, monkeypatch, module, name):
    run(*CACHED)
    monkeypatch.setattr(module, name, getattr(module, name) * 2)
    assert [HIT in run(*CACHED).err for _ in range(2)] == [False, True]


def test_pipes_are_refused(run, dev):
    os.mkfifo("pipe")
    for name in ("pipe", "-"):
        assert "whether a pipe has changed" in run(*CACHED, "--src", name, fails=True).err


def test_lists_in_memory_are_refused(tmp_path):
    with pytest.raises(InputError, match="needs lists in files"):
        api.read(Candidates([["a", "b"]]), cache=tmp_path)


def test_nothing_else_in_the_folder_is_touched(run, dev, tmp_path):
    (tmp_path / "folder").mkdir()
    mine = ["folder/notes", "old.lists", "x.part", ".listnet-fast-0123456789ab.part"]
    for name in mine:
        Path(name).write_text("mine")
    run(*TRAIN, "--pure", "--cache", ".")
    assert [Path(name).read_text() for name in mine] == ["mine"] * 4
    assert "old.lists" in run(*TRAIN, "--cache", "old.lists", fails=True).err


def test_a_cut_or_damaged_cache_is_named_as_such(run, dev):
    add_sparse(dev, 300)
    run(*CACHED)
    whole, good = entry().read_bytes(), Path("model.json").read_bytes()
    for size in (0, 10, 100, len(whole) // 2, len(whole) - 1):
        entry().write_bytes(whole[:size])
        assert f"{entry()}: the cache is cut short" in run(*CACHED, fails=True).err
    for place in (0, 32, 40, 48, 56, 64, *range(128, len(whole), 1999), len(whole) - 1):
        entry().write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        assert f"{entry()}: the cache is damaged" in run(*CACHED, fails=True).err
    assert Path("model.json").read_bytes() == good


def forge(whole, change):
    """The file after change(shard bytes, table, facts), with all its checksums put right."""
    head = list(cache_file._HEAD.unpack_from(whole))
    place, sizes = head[3], head[5:]
    body = np.frombuffer(whole[:place], np.uint8).copy()
    table = np.frombuffer(whole, np.int64, sizes[0] // 8, place).copy()
    record = Record(*table[:-1].tolist())
    names, facts = whole[place + sizes[0] : place + sum(sizes)], whole[place + sum(sizes) :]
    facts = json.loads(facts)
    change(body[record.offset :], table, facts)
    table[-1] = zlib.crc32(body[record.offset :])
    manifest = table.tobytes() + names + json.dumps(facts).encode()
    head[2], head[4] = place + len(manifest), zlib.crc32(manifest)
    return cache_file._HEAD.pack(*head) + body[cache_file._HEAD.size :].tobytes() + manifest


def in_array(name, value):
    def change(data, table, facts):
        offset = 0
        for key, (kind, shape) in Record(*table[:-1].tolist()).layout().items():
            array = np.ndarray(shape, kind, data, offset)
            if key == name:
                array.flat[1] = value
            offset += cache_file.aligned(array.nbytes)

    return change


def test_forged_checksums_do_not_reach_a_kernel(run, dev):
    add_sparse(dev, 300)
    run(*CACHED)
    whole = entry().read_bytes()
    entry().write_bytes(forge(whole, lambda *_: None))
    assert HIT in run(*CACHED).err
    arrays = ("ids", "start", "stop", "indptr", "indices")
    changes = [in_array(name, value) for name in arrays for value in (-1, 1 << 30)]
    changes += [in_array(name, np.nan) for name in ("dense", "stats", "gain", "first", "values")]
    changes += [
        lambda _, table, __, k=k, x=x: table.put(k, x) for k in range(7) for x in (-1, 1, 1 << 62)
    ]
    changes += [
        lambda _, __, facts, name=name, x=x: facts.update({name: x})
        for name in ("groups", "metric", "preprocessing", "counts", "scale", "unit", "expectations")
        for x in (None, [], {}, "x", [[1]])
    ]
    for change in changes:
        entry().write_bytes(forge(whole, change))
        assert "the cache is damaged" in run(*CACHED, fails=True).err
