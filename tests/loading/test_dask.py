"""A real scheduler and two worker processes on loopback."""

import gc
import gzip
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from large import TRAIN, add_sparse, model, shrink
from planted import write_lines
from speech_files import Speech

import listnet_fast as lf
from listnet_fast.errors import InputError

distributed = pytest.importorskip("distributed")
WORKERS = {
    "n_workers": 2,
    "threads_per_worker": 1,
    "processes": True,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "silence_logs": 50,
}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(**WORKERS) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
        gc.collect()  # closes the clients that failed runs still hold


@pytest.fixture
def scheduler(client, monkeypatch):
    client.wait_for_workers(2)  # killed ones may still be starting again
    shrink(monkeypatch)
    return "--scheduler", client.scheduler.address


def trained(lists):
    return lf.fit(lists).to_json()


@pytest.mark.parametrize(
    ("sparse", "options"),
    [
        (0, ()),
        (0, ("--pure", "--cv", 2, "--extra-nbest", "test.nbest", "--extra-ref", "test.ref")),
        (9, ("--method", "pro", "--metric", "ter")),
        (300, ("--l2", 0.1, "--method", "xbleu", "--add", "consensus-bleu,hit-rates,bigrams")),
    ],
)
def test_workers_give_the_same_model(run, dev, heldout, scheduler, sparse, options):
    if sparse:
        add_sparse(dev, sparse)
    assert model(run, *options, *scheduler) == model(run, *options)


def test_workers_read_compressed_and_pooled_files(run, dev, scheduler):
    lines = dev.files.nbest.read_bytes().splitlines(True)
    Path("dev.nbest").write_bytes(b"".join(lines[::2]))
    Path("more.gz").write_bytes(gzip.compress(b"".join(lines[1::2])))
    options = "--pure", "--nbest", "more.gz"
    assert model(run, *options, *scheduler) == model(run, *options)


def test_a_killed_workers_shards_are_made_again(dev, client, monkeypatch):
    shrink(monkeypatch)
    add_sparse(dev, 9)
    lists = lf.read(dev.files, scheduler=client)
    assert len(set(lists.shards.cluster.places)) == 2
    victim, passes, broadcast = client.run(os.getpid).popitem()[1], [], client.run

    def run(*args, **options):
        passes.append(None)
        if len(passes) == 3:
            os.kill(victim, signal.SIGKILL)
        return broadcast(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(client, "run", run)
        assert trained(lists) == trained(lf.read(dev.files))
    assert len(passes) > 3 and victim not in client.run(os.getpid).values()


def test_a_file_that_changed_is_not_read_in_a_lost_shards_place(dev, client):
    lists = lf.read(dev.files, scheduler=client)
    write_lines(dev.files.nbest, dev.lines()[::-1])
    for process in client.run(os.getpid).values():  # both are started again
        os.kill(process, signal.SIGKILL)
    with pytest.raises(InputError, match="unchanged, at the same paths"):
        lists.value(np.ones(lists.size))


def test_a_worker_that_holds_a_share_can_retire(dev, monkeypatch):
    shrink(monkeypatch)
    expected = trained(lf.read(dev.files))
    with (
        distributed.LocalCluster(**WORKERS) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        lists = lf.read(dev.files, scheduler=cluster)
        leaving = lists.shards.cluster.places[0]
        assert list(client.retire_workers([leaving])) == [leaving]
        assert trained(lists) == trained(lf.read(dev.files, scheduler=client)) == expected
        del lists
        gc.collect()


def test_refusals_name_their_cause(run, dev, scheduler):
    def refusal(*options):
        return run(*TRAIN, *options, fails=True).err

    for options in (("--method", "kbmira"), ("--method", "mert"), ("--preset", "paper")):
        assert "sequential by nature" in refusal(*scheduler, *options)
    assert "exclude each other" in refusal(*scheduler, "--cache", "cache")
    assert "expected an address" in refusal("--scheduler", "")
    assert "cannot connect" in refusal("--scheduler", "nonsense://127.0.0.1:1")
    lines = dev.lines()
    for number in (333, 444):
        lines[number] = lines[number].replace("bad= ", "bad= x")
    write_lines("dev.nbest", lines)
    assert "dev.nbest:334:" in refusal(*scheduler)


@pytest.mark.parametrize("kind", ["kaldi", "espnet", "mlm"])
def test_speech_lists_give_the_same_model(client, scheduler, tmp_path, kind):
    dev = Speech(seed=1)
    lists, costs = getattr(dev, kind)(tmp_path / "lists"), dev.costs(tmp_path / "costs")
    files = lf.Input(lists, dev.keyed_refs(tmp_path / "ref"), features={"cost": costs})
    on_workers = lf.read(files, metric="wer+cer", scheduler=client)
    assert trained(on_workers) == trained(lf.read(files, metric="wer+cer"))
