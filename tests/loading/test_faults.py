"""A full disk, a closed pipe, a signal, threads and forks."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from large import TRAIN, shrink

import listnet_fast as lf
from listnet_fast.executors.budget import Budget

RESCORE = ("rescore", "--model", "model.json", "--nbest", "dev.nbest")
WRITERS = {
    "model": (*TRAIN, "--pure"),
    "output": (*RESCORE, "--out", "out.gz"),
    "cache": (*TRAIN, "--pure", "--cache", "."),
}
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


def command(argv, before="", **options):
    """Runs the program in a process of its own, after the statement `before`."""
    imports = "import os, resource, signal; from listnet_fast import cli"
    attentive = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    script = "\n".join([imports, attentive, before, "cli.main()"])
    argv = [sys.executable, "-B", "-c", script, *argv]
    return subprocess.run(argv, stderr=subprocess.PIPE, text=True, check=False, **options)


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def old(run, dev):
    """Every output exists, and is due to be replaced because the input has changed."""
    for argv in WRITERS.values():
        run(*argv)
    Path("dev.nbest").write_text(Path("dev.nbest").read_text().replace("w1", "v1"))
    return folder()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_everything_as_it_was(old, writer):
    done = command(WRITERS[writer], FULL_DISK)
    name = {"model": "model.json", "output": "out.gz", "cache": ".lists"}[writer]
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert f"{name}: File too large" in done.stderr
    assert folder() == old


def test_a_full_disk_while_streaming_names_the_remedy(old):
    nothing_fits = "from listnet_fast.executors.budget import *; Budget.holds = lambda *_: False"
    done = command((*TRAIN, "--max-memory", "1G"), f"{nothing_fits}; {FULL_DISK}")
    assert done.returncode == 1 and "set TMPDIR to a folder with room" in done.stderr
    assert folder() == old


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_signal_during_a_write_leaves_the_old_output(run, old, writer, name):
    call = "pwrite" if writer == "cache" else "fsync"
    done = command(WRITERS[writer], f"os.{call} = lambda *_: signal.raise_signal(signal.{name})")
    if name != "SIGKILL":
        assert (done.returncode, done.stderr) == (130, "listnet-fast: interrupted\n")
        assert folder() == old
        return
    assert done.returncode == -signal.SIGKILL
    assert old.items() < folder().items()
    assert all(left.startswith(".") for left in folder().keys() - old.keys())
    assert "from the cache" not in run(*WRITERS[writer]).err
    assert not [left for left in folder() if "cache" in left]


def test_a_closed_pipe_ends_the_run_quietly(old):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = command(RESCORE, stdout=closed)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
def test_a_full_standard_output_is_an_error(old):
    with open("/dev/full", "wb") as full:
        done = command(RESCORE, stdout=full)
    assert (done.returncode, done.stderr) == (1, "listnet-fast: error: No space left on device\n")


def trained(lists):
    return lf.fit(lists).to_json()


@pytest.fixture(params=["memory", "disk", "cache"])
def storage(request, monkeypatch, tmp_path):
    shrink(monkeypatch)
    if request.param == "disk":
        monkeypatch.setattr(Budget, "holds", lambda self, size: False)
    return {"max_memory": "1G", "cache": tmp_path / "cache" if request.param == "cache" else None}


def test_models_train_at_once_in_one_process(dev, heldout, storage):
    sets = [dev.files, heldout.files]
    expected = [trained(lf.read(files)) for files in sets]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda files: trained(lf.read(files, threads=2, **storage)), sets * 2)
    assert list(found) == expected * 2 and expected[0] != expected[1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_training_goes_on_after_a_fork(dev, heldout, storage):
    lists = lf.read(dev.files, threads=2, **storage)
    expected = trained(lists), trained(lf.read(heldout.files))

    def again():
        return trained(lists), trained(lf.read(heldout.files, threads=2, **storage))

    child = os.fork()
    if not child:
        try:
            signal.alarm(60)
            os._exit(again() != expected)
        finally:
            os._exit(2)
    assert again() == expected
    assert os.waitpid(child, 0)[1] == 0
