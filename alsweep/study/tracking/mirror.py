"""Bringing MLflow up to date from run folders, however often and from however many processes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from alsweep import __version__
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.tracking import contents
from alsweep.study.tracking.contents import VARIANT, VariantNames
from alsweep.study.tracking.location import experiment_page, is_sqlite, sqlite_file
from alsweep.study.tracking.mlflow_store import experiment_of, is_deleted, open_client, reopen
from alsweep.study.tracking.ownership import WITH_DELETED, Attempt, lost_runs, state_of
from alsweep.study.tracking.view import save_view
from alsweep.utils.errors import one_line
from alsweep.utils.files import digest, lock, read_json, write_json
from alsweep.utils.wording import without_passwords

log = logging.getLogger(__name__)

_REPORT = "report/index.html"
_SYNCED_FILE, _SYNCED_TAG = ".mlflow.json", "alsweep.mirrored"
_NO_REPORT = "the sweep's report after `alsweep report` and `alsweep sync`."


@dataclass
class _Synced:
    """What MLflow has of a sweep, so that repeating a finished one costs next to nothing.

    It is kept in the sweep's folder, and counts only for a store that holds its hash, which a new
    or restored one does not.
    """

    stamps: dict[str, str] = field(default_factory=dict)  # by run id
    report_link: str | None = None  # with its date, as the runs' descriptions have it
    report_stamp: str | None = None

    @property
    def hash(self) -> str:
        return digest([self.stamps, self.report_link])[:12]


class Mirror:
    def __init__(self, uri: str, thorough: bool = False) -> None:
        """Unless it is `thorough`, it skips runs that have not changed since their last sync."""
        self.uri = uri
        self.deleted: set[RunFolder] = set()  # by users, in MLflow
        self._home = sqlite_file(uri).parent.resolve() if is_sqlite(uri) else None
        self._takes_files = True
        self._in_view: dict[Path, set[RunFolder]] = {}
        self._synced = cache(lambda sweep: _Synced() if thorough else self._recall(sweep))
        self._experiment = cache(lambda sweep, name: experiment_of(self.client, uri, sweep, name))
        self._names = cache(lambda experiment, sweep: VariantNames(self.client, experiment, sweep))

    @cached_property
    def client(self) -> Any:
        return open_client(self.uri)

    def experiment(self, run: RunFolder) -> str:
        return self._experiment(run.sweep, run.config()["name"])

    def syncing(self, runs: Sequence[RunFolder]) -> Iterator[RunFolder]:
        """Gives each run that has started, once it is up to date."""
        for sweep, members in groupby(runs, lambda run: run.sweep):
            yield from self._sync_sweep(sweep, {r: s for r in members if (s := _stamp_of(r))})

    def _sync_sweep(self, sweep: Path, stamps: dict[RunFolder, str]) -> Iterator[RunFolder]:
        if not stamps:
            return
        synced, report = self._synced(sweep), _stamp(sweep / _REPORT)
        is_news = any(synced.stamps.get(run.id) != now for run, now in stamps.items())
        if not is_news and synced.report_stamp == report:
            yield from stamps
            return
        self._publish_report(sweep, synced, report)
        for run, now in stamps.items():
            if synced.stamps.get(run.id) != now:
                self._sync(run, synced.report_link)
                synced.stamps[run.id] = now
            yield run
        if not is_deleted(self.client, experiment := self.experiment(run)):
            lost = lost_runs(stamps)  # nothing else changes the view, which reads the whole sweep
            if self._in_view.get(sweep) != lost and save_view(self.client, experiment, sweep):
                self._in_view[sweep] = lost
            if self._takes_files:
                self.client.set_experiment_tag(experiment, _SYNCED_TAG, synced.hash)
                write_json(sweep / _SYNCED_FILE, vars(synced) | {"database": self._database()})

    def _recall(self, sweep: Path) -> _Synced:
        """An SQLite file that nobody has touched since is not even opened."""
        if stored := read_json(sweep / _SYNCED_FILE):
            synced = _Synced(stored["stamps"], stored["report_link"])
            if self._home and stored["database"] == self._database():
                return _Synced(synced.stamps, synced.report_link, stored["report_stamp"])
            query = f"tags.`{_SYNCED_TAG}` = '{synced.hash}'"
            if self.client.search_experiments(WITH_DELETED, filter_string=query):
                return synced  # with the report to check, since a user may have deleted its run
        return _Synced()

    def _database(self) -> str | None:
        return _stamp(sqlite_file(self.uri)) if self._home else None

    def _publish_report(self, sweep: Path, synced: _Synced, report: str) -> None:
        """It is large, so the sweep's first run holds it and the others link to that."""
        if (file := sweep / _REPORT).exists():
            runs = find_runs(sweep)
            if holder := next(
                filter(None, (self._sync(r, synced.report_link) for r in runs)), None
            ):
                link = f"[the sweep's report]({self._link(holder, _REPORT)}){_age_of(file, runs)}"
                if (link, report) != (synced.report_link, synced.report_stamp):
                    self._upload(holder, file, "report")
                if link != synced.report_link:
                    synced.report_link, synced.stamps = link, {}
        synced.report_stamp = report

    def _sync(self, run: RunFolder, report_link: str | None) -> Any | None:
        """The MLflow run, if the folder has one that it may write to."""
        with lock(run.path / ".mlflow.lock"):
            # The summary first: if it says "finished", the journal read after it is complete.
            if (summary := run.summary()) is None:
                return None
            history, config, state = run.episodes(), run.config(), state_of(run, summary)
            identity, experiment = config["identity"], self._experiment(run.sweep, config["name"])
            attempt = Attempt(run, summary["created"], history, self._home)
            if (shown := attempt.claim(self.client, experiment)) is None:
                reopen(self.client, experiment)
                tags, name = attempt.owner_tags, contents.short_name(identity, run.id)
                shown = self.client.create_run(experiment, attempt.created, tags, name)
            if shown.info.lifecycle_stage == "deleted":
                self.deleted.add(run)
            if not attempt.may_change(shown):
                return None

            params, tags = self._names(experiment, run.sweep).params_and_tags(run, shown)
            params |= contents.params_of(identity)
            curve = contents.curve_name(params[VARIANT], identity["seed"], state, len(history))
            tags |= contents.tags_of(summary) | {contents.CURVE: curve}
            tags |= attempt.owner_tags | attempt.progress_tags
            to_config, to_log = (self._link(shown, file.name) for file in _files_of(run))
            text = f"See [its config]({to_config}), [its log]({to_log}), and "
            tags |= contents.description_tags(shown, text + (report_link or _NO_REPORT))
            metrics = contents.new_metrics(shown, summary, history, contents.corpus_key(config))
            contents.log_news(self.client, shown, list(metrics), params, tags)
            contents.set_status(self.client, shown, state, history)
            for file in filter(Path.exists, _files_of(run)):
                self._upload(shown, file)
            return shown

    def _link(self, shown: Any, artifact: str) -> str:
        page = experiment_page(self.uri, shown.info.experiment_id)
        return f"{page}/runs/{shown.info.run_id}/artifacts/{artifact}"

    def _upload(self, shown: Any, file: Path, folder: str | None = None) -> None:
        """Artifacts often need credentials of their own. The curves do without them."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        try:
            if self._takes_files:  # not through the client, which remembers a moved location
                repository = get_artifact_repository(shown.info.artifact_uri, self.uri)
                repository.log_artifact(str(file), folder)
        except Exception as error:
            self._takes_files = False
            cause = without_passwords(one_line(error))[:200]
            log.warning("MLflow gets no configs, logs or reports, since storing failed: %s", cause)


def _age_of(report: Path, runs: Sequence[RunFolder]) -> str:
    written = report.stat().st_mtime
    is_old = any(line["time"] > 1000 * written for run in runs for line in run.episodes()[-1:])
    advice = ", which is older than the results. `alsweep report` writes a new one" * is_old
    return f" of {datetime.fromtimestamp(written, UTC):%Y-%m-%d %H:%M} UTC{advice}."


def _files_of(run: RunFolder) -> list[Path]:
    return [run.path / "config.yaml", run.log]


def _stamp(*files: Path, also: object = None) -> str:
    """Changes whenever one of the files is written or moved."""
    found = {str(file.absolute()): file.stat() for file in files if file.exists()}
    return digest([{name: (s.st_size, s.st_mtime_ns) for name, s in found.items()}, also])[:12]


def _stamp_of(run: RunFolder) -> str | None:
    """A hash that changes with all that MLflow shows of the run. None until it has started."""
    if (summary := run.summary()) is None:
        return None
    # With the version, since an upgrade may show more of a run.
    return _stamp(run.journal, *_files_of(run), also=[summary, state_of(run, summary), __version__])
