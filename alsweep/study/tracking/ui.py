"""The MLflow UI, on loopback."""

import errno
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from typing import IO
from uuid import uuid4

from alsweep.study.tracking.location import (
    artifact_root,
    experiment_page,
    is_databricks,
    is_sqlite,
    sqlite_file,
)
from alsweep.utils.errors import InputError
from alsweep.utils.mlflow_settings import MLFLOW_SETTINGS
from alsweep.utils.wording import without_passwords

log = logging.getLogger(__name__)

HOST, USUAL_PORT = "127.0.0.1", 5000
_KNOWN_TO_HAVE_VIEWS = (3, 18)
_MARK_HEADER = "X-Alsweep-Server"


def charts_link(server: str, experiment: str, view: str | None) -> str:
    """An experiment's plain link opens a page about tracing."""
    if is_databricks(server):
        from mlflow.utils.databricks_utils import get_databricks_host_creds

        host = get_databricks_host_creds(server).host
        return host.rstrip("/") + experiment_page(server, experiment)
    query = "workflowType=machine_learning&compareRunsMode=CHART"
    query += f"&viewStateShareKey={view}" if view else ""
    return f"{server.rstrip('/')}/{experiment_page(server, experiment)}/runs?{query}"


def has_saved_views(server: str) -> bool:
    from mlflow.exceptions import MlflowException
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    if is_databricks(server):  # whose UI is its own
        return False
    try:
        answer = http_request(get_default_host_creds(server), "/version", "GET").text
    except MlflowException:
        return False
    version = re.match(r"(\d+)\.(\d+)", answer)
    return version is not None and tuple(map(int, version.groups())) >= _KNOWN_TO_HAVE_VIEWS


@contextmanager
def serving(uri: str, port: int | None) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """The server's address, once it answers, and its process.

    MLflow binds its port seconds after it starts, and another server may get there first. So only
    an answer with our mark counts, and a server that lost its port is started again.
    """
    while True:
        chosen, mark = _free_port(port), uuid4().hex
        with tempfile.TemporaryFile() as output, _running(uri, chosen, mark, output) as server:
            while server.poll() is None:
                if _mark_at(chosen) == mark:
                    yield f"http://{HOST}:{chosen}", server
                    return
                time.sleep(0.3)
            output.seek(0)
            said = output.read().decode(errors="replace").strip()
        if f"[Errno {errno.EADDRINUSE}]" not in said:
            raise InputError(f"MLflow's server did not start: {without_passwords(said[-500:])}")


@contextmanager
def _running(
    uri: str, port: int, mark: str, output: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    environment = {
        **MLFLOW_SETTINGS,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # 2 processes instead of 16
        **os.environ,
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, where all users could read a password
    }
    options = ["--host", HOST, "--port", str(port), "--workers", "1"]
    options += ["--uvicorn-opts", f"--header {_MARK_HEADER}:{mark}"]
    if is_sqlite(uri):  # for experiments made in the UI, since its working folder is temporary
        options += ["--default-artifact-root", artifact_root(sqlite_file(uri).parent)]
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(
            [sys.executable, "-m", "mlflow", "server", *options],
            env=environment,
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            yield server
        finally:
            _stop(server)


def _stop(server: subprocess.Popen[bytes]) -> None:
    if server.poll() is None:
        if sys.platform == "win32":
            server.terminate()
        else:
            os.killpg(server.pid, signal.SIGTERM)  # with the worker that it started
        server.wait()


def _free_port(wanted: int | None) -> int:
    for port in [USUAL_PORT, 0] if wanted is None else [wanted]:
        try:
            with socket.create_server((HOST, port)) as probe:
                return probe.getsockname()[1]
        except (OSError, OverflowError):
            continue
    raise InputError(f"Port {wanted} is not free. Choose another with --port.")


def _mark_at(port: int) -> str | None:
    connection = HTTPConnection(HOST, port, timeout=2)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().getheader(_MARK_HEADER)
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()
