"""Models' values in an SQLite database, which threads and processes may share.

A value is found by a `key`, the hash of all that defines it. A network's last digits also depend on
the other texts of the list, whose hash is its `company`. A list gets the value that was computed in
its own company if there is one, and otherwise that of an earlier run. It never gets one from
another list of this run, so the order in which threads reach the lists changes nothing.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ...errors import InputError

FILE_NAME = "scores-1.sqlite"  # the number is that of the layout

_PATIENCE = 120  # seconds to wait for another process
_SAVE_EVERY = 2  # seconds; at most so much work is lost if the run is killed
_CREATE = """CREATE TABLE IF NOT EXISTS scores (
    id INTEGER PRIMARY KEY, key BLOB, company BLOB, value BLOB, UNIQUE (key, company))"""
_INSERT = "INSERT OR IGNORE INTO scores (key, company, value) VALUES (?, ?, ?)"
_SELECT = """SELECT value FROM scores WHERE key = :key AND (company = :company OR id <= :earlier)
    ORDER BY company != :company, id LIMIT 1"""


class Store:
    """The one in `folder`. Without a folder it is a temporary file that has no name."""

    def __init__(self, folder: str | None) -> None:
        self._path = ""
        if folder is not None:
            os.makedirs(folder, exist_ok=True)
            self._path = os.path.join(folder, FILE_NAME)
        self._lock = threading.Lock()
        self._unsaved: dict[tuple[bytes, bytes], bytes] = {}
        self._saved_at = time.monotonic()
        with self._access():
            self._database = sqlite3.connect(self._path, _PATIENCE, check_same_thread=False)
            weakref.finalize(self, self._database.close)
            self._database.execute(_CREATE)
            (self._earlier,) = self._database.execute("SELECT max(id) FROM scores").fetchone()

    def find(self, keys: Sequence[bytes], company: bytes) -> list[bytes | None]:
        """Each key's value, or None."""
        with self._access(), self._database:
            self._database.execute("BEGIN")  # one lock on the file serves all the keys
            return [self._unsaved.get((key, company)) or self._saved(key, company) for key in keys]

    def add(self, values: Iterable[tuple[bytes, bytes]], company: bytes) -> None:
        """Takes pairs of a key and its value. They are safe once `save` has been called."""
        with self._access():
            self._unsaved.update(((key, company), value) for key, value in values)
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        with self._access(), self._database:
            rows = [(*place, value) for place, value in self._unsaved.items()]
            self._unsaved, self._saved_at = {}, time.monotonic()
            self._database.executemany(_INSERT, rows)

    def _saved(self, key: bytes, company: bytes) -> bytes | None:
        wanted = {"key": key, "company": company, "earlier": self._earlier}
        row = self._database.execute(_SELECT, wanted).fetchone()
        return None if row is None else bytes(row[0])

    @contextmanager
    def _access(self) -> Iterator[None]:
        name = self._path or "a temporary file"
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise InputError(f"{name}: cannot keep the models' scores there ({error})") from None
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{name}: the cache is damaged ({error}); delete this file, "
                "and it will be made anew"
            ) from None
