"""A real Label Studio on loopback, and scripted annotators who work through its queue."""

import os
import socket
import subprocess
from contextlib import suppress

import requests

from tests.helpers import wait_for

LEAD, SECOND, PASSWORD = "lead@example.com", "second@example.com", "not-a-secret-1"
LEGACY_TOKEN = "0123456789abcdef0123456789abcdef01234567"
_OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


class Studio:
    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.program, self.folder, self.url = program, folder, f"http://127.0.0.1:{self.port}"

    def start(self):
        command = (
            f"start --no-browser --internal-host 127.0.0.1 --port {self.port} --username {LEAD} "
            f"--password {PASSWORD} --user-token {LEGACY_TOKEN} --enable-legacy-api-token"
        )
        environment = os.environ | _OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": str(self.folder)}
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [self.program, *command.split()],
                env=environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        wait_for(self._is_up, seconds=600)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "server.log").read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/health").ok


class Annotator:
    """Makes the requests that Label Studio's own page makes."""

    def __init__(self, studio, email, way_in="login"):
        self.url, self.session = studio.url, requests.Session()
        form = f"{self.url}/user/{way_in}/"
        proof = {"csrfmiddlewaretoken": self.session.get(form).cookies["csrftoken"]}
        self.session.post(form, proof | {"email": email, "password": PASSWORD}).raise_for_status()

    def call(self, method, path, body=None):
        response = self.session.request(method, f"{self.url}/api/{path}", json=body)
        assert response.ok, response.text
        return response.content and response.json()

    @property
    def project(self):
        """The newest."""
        return max(project["id"] for project in self.call("GET", "projects/")["results"])

    def tasks(self):
        return self.call("GET", f"tasks?project={self.project}&fields=all")["tasks"]

    def work(self, truth, most=1000):
        """Answers what the queue hands out, and gives those texts. None is the button Skip."""
        queue, texts = f"{self.url}/api/projects/{self.project}/next/", []
        while len(texts) < most and (response := self.session.get(queue)).ok:
            task = response.json()
            texts.append(text := task["data"]["text"])
            self.call("POST", f"tasks/{task['id']}/annotations/", annotation(text, truth[text]))
        return texts


def annotation(text, said):
    if said and isinstance(said[0], list):
        spans = ({"start": a, "end": b, "text": text[a:b], "labels": [name]} for a, b, name in said)
        values = [("labels", span) for span in spans]
    else:
        values = [("choices", {"choices": [said] if isinstance(said, str) else said})] * bool(said)
    result = [{"from_name": "label", "to_name": "text", "type": t, "value": v} for t, v in values]
    return {"result": result, "was_cancelled": said is None}
