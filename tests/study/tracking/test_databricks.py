"""MLflow's client for Databricks, against a stand-in: MLflow's server behind its rules."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from alsweep.study.tracking.ui import serving
from tests.helpers import start, write
from tests.study.tracking.records import curves, store_run


def workspace_before(mlflow):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            created = json.loads(body) if self.path.endswith("experiments/create") else None
            if self.headers.get("Authorization") != "Bearer token":
                status, content = 404, b"{}"
            elif self.path == "/api/2.0/preview/scim/v2/Me":
                status, content = 200, b'{"userName": "a1@example.org"}'
            elif created and (created["name"][0] != "/" or "artifact_location" in created):
                status, content = 400, b'{"error_code": "INVALID_PARAMETER_VALUE"}'
            else:
                headers = {"Content-Type": "application/json"}
                reply = requests.request(
                    self.command, mlflow + self.path, data=body, headers=headers
                )
                status, content = reply.status_code, reply.content
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = answer

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


@pytest.mark.slow
def test_a_sweep_goes_to_the_users_folder_or_to_the_experiment_that_is_named(
    here, shared, monkeypatch
):
    store_run("multirun/default")
    with serving(shared, 0) as (mlflow, _), workspace_before(mlflow) as workspace:
        threading.Thread(target=workspace.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{workspace.server_port}"
        for name, value in {"HOST": host, "TOKEN": "token", "AUTH_TYPE": "pat"}.items():
            monkeypatch.setenv(f"DATABRICKS_{name}", value)
        profiles = f"[work]\nhost = {host}\ntoken = token\n"
        monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(write(here / "profiles", profiles)))
        printed = start("ui --no-browser tracking.uri=databricks").communicate()[0]
        assert f"The curves are at {host}/ml/experiments/1\n" in printed

        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Shared/team")
        store_run("other/default")
        assert (
            "1 run up to date"
            in start("sync other tracking.uri=databricks://work").communicate()[0]
        )
        workspace.shutdown()
    for name in ("/Users/a1@example.org/default", "/Shared/team"):
        assert list(curves(shared, name).values()) == [[0.3, 0.5]]
