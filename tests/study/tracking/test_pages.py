import os
import re
import shutil
from pathlib import Path

import pytest

from alsweep.study.tracking.location import sqlite_file, uri_for
from alsweep.study.tracking.mlflow_store import open_client
from tests.helpers import write
from tests.study.tracking.records import curves, mirrored, store_run


def linked(uri):
    """For each run by seed, the content of the files that its description leads to."""
    client, runs = mirrored(uri)

    def read(run_id, name):
        return Path(client.download_artifacts(run_id, name)).read_text()

    links = r"\(#/experiments/\d+/runs/(\w+)/artifacts/(.*?)\)"
    return [
        [read(*link) for link in re.findall(links, run.data.tags["mlflow.note.content"])]
        for run in sorted(runs, key=lambda run: run.data.params["seed"])
    ]


def files(runs, *report):
    return [[(run.path / "config.yaml").read_text(), run.log.read_text(), *report] for run in runs]


def test_a_run_leads_to_its_config_its_log_and_the_newest_report(cli, local):
    runs = [store_run("multirun/default", seed) for seed in (0, 1)]
    cli("sync")
    assert linked(local) == files(runs)
    for report in ("first", "second"):
        write("multirun/default/report/index.html", report)
        cli("sync")
        assert linked(local) == files(runs, report)
    assert len(list(Path("multirun/.mlflow-artifacts").rglob("index.html"))) == 1

    holder = min(runs, key=lambda run: run.id)
    store_run("multirun/default", holder.identity()["seed"])
    cli("sync")
    assert linked(local) == files(runs, "second")
    assert len(holders := list(Path("multirun/.mlflow-artifacts").rglob("index.html"))) == 2
    assert sum(file.parents[2].name in curves(local) for file in holders) == 1


def test_artifacts_move_with_the_database(cli, here, local):
    store_run("multirun/default")
    cli("sync")
    shutil.move("multirun", "moved")
    store_run("moved/default", seed=1)
    cli("sync moved")
    assert [path.name for path in here.iterdir()] == ["moved"]
    _, runs = mirrored(uri_for(Path("moved")))
    for run in runs:
        folder = here / "moved/.mlflow-artifacts" / run.info.run_id / "artifacts"
        assert run.info.artifact_uri == folder.as_uri() and (folder / "run.log").exists()


def test_an_output_dir_with_the_signs_of_a_url_gets_its_database_and_artifacts(cli, here):
    folder = here / "a%20b c?d#é"
    runs = [store_run(folder / "default")]
    cli(f"sync '{folder.name}'")
    assert list(here.iterdir()) == [folder] and (folder / "mlflow.db").exists()
    assert linked(uri_for(folder)) == files(runs)


@pytest.mark.parametrize(
    ("given", "file"), [("sqlite:///x.db?timeout=9", "x.db"), ("sqlite:///a%20b/x.db", "a b/x.db")]
)
def test_a_given_uri_is_read_as_a_uri(here, given, file):
    uri = uri_for(Path("multirun"), given)
    assert sqlite_file(uri) == here / file and ("?timeout=9" in uri) == ("?" in given)


def test_a_location_that_a_user_chose_is_kept_and_the_curves_do_without_it(cli, here, shared):
    location = write(here / "a file", "").as_uri()
    open_client(shared).create_experiment("default", location)
    for seed in (0, 1):
        store_run("multirun/default", seed)
    assert cli("sync").count("MLflow gets no configs") == 1
    assert list(curves(shared).values()) == [[0.3, 0.5]] * 2


def test_the_link_dates_the_report_and_says_when_results_are_newer(cli, local):
    run = store_run("multirun/default")
    os.utime(write("multirun/default/report/index.html", "report"), (1_800_000_000,) * 2)
    for advice in (".", ", which is older than the results."):
        cli("sync")
        description = mirrored(local)[1][0].data.tags["mlflow.note.content"]
        assert f"index.html) of 2027-01-15 08:00 UTC{advice}" in description
        run.append(run.episodes()[-1] | {"episode": 2, "time": 1_800_000_001_000})


def test_a_location_that_mlflow_chose_and_nothing_used_moves_beside_the_database(cli, here, local):
    open_client(local).create_experiment("default", (here / "mlruns/1").as_uri())
    runs = [store_run("multirun/default")]
    cli("sync")
    assert linked(local) == files(runs) and not Path("mlruns").exists()
