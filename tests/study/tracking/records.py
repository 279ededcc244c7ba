import json
import shutil
import zlib
from base64 import b64decode
from itertools import count
from pathlib import Path

from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.tracking.mlflow_store import open_client
from tests.study.report.sweeps import write_run

VIEW = "mlflow.sharedViewState.alsweep"
_clock = count(1_700_000_000_000, 1000)


def store_run(sweep, seed=0, scores=(0.3, 0.5), recipe=None, **arguments):
    """A made-up finished run. Where its folder exists, it is done again as by `fresh=true`."""
    sweep, created = Path(sweep), next(_clock)
    summary = {"created": created, "version": "1", "device": "cpu", "threads": 1, "host": "here"}
    made = write_run(sweep.parent / ".scratch", seed, scores, summary=summary, **arguments)
    run = RunFolder(sweep / made.id)
    run.clear()
    run.write_config(made.config() | {"name": sweep.name, "recipe": recipe or {"name": "paper"}})
    run.write_summary(made.summary())
    for line in made.episodes():
        run.append(line | {"time": created + line["episode"]})
    run.log.write_text(f"begun at {created}")
    shutil.rmtree(made.sweep)
    return run


def go_on(run, f1):
    last = run.episodes()[-1]
    run.append(last | {"episode": last["episode"] + 1, "time": next(_clock), "test": {"f1": f1}})


def curves(uri, name="default"):
    """By MLflow's id, the test F1 of each run that is not deleted."""
    client, runs = mirrored(uri, name)
    histories = {r.info.run_id: client.get_metric_history(r.info.run_id, "test_f1") for r in runs}
    return {
        key: [point.value for point in sorted(points, key=lambda point: point.step)]
        for key, points in histories.items()
    }


def view_state(uri):
    view = json.loads(open_client(uri).get_experiment_by_name("default").tags[VIEW])
    return json.loads(zlib.decompress(b64decode(view["state"].removeprefix("deflate;"))))


def mirrored(uri, name="default"):
    client = open_client(uri)
    experiment = client.get_experiment_by_name(name)
    return client, client.search_runs([experiment.experiment_id]) if experiment else []


def assert_mirrored_once(uri, sweep):
    """One MLflow run for each of ours, with one point for each line of its journal."""
    (client, theirs), ours = mirrored(uri, sweep.name), find_runs(sweep)
    assert sorted(run.data.tags["alsweep.run_id"] for run in theirs) == [run.id for run in ours]
    for run in ours:
        (shown,) = [other for other in theirs if other.data.tags["alsweep.run_id"] == run.id]
        assert shown.info.status == "FINISHED"
        points = sorted(
            (m.step, m.value) for m in client.get_metric_history(shown.info.run_id, "test_f1")
        )
        assert points == [(line["episode"], line["test"]["f1"]) for line in run.episodes()]
