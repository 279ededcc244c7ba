"""Where the MLflow records are."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from alsweep.planning.options import SweepOptions

_SQLITE = "sqlite:///"


def uri_for(output_dir: Path, given: str | None = None) -> str:
    default = _SQLITE + (output_dir.absolute() / "mlflow.db").as_posix()
    return given or os.environ.get("MLFLOW_TRACKING_URI") or default


def tracking_uri(options: "SweepOptions") -> str | None:
    """None if tracking is off."""
    return uri_for(options.output_dir, options.tracking_uri) if options.tracking_enabled else None


def is_sqlite(uri: str) -> bool:
    return uri.startswith(_SQLITE)


def sqlite_file(uri: str) -> Path:
    return Path(uri.removeprefix(_SQLITE)).absolute()


def without_passwords(text: str) -> str:
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1:***@", text)
