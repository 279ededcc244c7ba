"""An MLflow store, and a sweep's experiment in it. Several processes may create either at once."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from alsweep.storage.migrations.tracking import is_unused_artifact_folder
from alsweep.storage.run_folder import RunFolder
from alsweep.study.tracking.location import (
    ARTIFACTS,
    artifact_root,
    is_databricks,
    is_server,
    is_sqlite,
    sqlite_file,
    sqlite_uri,
)
from alsweep.study.tracking.ownership import RUN_ID, WITH_DELETED, shows_an_attempt_of
from alsweep.utils.files import digest, lock, scratch_name
from alsweep.utils.mlflow_settings import configure_mlflow

_FIRST_NAME = "alsweep.name"  # as a hash, which needs no quoting in a search


def open_client(uri: str) -> Any:
    configure_mlflow()
    from mlflow import MlflowClient
    from mlflow.tracking import _get_store

    logging.getLogger("alembic").setLevel(logging.ERROR)
    if is_sqlite(uri):
        _create_database(sqlite_file(uri))
        # A connection that this process has kept may lead to a file that was since deleted.
        _get_store(uri).engine.dispose()
    return MlflowClient(uri)


def _create_database(file: Path) -> None:
    """Make it under another name first: a half-made MLflow database would never open."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if file.exists():
        return
    with lock(file.with_name(f".{file.name}.lock")):
        if file.exists():
            return
        for leftover in file.parent.glob(f".{file.name}.*.tmp*"):
            leftover.unlink()
        scratch = scratch_name(file)
        store = SqlAlchemyStore(sqlite_uri(scratch), artifact_root(file.parent))
        store.engine.dispose()
        scratch.replace(file)


def experiment_of(client: Any, uri: str, sweep: Path, name: str) -> str:
    """The id of the one that holds the folder's runs under a new name, or else has this name."""
    name = _workspace_path(uri, name) if is_databricks(uri) else name
    key = digest(name)[:8]
    known = client.search_experiments(WITH_DELETED, filter_string=f"tags.`{_FIRST_NAME}` = '{key}'")
    renamed = (e for e in known if e.name != name and _holds(client, e.experiment_id, sweep))
    experiment = next(renamed, None) or _named(client, name, _artifact_location(uri, sweep))
    if experiment.lifecycle_stage == "active" and _FIRST_NAME not in experiment.tags:
        client.set_experiment_tag(experiment.experiment_id, _FIRST_NAME, key)
    if is_sqlite(uri):
        _keep_artifacts_beside(sqlite_file(uri), experiment)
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


def _workspace_path(uri: str, name: str) -> str:
    """Databricks names an experiment by its path. The user's own folder keeps it private."""
    from mlflow.utils.databricks_utils import get_databricks_host_creds
    from mlflow.utils.rest_utils import http_request_safe

    if chosen := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
        return chosen
    user = http_request_safe(get_databricks_host_creds(uri), "/api/2.0/preview/scim/v2/Me", "GET")
    return f"/Users/{user.json()['userName']}/{name}"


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


def _keep_artifacts_beside(database: Path, experiment: Any) -> None:
    """Mend an artifact location that a move left behind.

    MLflow stores absolute paths, and has no call that changes them.
    """
    from mlflow.utils.file_utils import get_local_path_or_none

    old, new = experiment.artifact_location, artifact_root(database.parent)
    if old.startswith(new) or not (local := get_local_path_or_none(old)):
        return
    if Path(local).name != ARTIFACTS and not is_unused_artifact_folder(Path(local)):
        return  # someone chose it, or keeps files there
    values = {"new": new, "old": old, "id": experiment.experiment_id}
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        connection.execute(
            "UPDATE runs SET artifact_uri = replace(artifact_uri, :old, :new) "
            "WHERE experiment_id = :id",
            values,
        )
        connection.execute(
            "UPDATE experiments SET artifact_location = :new WHERE experiment_id = :id", values
        )
