import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

import alsweep
from tests.helpers import ROOT, wait_for

TEXTS = ["A wonderful meal, and friendly too.", "It was cold and broke at once."]


@pytest.fixture
def port(saved):
    """Of MLflow's own server."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    programs = Path(sys.executable).parent
    command = f"models serve -m {saved} --env-manager local --host 127.0.0.1 --port {port}"
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    arguments = [programs / "mlflow", *command.split()]
    with subprocess.Popen(arguments, env=environment, process_group=0) as server:

        def is_up():
            assert server.poll() is None
            with suppress(ConnectionError):
                return request(port, "GET", "/ping")[0] == 200

        try:
            wait_for(is_up, seconds=300)
            yield port
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def request(port, method, path, body=None):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request(
        method, path, body and json.dumps(body), {"Content-Type": "application/json"}
    )
    with connection.getresponse() as response:
        return response.status, response.read().decode()


@pytest.mark.slow
def test_mlflows_server_answers_with_labels_and_confidences(saved, port):
    wanted = alsweep.load_model(saved).predict(TEXTS).to_dict("records")
    for body in (
        {"inputs": TEXTS},
        {"inputs": {"text": TEXTS}},
        {"instances": [{"text": text} for text in TEXTS]},
        {"dataframe_records": [{"id": n, "text": text} for n, text in enumerate(TEXTS)]},
        {"dataframe_split": {"columns": ["text"], "data": [[text] for text in TEXTS]}},
    ):
        status, answer = request(port, "POST", "/invocations", body)
        assert (status, json.loads(answer)) == (200, {"predictions": wanted}), body

    status, answer = request(port, "POST", "/invocations", {"inputs": [TEXTS[0], ""]})
    assert json.loads(answer)["predictions"] == [wanted[0], {"label": None, "confidence": None}]
    status, answer = request(
        port, "POST", "/invocations", {"dataframe_records": [{"a": 1, "b": 2}]}
    )
    assert status == 400 and "a column named text" in answer
