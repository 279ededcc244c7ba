"""What can be checked of docker/ without an engine. test_image.py builds the image."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.helpers import DOCUMENTS, ROOT, wait_for
from tests.launchers.cluster import daemon, free_ports
from tests.study.tracking.records import assert_mirrored_once

SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]


def test_ports_are_published_on_loopback_only_and_the_image_is_not_root():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)
    assert re.findall(r"^USER (.*)$", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE) == [
        "alsweep"
    ]


@pytest.fixture
def postgres():
    """The port of a server with the compose file's user and database."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "postgres")

        def call(program, *arguments):
            subprocess.run([programs / program, *arguments], cwd=folder, check=True, **user)

        (port,), name = free_ports(1), SERVICES["postgres"]["environment"]["POSTGRES_USER"]
        call("initdb", "--pgdata=data", f"--username={name}", "--no-sync")
        call(
            "pg_ctl",
            "start",
            "--pgdata=data",
            "--log=log",
            "-o",
            f"-h 127.0.0.1 -p {port} -k {folder}",
        )
        try:
            call("createdb", "--host=127.0.0.1", f"--port={port}", f"--username={name}", name)
            yield port
        finally:
            call("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")


@pytest.mark.postgres
def test_the_compose_files_mlflow_takes_a_sweep_into_postgresql(cli, postgres, monkeypatch):
    service, (port,) = SERVICES["mlflow"], free_ports(1)
    for name, value in service["environment"].items():
        monkeypatch.setenv(name, value.replace("@postgres/", f"@127.0.0.1:{postgres}/"))
    options = [
        o.replace("0.0.0.0", "127.0.0.1").replace("5000", str(port)) for o in service["command"]
    ]
    check = [sys.executable, "-c", service["healthcheck"]["test"][-1].replace("5000", str(port))]
    with daemon(sys.executable, "-m", *service["entrypoint"], *options):
        wait_for(lambda: subprocess.run(check, capture_output=True).returncode == 0)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        cli(f"{DOCUMENTS} tracking.enabled=true -m seed=0-1")
    assert_mirrored_once(os.environ["MLFLOW_BACKEND_STORE_URI"], Path("multirun/default"))
