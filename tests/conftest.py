import os
from pathlib import Path
from typing import NamedTuple

import planted
import pytest

from listnet_fast import cli


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.split("\n")[:-1]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command in this process, in an empty folder. It must succeed unless `fails` is set."""
    monkeypatch.chdir(tmp_path)

    def run_command(*argv, fails=False):
        capfd.readouterr()
        done = Done(cli.run([str(word) for word in argv]), *capfd.readouterr())
        assert bool(done.status) == fails, done.err
        return done

    return run_command


@pytest.fixture
def dev(tmp_path):
    """Lists with a planted ranking, written to dev.nbest and dev.ref."""
    return planted.make(seed=1).write(tmp_path / "dev")


@pytest.fixture
def heldout(tmp_path):
    """More lists with the same ranking, written to test.nbest and test.ref."""
    return planted.make(seed=2).write(tmp_path / "test")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real lists; see docs/development.md."""
    if not os.environ.get("LISTNET_DATA"):
        pytest.skip("LISTNET_DATA names no folder of real lists")
    return Path(os.environ["LISTNET_DATA"])
