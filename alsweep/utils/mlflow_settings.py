"""Environment variables that keep MLflow quiet, quick and off the network."""

import os

MLFLOW_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_UV_AUTO_DETECT": "false",  # or a saved model takes the working folder's uv project
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # we try again ourselves, from the journal
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}


def configure_mlflow() -> None:
    """Call it before MLflow is imported. A variable that the user has set stays as it is."""
    for name, value in MLFLOW_SETTINGS.items():
        os.environ.setdefault(name, value)
