import json
import os
import random
import shutil
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

import pytest

from alsweep.storage.run_folder import find_runs
from alsweep.study.tracking import background
from alsweep.study.tracking.location import uri_for
from alsweep.study.tracking.ui import serving
from alsweep.utils.wording import without_passwords
from tests.helpers import DOCUMENTS, TAGGING, outcomes, start, wait_for, write
from tests.study.launching import faults
from tests.study.tracking.records import assert_mirrored_once, mirrored

SWEEP = Path("multirun/default")
TRACKED = f"{DOCUMENTS} tracking.enabled=true"


def local_uri():
    return uri_for(Path("multirun"))


@pytest.mark.slow
def test_mlflow_has_the_contracts_params_and_metrics_however_a_run_came_about(cli, here):
    cli(f"{TRACKED} strategy=margin budget.episodes=2")
    cli(f"{TRACKED} strategy=margin budget.episodes=8")
    cli("sync")
    assert_mirrored_once(local_uri(), SWEEP)
    assert [path.name for path in here.iterdir()] == ["multirun"]

    (run,), (client, (shown,)) = find_runs(SWEEP), mirrored(local_uri())
    params, metrics = shown.data.params, shown.data.metrics
    assert (params["strategy"], params["seed"], params["learner.C"]) == ("margin", "0", "10.0")
    assert "budget.episodes" not in params and shown.data.tags["alsweep.device"] in ("cpu", "cuda")
    assert shown.data.tags["alsweep.precision"] == "float32"
    assert json.loads(shown.data.tags["alsweep.environment"]) == run.summary()["environment"]
    assert {"dev_f1", "test_accuracy", "labeled", "tokens", "cost"} <= metrics.keys()
    for split, needed in run.summary()["samples_to"].items():
        for level, samples in needed.items():
            assert metrics[f"{split}_reached_{level}"] == (samples is not None)
            assert (
                metrics.get(f"{split}_samples_to_{level}")
                == samples
                == metrics.get(f"{split}_cost_to_{level}")
            )

    run.journal.write_bytes(run.journal.read_bytes()[:-9])
    cli(f"{TRACKED} strategy=margin budget.episodes=8")
    assert_mirrored_once(local_uri(), SWEEP)
    client.delete_experiment(shown.info.experiment_id)
    cli(f"{TRACKED} strategy=margin fresh=true")
    assert_mirrored_once(local_uri(), SWEEP)


@pytest.mark.slow
def test_processes_that_race_to_create_the_store_for_a_moved_folder_all_succeed(cli):
    cli(f"{DOCUMENTS} -m seed=0-2 output_dir=cluster")
    shutil.move("cluster", "multirun")
    racers = [start("sync") for _ in range(3)]
    assert all("3 runs up to date" in racer.communicate()[0] for racer in racers)
    assert_mirrored_once(local_uri(), SWEEP)


@pytest.mark.slow
def test_sigkill_at_any_moment_then_repeating_gives_the_unbroken_sweep(cli):
    command = f"{TAGGING} strategy=atlas budget.episodes=8 -m seed=0-2"
    cli(f"{command} output_dir=unbroken")
    command += " tracking.enabled=true"

    def lines():
        return sum(run.episode_count() for run in find_runs(SWEEP))

    moments = [
        lambda: find_runs(SWEEP),
        lambda: (
            list(Path("multirun").glob(".mlflow.db.*.tmp")) or Path("multirun/mlflow.db").exists()
        ),
        lambda: lines() >= 12,
        lambda: list(SWEEP.glob("*/.mlflow.lock")),
    ]
    for number, has_come in enumerate(moments):
        sweep = start(command, start_new_session=True)
        wait_for(has_come)
        time.sleep(random.Random(number).uniform(0, 0.3))
        with suppress(ProcessLookupError):
            os.killpg(sweep.pid, signal.SIGKILL)
        sweep.communicate()
    cli(command)
    assert outcomes(SWEEP) == outcomes("unbroken/default")
    assert_mirrored_once(local_uri(), SWEEP)


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "hangs"])
def test_a_server_that_is_down_neither_fails_nor_stalls_the_sweep(cli, monkeypatch, listens):
    monkeypatch.setattr(background, "SERVER_PATIENCE", 2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        output = cli(f"{TRACKED} tracking.uri=http://me:secret@127.0.0.1:{port.getsockname()[1]}")
    assert "1 finished" in output and "alsweep sync" in output and "secret" not in output
    assert "secret" not in (find_runs(SWEEP)[0].path / "config.yaml").read_text()


@pytest.mark.slow
def test_curves_appear_while_a_run_is_going_and_outlast_a_server_that_dies(cli, here):
    faults.install()
    write("hold-0", "")
    store = f"sqlite:///{here}/server.db"
    with serving(store, 0) as (address, _):
        sweep = start(f"{faults.COMMAND} tracking.enabled=true tracking.uri={address}")
        wait_for(
            lambda: [run for run in mirrored(address)[1] if run.data.metrics.get("labeled") == 40]
        )
        assert mirrored(address)[1][0].info.status == "RUNNING"
    Path("hold-0").unlink()
    assert "not up to date" in sweep.communicate()[0] and sweep.returncode == 0
    cli(f"sync tracking.uri={store}")
    assert_mirrored_once(store, SWEEP)


@pytest.mark.slow
def test_a_run_that_ctrl_c_ends_does_not_stay_running(here, local):
    faults.install()
    write("hold-0", "")
    sweep = start(f"{faults.COMMAND} tracking.enabled=true", start_new_session=True)
    wait_for(lambda: Path("held-0").exists() and mirrored(local)[1])
    os.killpg(sweep.pid, signal.SIGINT)
    assert "Interrupted" in sweep.communicate()[0]
    assert [run.info.status for run in mirrored(local)[1]] == ["KILLED"]


def test_a_damaged_database_does_not_fail_a_run_and_sync_says_what_to_do(cli):
    write("multirun/mlflow.db", "not a database" * 99)
    assert "not up to date" in cli(TRACKED)
    assert "move it away" in cli("sync", status=2)


def test_passwords_are_not_shown():
    assert without_passwords("at postgresql://me:p@ss@db/x") == "at postgresql://me:***@db/x"
