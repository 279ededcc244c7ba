import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from alsweep.study.tracking import ui
from alsweep.study.tracking.location import sqlite_uri
from alsweep.study.tracking.mlflow_store import open_client
from alsweep.utils.errors import InputError
from tests.launchers.cluster import free_ports

pytestmark = pytest.mark.slow
NAMES = ("mine", "theirs")


@pytest.fixture
def start_together(here, empty_database):
    """Two servers, each of a store with one experiment. Both find the port free at first."""
    uris = {name: sqlite_uri(shutil.copy(empty_database, here / f"{name}.db")) for name in NAMES}
    for name, uri in uris.items():
        open_client(uri).create_experiment(name)

    def start(port):
        started = {}
        for name, uri in uris.items():
            started[name] = threads.submit(servers.enter_context, ui.serving(uri, port))
            time.sleep(0.2)  # longer than the look at the port, and shorter than MLflow's start
        return started

    with ExitStack() as servers, ThreadPoolExecutor() as threads:
        yield start


def experiments(started):
    address, _ = started.result()
    return {found.name for found in open_client(address).search_experiments()} - {"Default"}


def test_servers_started_together_each_show_their_own_store(start_together, monkeypatch):
    monkeypatch.setattr(ui, "USUAL_PORT", *free_ports(1))
    for name, started in start_together(None).items():
        assert experiments(started) == {name}


def test_a_named_port_goes_to_one_of_them_and_the_other_is_told(start_together):
    (port,) = free_ports(1)
    started = start_together(port)
    winner, loser = sorted(NAMES, key=lambda name: started[name].exception() is not None)
    assert experiments(started[winner]) == {winner}
    with pytest.raises(InputError, match=f"Port {port} is not free"):
        started[loser].result()


def test_a_server_that_fails_for_another_reason_is_not_started_again():
    with pytest.raises(InputError, match="did not start"), ui.serving("no-such-scheme://", 0):
        pass
