import shlex
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn

from alsweep.project.project import Project
from alsweep.project.screen import server
from alsweep.project.screen.access import Address, Links
from alsweep.project.screen.opening import Opening
from tests.project.playing import LABELS, write_texts
from tests.project.screen.serving import Client


@pytest.fixture
def serve(here, monkeypatch):
    """Serves texts from a thread, with no worker: the test says when `project` chooses."""
    idle = SimpleNamespace(activity={"stage": "starting"})
    monkeypatch.setattr(server, "Worker", lambda *_, **__: idle)
    servers = []

    def start(texts, settings=LABELS, public=None):
        path = texts if isinstance(texts, Path) else write_texts(here / "texts.txt", texts)
        opening = Opening(path, shlex.split(settings))
        listener = server.listening("127.0.0.1", 0, opening.folder.path)
        address = Address("127.0.0.1", listener.getsockname()[1], public)
        screen = server.Screen(opening, address, Links(opening.folder.path))
        if project := opening.project():
            screen.serve(project)
        config = uvicorn.Config(server.application(screen), lifespan="off", log_config=None)
        servers.append(uvicorn.Server(config))
        threading.Thread(target=servers[-1].run, args=[[listener]], daemon=True).start()
        return Client(address.link(screen.links.all[0])), project and Project(opening.folder)

    yield start
    for running in servers:
        running.should_exit = True
