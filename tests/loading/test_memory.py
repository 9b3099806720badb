"""--max-memory: the same model from disk, and memory that stays within the bound."""

import gzip
import resource
import subprocess
import sys

import numpy as np
import pytest
from large import TRAIN, add_sparse, model, shrink
from planted import write_lines

import listnet_fast as lf
from listnet_fast._support import cgroups
from listnet_fast.executors import budget
from listnet_fast.executors.disk import DiskShards
from listnet_fast.executors.threads import MemoryShards
from listnet_fast.formats.input import Input

# A child's peak starts from its parent's, so a small process does the measuring.
PEAK = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.executable, sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


def peak(folder, command, *options, status=0, threads=1):
    argv = [sys.executable, "-S", "-c", PEAK, sys.executable, "-m", f"listnet_fast.{command}"]
    argv += [*map(str, options), "--threads", str(threads)]
    done = subprocess.run(argv, cwd=folder, check=False, stdout=subprocess.PIPE)
    assert done.returncode == status
    return int(done.stdout)


@pytest.mark.parametrize(
    ("sparse", "options"),
    [
        (0, ()),
        (0, ("--pure", "--metric", "chrf")),
        (0, ("--method", "pro")),
        (0, ("--cv", 3, "--pure")),
        (0, ("--add", "auto")),
        (9, ("--pure",)),
        (300, ("--l2", 0.1)),
        (300, ("--l2", 0.1, "--add", "words,bigrams")),
    ],
)
def test_streaming_gives_the_same_model(run, dev, monkeypatch, sparse, options):
    if sparse:
        add_sparse(dev, sparse)
    expected = model(run, *options)
    shrink(monkeypatch)
    monkeypatch.setattr(budget.Budget, "holds", lambda self, size: size < 25_000)
    monkeypatch.setattr(budget, "_SHARD_BYTES", (1000, 2000))
    assert model(run, *options, "--max-memory", "1G", "--threads", 2) == expected
    assert "stream from disk" in run(*TRAIN, "--pure", "--max-memory", "1G").err


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Short lines of 100 features: 40,000 in few.nbest, and 80 MB of shards in many.nbest."""
    folder, random = tmp_path_factory.mktemp("wide"), np.random.default_rng(0)
    rows = [
        f" ||| a b c {'d ' * (k % 7)}||| F= {' '.join(map(str, random.integers(9, size=100)))}\n"
        for k in range(200)
    ]
    for name, lists in (("few", 200), ("many", 900)):
        text = "".join(f"{i}".join(["", *rows]) for i in range(lists))
        (folder / f"{name}.nbest").write_text(text)
    write_lines(folder / "ref", ["a b c d d"] * 900)
    return folder


def test_peak_memory_stays_within_the_bound(wide):
    options = "--nbest", "many.nbest", "--ref", "ref", "--pure", "--out"
    free = peak(wide, "train", *options, "free.json")
    assert peak(wide, "train", *options, "bound.json", "--max-memory", "80M") < 80e6 < free
    assert (wide / "free.json").read_bytes() == (wide / "bound.json").read_bytes()


def test_unpacking_many_files_stays_within_the_bound(wide):
    packed, names = gzip.compress((wide / "few.nbest").read_bytes(), 1), "abcdefgh"
    for name in names:
        (wide / name).write_bytes(packed)
    options = "--ref", "ref", "--trust-refs", "--pure", "--max-memory", "80M", "--out", "m.json"
    assert peak(wide, "train", "--nbest", *names, *options, threads=8) < 80e6


@pytest.mark.parametrize(
    "command",
    [
        ("rescore", "--select", "consensus-bleu"),
        ("score", "--ref", "ref"),
        ("oracle", "--ref", "ref"),
        ("features", "--add", "length"),
    ],
    ids=lambda command: command[0],
)
def test_other_commands_do_not_grow_with_the_input(wide, command):
    few, many = (
        peak(wide, *command, "--nbest", f"{name}.nbest", "--out", "out") for name in ("few", "many")
    )
    assert many - few < 8e6  # the input grows by 31 MB


@pytest.mark.parametrize(
    "options", [("--method", "kbmira"), ("--method", "mert"), ("--batches", 9)]
)
def test_sequential_tuners_work_within_the_bound_or_refuse(run, dev, wide, options):
    assert model(run, *options, "--max-memory", "100M") == model(run, *options)
    files = "--nbest", wide / "few.nbest", "--ref", wide / "ref", "--out", "wide.json"
    said = run("train", *files, *options, "--max-memory", "70M", fails=True).err
    assert "needs all lists in memory at once" in said and "raise --max-memory" in said


def test_by_default_lists_go_to_disk_past_half_of_the_limit(wide, monkeypatch):
    files = Input(wide / "many.nbest", wide / "ref")
    for limit, kind in ((600_000_000, MemoryShards), (200_000_000, DiskShards)):
        monkeypatch.setattr(resource, "getrlimit", lambda _, limit=limit: (limit, limit))
        assert type(lf.read(files).shards) is kind


@pytest.mark.parametrize(
    ("membership", "files", "least"),
    [
        ("0::/job/step", {"job/memory.max": 500, "job/step/memory.max": "max"}, 500),
        ("0::/", {"memory.max": 900, "memory.high": 700}, 700),
        ("5:cpu:/x\n4:memory:/host/only", {"memory/memory.limit_in_bytes": 300}, 300),
        ("0::/job", {"other/memory.max": 1}, None),
    ],
)
def test_container_limits_are_found(tmp_path, membership, files, least):
    named = {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in (named | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert min(cgroups.memory_limits(tmp_path), default=None) == least


@pytest.mark.parametrize("words", [600, 3000])
def test_a_lexicon_too_large_for_the_bound_is_refused_before_it_is_built(run, capfd, words):
    rng = np.random.default_rng(0)

    def texts(count):
        return [" ".join(f"w{n}" for n in rng.integers(0, 10**6, words)) for _ in range(count)]

    files = ("--nbest", write_lines("long", texts(80)), "--per-source", 8)
    files += ("--src", write_lines("src", texts(10)), "--ref", write_lines("ref", texts(10)))
    options = ("--trust-refs", "--add", "lexicon", "--max-memory", "300M", "--out", "m.json")
    assert peak(".", "train", *files, *options, status=1) < 300 << 20
    assert "raise --max-memory" in capfd.readouterr().err


def test_sizes(run, dev):
    sizes = ["300M", "300 mb", "0.3G", "1.5GiB", 12345]
    assert list(map(budget.parse_size, sizes)) == [3e8, 3e8, 3e8, 3 << 29, 12345]
    for size in ("lots", "", "1e9", "3X"):
        assert "expected a size such as" in run(*TRAIN, "--max-memory", size, fails=True).err
    for size in ("0", "300", "10M"):
        assert "takes about 64 MB" in run(*TRAIN, "--max-memory", size, fails=True).err
