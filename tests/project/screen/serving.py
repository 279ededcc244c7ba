"""`alsweep label` in a process of its own, and a client that talks to a screen."""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import requests

from tests.helpers import ROOT

PATIENCE = 180  # seconds, for a busy machine


@dataclass
class Client:
    link: str
    name: str | None = None

    @property
    def origin(self):
        return self.link.partition("/?")[0]

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.link.partition('token=')[2]}"}

    def send(self, path, body=None, **query):
        return requests.request(
            "GET" if body is None else "POST",
            f"{self.origin}/api/{path}",
            json=body,
            params={"annotator": self.name, **query},
            headers=self.headers,
            timeout=PATIENCE,
        )

    def __call__(self, path, body=None, status=200, **query):
        reply = self.send(path, body, **query)
        assert reply.status_code == status, reply.text
        return reply.json()

    def named(self, name):
        return Client(self.link, name)

    def invited(self, name, rights="annotator"):
        return Client(self("links", {"name": name, "rights": rights})["links"][-1]["url"])

    def label(self, truth, count):
        """Gives the items as they came."""
        items = []
        while len(items) < count and (given := self("next")["items"]):
            self("answers", {"id": given[0]["id"], "label": truth[given[0]["text"]]})
            items += given
        return items

    def wait_for_model(self):
        until(lambda: self("state")["activity"]["stage"] == "ready")


class Command:
    """Use it in a `with` block, which kills it at the end."""

    def __init__(self, arguments):
        self.words, self._log = shlex.split(arguments), TemporaryFile("w+")  # noqa: SIM115
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "alsweep", "label", *self.words, "--no-browser"],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        line = self.process.stdout.readline()
        assert line.startswith("Label at http://127.0.0.1:"), self.log
        self.owner = Client(line.split()[-1])

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    @property
    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(child) for file in lists for child in file.read_text().split()]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log, self.log


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
