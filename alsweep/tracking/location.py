"""Where the MLflow records are."""

import os
import re
from pathlib import Path

_SQLITE = "sqlite:///"


def uri_for(output_dir: Path, given: str | None = None) -> str:
    default = _SQLITE + (output_dir.absolute() / "mlflow.db").as_posix()
    return given or os.environ.get("MLFLOW_TRACKING_URI") or default


def is_sqlite(uri: str) -> bool:
    return uri.startswith(_SQLITE)


def sqlite_file(uri: str) -> Path:
    return Path(uri.removeprefix(_SQLITE)).absolute()


def without_passwords(text: str) -> str:
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1:***@", text)
