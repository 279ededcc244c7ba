"""Opening an MLflow store, which several processes may be creating at the same moment."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from alsweep.study.tracking.location import (
    ARTIFACTS,
    artifact_root,
    is_sqlite,
    sqlite_file,
    sqlite_uri,
)
from alsweep.utils.files import lock, scratch_name
from alsweep.utils.mlflow_settings import configure_mlflow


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
        store = SqlAlchemyStore(sqlite_uri(scratch), artifact_root(file.parent))
        store.engine.dispose()
        scratch.replace(file)


def keep_artifacts_beside(database: Path, experiment: Any) -> None:
    """Mend an artifact location that a move left behind, or that release 1 named and never used.

    MLflow stores absolute paths, and has no call that changes them.
    """
    from mlflow.utils.file_utils import get_local_path_or_none

    old, new = experiment.artifact_location, artifact_root(database.parent)
    if old.startswith(new) or not (local := get_local_path_or_none(old)):
        return
    folder = Path(local)
    if folder.name != ARTIFACTS and (folder.parent.name != "mlruns" or folder.exists()):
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
