"""The pages of the manual, and a reader who types what they say."""

import os
import re
import signal
import subprocess
from contextlib import suppress

from tests.helpers import ROOT, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = [page for page in PAGES if page.name.startswith("tutorial-")]
BLOCK = re.compile(r'^```(\w*)(?: title="(.*)")?\n((?s:.*?))^```$', re.MULTILINE)


def follow(page, programs):
    """Each block as typed, in the working folder. What it leaves running is ended afterwards."""
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    shells = {"sh": ["bash", "-exc"], "python": [programs / "python", "-c"]}
    started = []
    try:
        for language, title, body in BLOCK.findall(page.read_text()):
            if title:
                write(title, body)
            elif language in shells:
                command = [*shells[language], body]
                started.append(subprocess.Popen(command, env=environment, start_new_session=True))
                assert started[-1].wait() == 0, body
    finally:
        for process in started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
    assert started
