"""`alsweep label`."""

import logging
import signal
import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from urllib.parse import urlsplit

from alsweep.cli.output import shown
from alsweep.project.screen.access import Address, Links
from alsweep.project.screen.opening import Opening
from alsweep.project.screen.server import Screen, listening, run
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)

_SHARED = (
    "Other machines can reach the screen. It speaks plain HTTP, in which anyone on the way can "
    "read the texts and the links, so put it behind TLS or a tunnel. Keep the link below to "
    "yourself, and give each annotator their own from the page Team."
)


def label(arguments: Namespace) -> int:
    public = arguments.url and _origin(arguments.url)
    opening = Opening(arguments.path, arguments.overrides, arguments.config_dir, arguments.trust)
    folder = opening.folder
    with listening(arguments.host, arguments.port, folder.path) as listener:
        links = Links(folder.path)
        if arguments.new_links or not folder.exists():
            links.renew()
        screen = Screen(opening, Address(arguments.host, listener.getsockname()[1], public), links)
        if project := opening.project():
            screen.serve(project)

        def announce() -> None:
            if screen.address.is_shared:
                log.warning(_SHARED)
            print(f"Label at {(link := screen.address.link(links.all[0]))}")
            print(f"Answers are saved in {shown(folder.path)} as they come. Ctrl-C ends this.")
            sys.stdout.flush()
            if not arguments.no_browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
        with suppress(KeyboardInterrupt):
            run(screen, listener, announce)
    return 0


def _origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_bare = url.rstrip("/") == (origin := f"{parts.scheme}://{parts.netloc}")
        if parts.scheme in ("http", "https") and parts.hostname and is_bare:
            return origin.lower()
    raise InputError(f"--url {url} is not of the form https://HOST or https://HOST:PORT.")
