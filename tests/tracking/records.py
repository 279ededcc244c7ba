from alsweep.results.folder import find_runs
from alsweep.tracking.store import open_client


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
