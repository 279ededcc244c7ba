"""`alsweep sync` and `alsweep ui`."""

import logging
import signal
import sys
import webbrowser
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from alsweep.cli.places import Place
from alsweep.results.folder import RunFolder
from alsweep.tracking.location import is_sqlite, sqlite_file, uri_for, without_passwords
from alsweep.tracking.mirror import Mirror
from alsweep.tracking.ui import charts_link, serving
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.progress import progress

log = logging.getLogger(__name__)


def sync(arguments: Namespace) -> int:
    _synced(*_runs_and_uri(arguments))
    return 0


def ui(arguments: Namespace) -> int:
    runs, uri = _runs_and_uri(arguments)
    newest = max(runs, key=lambda run: run.path.stat().st_mtime)
    experiment = _synced(runs, uri).experiments.get(newest.config()["name"])

    def show(server: str) -> None:
        link = charts_link(server, experiment)
        print(f"The curves are at {without_passwords(link)}")
        hint = " MLflow draws ten runs; the eye above the list shows all." * (len(runs) > 10)
        print(f"Search the charts for f1.{hint}", flush=True)
        if not arguments.no_browser and sys.stdout.isatty():
            webbrowser.open(link)

    if uri.startswith(("http://", "https://")):
        show(uri)
        return 0
    for name in ("SIGTERM", "SIGHUP"):  # the server ends with this process
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    log.info("Starting MLflow's server. Ctrl-C ends it.")
    with serving(uri, arguments.port) as (address, server), suppress(KeyboardInterrupt):
        show(address)
        return int(server.wait() != 0)
    return 0


def _runs_and_uri(arguments: Namespace) -> tuple[list[RunFolder], str]:
    place = Place.of(arguments.where, ("name", "output_dir", "tracking.uri"))
    runs = place.runs()
    uri = uri_for(runs[0].path.resolve().parents[1], place.settings.get("tracking.uri"))
    return runs, f"sqlite:///{sqlite_file(uri).as_posix()}" if is_sqlite(uri) else uri


def _synced(runs: Sequence[RunFolder], uri: str) -> Mirror:
    try:
        mirror = Mirror(uri)
        count = sum(mirror.sync(run) for run in progress("Syncing", runs))
    except InputError:
        raise
    except Exception as error:
        advice = (
            "If that file is damaged, move it away: sync rebuilds it from the journals."
            if is_sqlite(uri)
            else "Check that the server is up, or name another with tracking.uri=URI."
        )
        message = f"Cannot write to MLflow at {uri}: {one_line(error)[:300]}\n{advice}"
        raise InputError(without_passwords(message)) from error
    print(f"{count} run{'s' * (count != 1)} up to date in {without_passwords(uri)}")
    return mirror
