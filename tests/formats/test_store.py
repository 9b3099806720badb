"""The store gives back any rows, from memory, from disk and after pickling."""

import pickle
from contextlib import ExitStack

import numpy as np
import pytest

from listnet_fast._support.arrays import ranges
from listnet_fast._support.texts import Texts
from listnet_fast.formats import store
from listnet_fast.formats.base import Opening
from listnet_fast.formats.input import Input
from listnet_fast.formats.store import Store, Stretches


@pytest.mark.parametrize("width", [0, 3])
@pytest.mark.parametrize("room", [0, 2000, 1 << 20])
def test_any_stretches_come_back(width, room, monkeypatch):
    monkeypatch.setattr(store, "IN_LITTLE_MEMORY", room)
    random = np.random.default_rng(0)
    numbers, sizes = random.normal(size=(200, width)), random.choice(9, 200).tolist()
    texts = ["é" * size + str(row) * (size > 0) for row, size in enumerate(sizes)]
    with ExitStack() as closing:
        held = Store(Opening(Input(), 1, closing, bounded=True))
        for rows in np.split(np.arange(200), [1, 1, 50, 51, 130]):
            some = [texts[row] for row in rows]
            held.append(list(numbers[rows].T.copy()), Texts.of(some), Texts.of(map(str, rows)))
        assert (held.memory_bytes > 0) == (room == 1 << 20)
        for count in (1, 2, 30):
            starts = random.choice(200, count)
            wanted = Stretches(starts, random.integers(starts, 200) + 1)
            rows = ranges(*wanted)
            sizes = [len("".join(texts[a:b]).encode()) for a, b in zip(*wanted, strict=True)]
            assert (
                held.bytes_of(wanted) == sizes + (wanted.stops - starts) * (8 * width + 1)
            ).all()
            copy = pickle.loads(pickle.dumps(held.copy_of(wanted)))
            for source, which in (held, wanted), (copy, Stretches.of_rows(np.arange(len(rows)))):
                assert np.array_equal(source.numbers(which), numbers[rows])
                assert list(source.texts(which)) == [texts[row] for row in rows]
                assert list(source.answers(which)) == list(map(str, rows))
