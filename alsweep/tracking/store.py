"""Opening an MLflow store, which several processes may be creating at the same moment."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from alsweep.tracking.location import is_sqlite, sqlite_file
from alsweep.utils.storage import lock, scratch_name

# Each yields to a value that the user has set.
QUIET_AND_QUICK = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # we try again ourselves, from the journal
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}


def open_client(uri: str) -> Any:
    for name, value in QUIET_AND_QUICK.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("alembic").setLevel(logging.ERROR)
    if is_sqlite(uri):
        _create_database(sqlite_file(uri))
    return MlflowClient(uri)


def _create_database(file: Path) -> None:
    """Under another name first: a kill during the migrations leaves a file that never opens."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if file.exists():
        return
    with lock(file.with_name(f".{file.name}.lock")):
        if file.exists():
            return
        for leftover in file.parent.glob(f".{file.name}.*.tmp*"):
            leftover.unlink()
        scratch = scratch_name(file)
        store = SqlAlchemyStore(f"sqlite:///{scratch.as_posix()}", artifact_root(file))
        store.engine.dispose()
        scratch.replace(file)


def artifact_root(database: Path) -> str:
    """We log no artifacts, but MLflow would otherwise name a folder in the working one."""
    return (database.parent / ".mlflow-artifacts").as_uri()


def experiment_id(client: Any, name: str) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(name) is None:
        with suppress(MlflowException):  # another process was first
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client.create_experiment(name, tags=tags)
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name)  # it was no race, so let the real error through
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id
