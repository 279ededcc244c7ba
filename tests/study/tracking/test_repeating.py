import shutil
from pathlib import Path

import pytest

from alsweep.storage.run_folder import find_runs
from alsweep.study.tracking import mirror, mlflow_store
from alsweep.study.tracking.background import mirroring
from alsweep.study.tracking.mlflow_store import open_client
from tests.study.tracking.records import curves, go_on, store_run

DATABASE = Path("multirun/mlflow.db")


@pytest.fixture
def repeat(local, monkeypatch):
    """Mirrors as a sweep does, and gives the client's methods that it called, if it made one."""
    calls = []

    class Spy:
        def __init__(self, uri):
            self.client = open_client(uri)
            calls.append([])

        def __getattr__(self, name):
            calls[-1].append(name)
            return getattr(self.client, name)

    def run():
        calls.clear()
        with mirroring(find_runs(Path("multirun/default")), local):
            pass
        return calls[0] if calls else None

    monkeypatch.setattr(mirror, "open_client", Spy)
    return run


def test_only_runs_that_changed_are_looked_up(repeat, local):
    runs = [store_run("multirun/default", seed) for seed in range(3)]
    assert repeat().count("create_run") == 3
    assert repeat() is None

    open_client(local).create_experiment("someone else's")
    assert "search_runs" not in repeat()
    assert repeat() is None

    go_on(runs[1], 0.6)
    assert repeat().count("search_runs") == 1
    assert sorted(map(len, curves(local).values())) == [2, 2, 3]


@pytest.mark.parametrize("loss", ["deleted", "another", "backup"])
def test_a_lost_or_replaced_database_is_noticed(repeat, local, empty_database, monkeypatch, loss):
    monkeypatch.setattr(
        mlflow_store,
        "_create_database",
        lambda file: file.exists() or shutil.copy(empty_database, file),
    )
    run = store_run("multirun/default")
    repeat()
    shutil.copy2(DATABASE, "backup.db")
    go_on(run, 0.6)
    repeat()

    DATABASE.unlink()
    if loss != "deleted":
        shutil.copy2("backup.db" if loss == "backup" else empty_database, DATABASE)
    repeat()
    assert list(curves(local).values()) == [[0.3, 0.5, 0.6]]
