"""Bringing MLflow up to date from run folders, however often and from however many processes."""

from collections.abc import Sequence
from typing import Any

from alsweep.results.folder import RunFolder
from alsweep.results.records import Episode, Summary
from alsweep.tracking.metrics import episode_points, params_of, tags_of, threshold_points
from alsweep.tracking.store import experiment_id, open_client
from alsweep.utils.storage import lock

_RUN_ID, _CREATED, _SYNCED = "alsweep.run_id", "alsweep.created", "alsweep.synced"
_STATUSES = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "failed": "FAILED",
    "waiting": "SCHEDULED",
}
_POINTS_PER_BATCH = 800  # MLflow takes 1,000 entries, params and tags included


class Mirror:
    def __init__(self, uri: str) -> None:
        self.client = open_client(uri)
        self.experiments: dict[str, str] = {}
        self._seen: dict[RunFolder, object] = {}

    def sync(self, run: RunFolder) -> bool:
        """False if the run has not started, and so has nothing to show."""
        if (summary := run.summary()) is None:
            return False
        is_dead = summary["status"] == "running" and not run.is_locked()
        state = (summary, run.episode_count(), is_dead)
        if self._seen.get(run) != state:
            with lock(run.path / ".mlflow.lock"):
                self._sync(run, is_dead)
            self._seen[run] = state
        return True

    def _sync(self, run: RunFolder, is_dead: bool) -> None:
        from mlflow.entities import Metric, Param, RunTag

        # The summary first: if it says "finished", the journal read after it is complete.
        if (summary := run.summary()) is None:
            return
        history, config = run.episodes(), run.config()
        mirrored = self._mirrored_run(run, config["name"], summary, history)
        synced = int(mirrored.data.tags.get(_SYNCED, "0@").partition("@")[0])

        points = [point for episode in history[synced:] for point in episode_points(episode)]
        points += threshold_points(summary, history, mirrored.data.metrics)
        params = params_of(config["identity"]).items() - mirrored.data.params.items()
        tags = (tags_of(summary) | {_SYNCED: _mark(history)}).items() - mirrored.data.tags.items()

        run_id, metrics = mirrored.info.run_id, [Metric(*point) for point in points]
        while len(metrics) > _POINTS_PER_BATCH:
            self.client.log_batch(run_id, metrics[:_POINTS_PER_BATCH])
            del metrics[:_POINTS_PER_BATCH]
        if metrics or params or tags:
            self.client.log_batch(
                run_id, metrics, [Param(*p) for p in params], [RunTag(*t) for t in tags]
            )
        status = _STATUSES[summary["status"]]
        status = "KILLED" if is_dead and status == "RUNNING" else status
        if status == "RUNNING" != mirrored.info.status:
            self.client.update_run(run_id, status)
        elif status != mirrored.info.status:
            self.client.set_terminated(run_id, status, history[-1]["time"] if history else None)

    def _mirrored_run(
        self, run: RunFolder, name: str, summary: Summary, history: Sequence[Episode]
    ) -> Any:
        """The one MLflow run for this folder. One that shows another attempt is replaced."""
        if name not in self.experiments:
            self.experiments[name] = experiment_id(self.client, name)
        experiment, kept = self.experiments[name], None
        for found in self.client.search_runs([experiment], f"tags.`{_RUN_ID}` = '{run.id}'"):
            mark = found.data.tags.get(_SYNCED, _mark([]))
            is_start_of_journal = mark == _mark(history[: int(mark.partition("@")[0])])
            if (
                not kept
                and is_start_of_journal
                and found.data.tags.get(_CREATED) == str(summary["created"])
            ):
                kept = found
            else:
                self.client.delete_run(found.info.run_id)
        tags = {_RUN_ID: run.id, _CREATED: str(summary["created"])}
        return kept or self.client.create_run(
            experiment, summary["created"], tags, _short_name(run)
        )


def _mark(history: Sequence[Episode]) -> str:
    return f"{len(history)}@{history[-1]['time'] if history else 0}"


def _short_name(run: RunFolder) -> str:
    """What tells runs apart comes first, since the UI cuts names short."""
    identity = run.identity()
    choices = identity["choices"]
    return f"{choices['strategy']} s{identity['seed']} {choices['learner']} {run.id[-10:-6]}"
