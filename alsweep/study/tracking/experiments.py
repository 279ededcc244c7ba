"""A sweep's MLflow experiment, which its users may have renamed or deleted."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from alsweep.storage.run_folder import RunFolder
from alsweep.study.tracking.location import artifact_root, is_server, is_sqlite, sqlite_file
from alsweep.study.tracking.ownership import RUN_ID, WITH_DELETED, shows_an_attempt_of
from alsweep.study.tracking.store import keep_artifacts_beside
from alsweep.utils.files import digest

_FIRST_NAME = "alsweep.name"  # as a hash, which needs no quoting in a search


def experiment_of(client: Any, uri: str, sweep: Path, name: str) -> str:
    """The id of the one that holds the folder's runs under a new name, or else has this name."""
    key = digest(name)[:8]
    known = client.search_experiments(WITH_DELETED, filter_string=f"tags.`{_FIRST_NAME}` = '{key}'")
    renamed = (e for e in known if e.name != name and _holds(client, e.experiment_id, sweep))
    experiment = next(renamed, None) or _named(client, name, _artifact_location(uri, sweep))
    if experiment.lifecycle_stage == "active" and _FIRST_NAME not in experiment.tags:
        client.set_experiment_tag(experiment.experiment_id, _FIRST_NAME, key)
    if is_sqlite(uri):
        keep_artifacts_beside(sqlite_file(uri), experiment)
    return experiment.experiment_id


def is_deleted(client: Any, experiment: str) -> bool:
    return bool(client.get_experiment(experiment).lifecycle_stage == "deleted")


def reopen(client: Any, experiment: str) -> None:
    """A deleted experiment keeps its name, so new runs need it back. Its old runs stay deleted."""
    if is_deleted(client, experiment):
        old = list(_runs_in(client, experiment))
        client.restore_experiment(experiment)
        for run in old:
            client.delete_run(run.info.run_id)


def _named(client: Any, name: str, artifacts: str | None) -> Any:
    from mlflow.exceptions import MlflowException

    def create() -> Any:
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return client.get_experiment(client.create_experiment(name, artifacts, tags))

    with suppress(MlflowException):  # another process was first
        return client.get_experiment_by_name(name) or create()
    return client.get_experiment_by_name(name) or create()  # if it was no race, this raises again


def _artifact_location(uri: str, sweep: Path) -> str | None:
    """A server chooses for itself; a bare database would choose the working folder."""
    if is_sqlite(uri):
        return artifact_root(sqlite_file(uri).parent)
    return artifact_root(sweep.resolve().parent) if "://" in uri and not is_server(uri) else None


def _holds(client: Any, experiment: str, sweep: Path) -> bool:
    return any(
        RUN_ID in run.data.tags
        and shows_an_attempt_of(run, RunFolder(sweep / run.data.tags[RUN_ID]))
        for run in _runs_in(client, experiment)
    )


def _runs_in(client: Any, experiment: str) -> Iterator[Any]:
    token = None
    while True:
        page = client.search_runs([experiment], run_view_type=WITH_DELETED, page_token=token)
        yield from page
        if not (token := page.token):
            return
