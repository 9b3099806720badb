"""Files that are unpacked and indexed ahead of time give what any others give."""

import gzip
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest

from listnet_fast._support.parallel import prefetched
from listnet_fast.errors import InputError
from listnet_fast.formats import read_ahead, streams
from listnet_fast.formats.input import Input
from listnet_fast.formats.opening import open_source

LINES = [f"{k // 7} ||| text {k} ||| lm= -{k} ||| -{k}\n".encode() for k in range(700)]


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(read_ahead, "SCAN_BYTES", 900)
    monkeypatch.setattr(streams, "_CHUNK", 333)


def written(path, lines):
    data = b"".join(lines)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return str(path)


def started(path):
    """Waits until the work ahead is done, as slow imports would."""
    read_ahead.start([path], "utf-8", 2)
    read_ahead._started["utf-8", path][1].result()
    return path


def indexed(path, threads):
    with ExitStack() as closing:
        source = open_source(Input(path), closing, threads)
        return np.column_stack(source.runs).tolist(), len(source.files[0].scans)


@pytest.mark.parametrize("name", ["lists", "lists.gz"])
@pytest.mark.parametrize("ending", [b"\n", b""])
def test_the_index_does_not_show_how_far_ahead_it_was_made(tmp_path, name, ending):
    path = written(tmp_path / name, [*LINES[:-1], b"\n" * 2000, LINES[-1].rstrip() + ending])
    (plain, none), (early, scans) = indexed(path, 1), indexed(started(path), 2)
    assert none == 0 and scans > 10
    assert early == plain and [run[-1] for run in early] == [7] * 100


@pytest.mark.parametrize("name", ["lists", "lists.gz"])
def test_a_fault_met_ahead_has_its_line(tmp_path, name):
    path = started(written(tmp_path / name, [*LINES[:500], b"stray words\n", *LINES[500:]]))
    with pytest.raises(InputError, match=f"{name}:501: "):
        indexed(path, 2)


def test_the_first_damaged_file_is_named(tmp_path):
    paths = [written(tmp_path / f"{k}.gz", LINES) for k in range(4)]
    for k in (1, 3):
        (tmp_path / f"{k}.gz").write_bytes(gzip.compress(b"".join(LINES))[:-50])
    read_ahead.start(paths, "utf-8", 2)
    with pytest.raises(InputError, match=r"1\.gz: the compressed file is truncated"):
        indexed(paths, 2)


def test_prefetching_stays_near_its_consumer_and_ends_with_it():
    made, threads = [], threading.active_count()
    ahead = prefetched(made.append(k) or b"%d" % k for k in range(1000))
    assert [next(ahead), next(ahead)] == [b"0", b"1"]
    time.sleep(0.01)
    ahead.close()
    assert len(made) < 10 and threading.active_count() == threads


def test_reading_ahead_needs_no_numpy():
    program = "import sys, listnet_fast.formats.read_ahead; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("start", "encoding"), [(b'[{"id": 0', "utf-8"), (b"PAR1\xff", "latin-1"), (b"0 |||", None)]
)
def test_only_a_file_of_lines_has_a_limit_on_their_length(tmp_path, monkeypatch, start, encoding):
    monkeypatch.setattr(streams, "MAX_LINE", 1000)
    path = written(tmp_path / "table.gz", [start, b" " * 5000])
    if encoding:
        assert b"".join(streams.read_chunks(path, encoding)) == start + b" " * 5000
    else:
        with pytest.raises(InputError, match="longer than the limit"):
            list(streams.read_chunks(path))
