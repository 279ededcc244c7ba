"""A real SLURM whose QOS lets a user have two jobs in the queue."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from tests.helpers import DOCUMENTS, ROOT, write
from tests.launchers.cluster import running_cluster, slurm

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]


@pytest.fixture
def capped(here, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))
    with running_cluster(monkeypatch, with_accounting=True):
        slurm("sacctmgr", "--immediate", "modify", "qos", "normal", "set", "MaxSubmitJobsPU=2")
        yield


def test_runs_beyond_the_sites_cap_are_fed_in_and_squeue_is_seldom_asked(capped, cli, monkeypatch):
    command = f"{DOCUMENTS} launcher=slurm launcher.gpus=0 -m seed=0-4"
    detached = cli(f"{command} launcher.wait=false")
    assert "4 runs are left. Repeat the command" in detached  # the shared work takes a place

    counter = f'#!/bin/sh\necho >> {Path("polls").absolute()}\nexec {shutil.which("squeue")} "$@"\n'
    write("bin/squeue", counter).chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
        started = time.monotonic()
        output = cli(command)
        minutes = (time.monotonic() - started) / 60
    assert "They follow as jobs end" in output and "5 finished" in output
    assert 1 <= Path("polls").read_text().count("\n") <= 2 + 2 * minutes
    assert sum(map(int, re.findall(r"(\d+) job\(s\)", detached + output))) == 5, "each run once"
