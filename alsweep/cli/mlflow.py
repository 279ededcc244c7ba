"""`alsweep sync` and `alsweep ui`."""

import logging
import signal
import sys
import webbrowser
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from alsweep.cli.output import shown
from alsweep.cli.places import Place
from alsweep.storage.run_folder import RunFolder
from alsweep.study.tracking import view
from alsweep.study.tracking.background import mirroring
from alsweep.study.tracking.contents import CURVE
from alsweep.study.tracking.location import is_databricks, is_server, is_sqlite, uri_for
from alsweep.study.tracking.mirror import Mirror
from alsweep.study.tracking.mlflow_store import is_deleted
from alsweep.study.tracking.ui import charts_link, has_saved_views, serving
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.progress_bar import progress
from alsweep.utils.wording import counted, without_passwords

log = logging.getLogger(__name__)

_RUNS_LOADED, _RUNS_DRAWN = 100, 10  # by the UI, until it is asked for more


def sync(arguments: Namespace) -> int:
    runs, uri = _runs_and_uri(arguments)
    with _advice_on_failure(uri):
        _bring_up_to_date(Mirror(uri, thorough=True), runs)
    return 0


def ui(arguments: Namespace) -> int:
    runs, uri = _runs_and_uri(arguments)
    newest = max(runs, key=lambda run: max(run.attempts(), default=0))
    compared = [run for run in runs if run.sweep == newest.sweep]
    with _advice_on_failure(uri):
        _bring_up_to_date(mirror := Mirror(uri), runs)
        if is_deleted(mirror.client, experiment := mirror.experiment(newest)):
            raise InputError(
                f"The experiment of {shown(newest.sweep)} was deleted in MLflow. To have it back, "
                f"set MLFLOW_TRACKING_URI and run: mlflow experiments restore -x {experiment}"
            )
        has_view = view.save_view(mirror.client, experiment, newest.sweep)
    has_view = has_view and (not is_server(uri) or has_saved_views(uri))

    def show(server: str) -> None:
        link = charts_link(server, experiment, view.KEY if has_view else None)
        print(f"The curves are at {without_passwords(link)}")
        print(_hint(has_view, len(compared)), flush=True)
        if not arguments.no_browser and sys.stdout.isatty():
            webbrowser.open(link)

    if is_server(uri):
        show(uri)
        return 0
    for name in ("SIGTERM", "SIGHUP"):  # the server ends with this process
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    log.info("Starting MLflow's server. Ctrl-C ends it.")
    with (
        suppress(KeyboardInterrupt),
        serving(uri, arguments.port) as (address, server),
        mirroring(runs, uri),
    ):
        show(address)
        return int(server.wait() != 0)
    return 0


def _hint(has_view: bool, runs: int) -> str:
    if not has_view:
        more = " MLflow draws ten runs; the eye above the list shows all." * (runs > _RUNS_DRAWN)
        return f"Search the charts for f1, and group the runs by the tag {CURVE}.{more}"
    more = f' MLflow loads {_RUNS_LOADED} runs at a time: press "Load more" to count all {runs}.'
    return (
        "Each curve is a variant's mean over its finished seeds. The bars judge each seed against "
        "its own full-data F1, where the report judges the mean curve."
    ) + more * (runs > _RUNS_LOADED)


def _runs_and_uri(arguments: Namespace) -> tuple[list[RunFolder], str]:
    place = Place.of(arguments.where, ("name", "output_dir", "tracking.uri"))
    runs = [RunFolder(run.path.absolute()) for run in place.runs()]
    return runs, uri_for(runs[0].path.resolve().parents[1], place.settings.get("tracking.uri"))


def _bring_up_to_date(mirror: Mirror, runs: Sequence[RunFolder]) -> None:
    synced = set(progress("Syncing", mirror.syncing(runs), total=len(runs)))
    runs_synced = counted(len(synced - mirror.deleted), "run")
    print(f"{runs_synced} up to date in {without_passwords(mirror.uri)}")
    if mirror.deleted:
        print(f"Left alone, since deleted in MLflow: {len(mirror.deleted)}")


@contextmanager
def _advice_on_failure(uri: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        advice = (
            "If that file is damaged, move it away: sync rebuilds it from the journals."
            if is_sqlite(uri)
            else "Check DATABRICKS_HOST and DATABRICKS_TOKEN, or your profile in ~/.databrickscfg."
            if is_databricks(uri)
            else "Check that the server is up, or name another with tracking.uri=URI."
        )
        message = f"Cannot write to MLflow at {uri}: {one_line(error)[:300]}\n{advice}"
        raise InputError(without_passwords(message)) from error
