"""Bringing MLflow up to date from run folders, however often and from however many processes."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from alsweep.storage.records import Summary
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.tracking.experiments import experiment_of, is_deleted, reopen
from alsweep.study.tracking.ledger import Ledger, stamp
from alsweep.study.tracking.location import is_sqlite, sqlite_file
from alsweep.study.tracking.metrics import params_of, short_name, tags_of
from alsweep.study.tracking.ownership import Attempt
from alsweep.study.tracking.pages import REPORT, description_tags, files_of, link_to
from alsweep.study.tracking.store import open_client
from alsweep.study.tracking.updates import log_news, set_status
from alsweep.study.tracking.variants import VariantNames
from alsweep.study.tracking.view import has_had_view, save_view
from alsweep.utils.errors import one_line
from alsweep.utils.files import lock
from alsweep.utils.wording import without_passwords

log = logging.getLogger(__name__)


class Mirror:
    def __init__(self, uri: str, thorough: bool = False) -> None:
        """Unless it is `thorough`, it passes over the runs that a sweep's ledger vouches for."""
        self.uri = uri
        self.deleted: set[RunFolder] = set()  # by users, in MLflow
        self._home = sqlite_file(uri).parent.resolve() if is_sqlite(uri) else None
        self._takes_files = True
        self._ledger = cache(
            lambda sweep: Ledger() if thorough else Ledger.of(sweep, uri, lambda: self.client)
        )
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
        ledger, report = self._ledger(sweep), stamp(sweep / REPORT)
        is_news = any(ledger.stamps.get(run.id) != now for run, now in stamps.items())
        if not is_news and ledger.report_stamp == report:
            yield from stamps
            return
        self._publish_report(sweep, ledger, report)
        for run, now in stamps.items():
            if ledger.stamps.get(run.id) != now:
                self._sync(run, ledger.report_link)
                ledger.stamps[run.id] = now
            yield run
        if not is_deleted(self.client, experiment := self.experiment(run)):
            if not has_had_view(self.client, experiment):
                save_view(self.client, experiment, list(stamps))
            if self._takes_files:
                ledger.save(sweep, self.uri, self.client, experiment)

    def _publish_report(self, sweep: Path, ledger: Ledger, report: str) -> None:
        """It is large, so the sweep's first run holds it and the others link to that."""
        if (sweep / REPORT).exists():
            shown = (self._sync(run, ledger.report_link) for run in find_runs(sweep))
            if holder := next(filter(None, shown), None):
                link = link_to(holder, REPORT)
                if (link, report) != (ledger.report_link, ledger.report_stamp):
                    self._upload(holder, sweep / REPORT, "report")
                if link != ledger.report_link:
                    ledger.report_link, ledger.stamps = link, {}
        ledger.report_stamp = report

    def _sync(self, run: RunFolder, report_link: str | None) -> Any | None:
        """The MLflow run, if the folder has one that it may write to."""
        with lock(run.path / ".mlflow.lock"):
            # The summary first: if it says "finished", the journal read after it is complete.
            if (summary := run.summary()) is None:
                return None
            history, config = run.episodes(), run.config()
            identity, experiment = config["identity"], self._experiment(run.sweep, config["name"])
            attempt = Attempt(run, summary["created"], history, self._home)
            if (shown := attempt.claim(self.client, experiment)) is None:
                reopen(self.client, experiment)
                tags, name = attempt.owner_tags, short_name(identity, run.id)
                shown = self.client.create_run(experiment, attempt.created, tags, name)
            if shown.info.lifecycle_stage == "deleted":
                self.deleted.add(run)
            if not attempt.may_change(shown):
                return None

            params, tags = self._names(experiment, run.sweep).params_and_tags(run, shown)
            params |= params_of(identity)
            tags |= tags_of(summary) | attempt.owner_tags | attempt.progress_tags
            tags |= description_tags(shown, run, report_link)
            log_news(self.client, shown, summary, history, params, tags)
            set_status(self.client, shown, _state_of(run, summary), history)
            for file in filter(Path.exists, files_of(run)):
                self._upload(shown, file)
            return shown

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


def _state_of(run: RunFolder, summary: Summary) -> str:
    return "died" if summary["status"] == "running" and not run.is_locked() else summary["status"]


def _stamp_of(run: RunFolder) -> str | None:
    """None if the run has not started, and so has nothing to show."""
    if (summary := run.summary()) is None:
        return None
    return stamp(run.journal, *files_of(run), also=[summary, _state_of(run, summary)])
