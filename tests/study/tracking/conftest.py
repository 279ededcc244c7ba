import shutil

import pytest

from alsweep.study.tracking.location import sqlite_uri
from alsweep.study.tracking.mlflow_store import open_client


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """To be copied, since MLflow takes seconds to make one."""
    file = tmp_path_factory.mktemp("mlflow") / "mlflow.db"
    open_client(sqlite_uri(file))
    return file


@pytest.fixture
def shared(here, empty_database, monkeypatch):
    """The URI of a store outside every output_dir, which all commands use."""
    (here / "store").mkdir()
    uri = sqlite_uri(shutil.copy(empty_database, here / "store/shared.db"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    return uri


@pytest.fixture
def local(here, empty_database):
    """The URI of multirun/mlflow.db."""
    (here / "multirun").mkdir()
    return sqlite_uri(shutil.copy(empty_database, here / "multirun/mlflow.db"))
