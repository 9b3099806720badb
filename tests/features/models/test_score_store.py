import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from listnet_fast.errors import InputError
from listnet_fast.features.models.store import FILE_NAME, Store


def test_a_list_gets_its_own_value_and_else_that_of_an_earlier_run(tmp_path):
    first = Store(tmp_path)
    first.add([(b"text", b"in a")], b"a")
    assert first.find([b"text", b"other"], b"a") == [b"in a", None]
    first.save()
    assert first.find([b"text"], b"b") == [None]
    first.add([(b"text", b"in b")], b"b")
    first.save()
    found = [Store(tmp_path).find([b"text"], company) for company in (b"a", b"b", b"c")]
    assert found == [[b"in a"], [b"in b"], [b"in a"]]


def write_in_threads(folder, start):
    store = Store(folder)

    def write(number):
        key = b"%d" % number
        store.add([(key, key), (b"common", b"same")], b"")
        store.save()
        assert store.find([key], b"") == [key]

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(write, range(start, start + 60)))


def test_threads_and_processes_share_one(tmp_path):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(write_in_threads, [tmp_path / "new"] * 2, [0, 40]))
    keys = [b"%d" % number for number in range(100)]
    assert Store(tmp_path / "new").find([*keys, b"common"], b"") == [*keys, b"same"]


def test_a_damaged_one_is_refused_by_name(tmp_path):
    (tmp_path / FILE_NAME).write_text("no database" * 100)
    with pytest.raises(InputError, match=f"{FILE_NAME}: the cache is damaged"):
        Store(tmp_path)
