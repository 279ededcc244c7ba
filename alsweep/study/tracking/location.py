"""Where the MLflow records are."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

ARTIFACTS = ".mlflow-artifacts"
_SQLITE = "sqlite:///"


def uri_for(output_dir: Path, given: str | None = None) -> str:
    """The same from any working folder."""
    uri = given or os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(output_dir / "mlflow.db")
    if not is_sqlite(uri):
        return uri
    _, mark, options = uri.partition("?")
    return sqlite_uri(sqlite_file(uri)) + mark + options


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://")) or is_databricks(uri)


def is_databricks(uri: str) -> bool:
    return uri.partition("://")[0] == "databricks"


def experiment_page(uri: str, experiment: str) -> str:
    """Its address within the server's own pages."""
    return f"{'/ml' if is_databricks(uri) else '#'}/experiments/{experiment}"


def is_sqlite(uri: str) -> bool:
    return uri.startswith(_SQLITE)


def sqlite_uri(file: Path) -> str:
    return _SQLITE + re.sub("[%?#]", lambda match: quote(match[0]), file.absolute().as_posix())


def sqlite_file(uri: str) -> Path:
    return Path(unquote(uri.removeprefix(_SQLITE).partition("?")[0])).absolute()


def artifact_root(folder: Path) -> str:
    """A place for the artifacts, which MLflow would otherwise put in the working folder."""
    return (folder.resolve() / ARTIFACTS).as_uri()
