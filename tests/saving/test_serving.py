import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
import yaml

import alsweep
from tests.helpers import ROOT, wait_for, write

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

    for body in ({"inputs": TEXTS[0]}, {"inputs": {"text": TEXTS[0]}}):
        status, answer = request(port, "POST", "/invocations", body)
        assert (status, json.loads(answer)) == (200, {"predictions": wanted[:1]}), body

    status, answer = request(port, "POST", "/invocations", {"inputs": [TEXTS[0], ""]})
    assert json.loads(answer)["predictions"] == [wanted[0], {"label": None, "confidence": None}]
    status, answer = request(
        port, "POST", "/invocations", {"dataframe_records": [{"a": 1, "b": 2}]}
    )
    assert status == 400 and "a column named text" in answer


def requirements(folder):
    (pip,) = yaml.safe_load((folder / "conda.yaml").read_text())["dependencies"][-1].values()
    assert pip == (folder / "requirements.txt").read_text().splitlines()
    return " ".join(pip)


def python(code, *flags, path):
    environment = os.environ | {"PYTHONPATH": str(path), "MLFLOW_DISABLE_TELEMETRY": "true"}
    return subprocess.check_output([sys.executable, *flags, "-c", code], env=environment, text=True)


@pytest.mark.slow
def test_mlflow_needs_no_installed_alsweep_and_load_model_never_runs_the_copy(saved):
    assert "alsweep" not in requirements(saved) and "torch" in requirements(saved)
    (label,) = alsweep.load_model(saved).predict(TEXTS[:1])["label"]
    code = (
        f"import mlflow; print(mlflow.pyfunc.load_model('{saved}').predict({TEXTS[0]!r}).label[0])"
    )
    code += "; import alsweep; print(alsweep.__file__)"
    printed = python(code, "-S", path=sysconfig.get_path("purelib"))  # -S skips an editable install
    assert printed.split() == [label, str(saved.resolve() / "code/alsweep/__init__.py")]

    for module in (saved / "code").rglob("*.py"):
        module.write_text("raise SystemExit(1)")
    code = f"import os; os.chdir('{saved}'); import alsweep; alsweep.load_model('.').predict(['a'])"
    python(code, path=ROOT)


def test_a_folder_that_asks_an_index_for_alsweep_is_pointed_out_and_can_be_mended(
    saved, cli, caplog
):
    shutil.rmtree(saved / "code")
    write(saved / "requirements.txt", "mlflow==3.18.2\nalsweep==0.1.0")
    card, wanted = (saved / "README.md").read_text(), alsweep.load_model(saved).predict(TEXTS)
    cli(caplog.messages[-1].partition(": alsweep ")[2])
    assert "alsweep" not in requirements(saved) and (saved / "code/alsweep/__init__.py").exists()
    caplog.clear()
    assert alsweep.load_model(saved).predict(TEXTS).equals(wanted) and not caplog.messages
    assert (saved / "README.md").read_text() == card
