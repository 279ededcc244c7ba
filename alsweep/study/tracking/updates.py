"""Writing to an MLflow run only what it lacks."""

from collections.abc import Mapping, Sequence
from typing import Any

from alsweep.storage.records import Episode, Summary
from alsweep.study.tracking.metrics import episode_points, threshold_points
from alsweep.study.tracking.ownership import episodes_in

_POINTS_PER_BATCH = 800  # MLflow takes 1,000 entries, params and tags included
_STATUSES = {
    "running": "RUNNING",
    "died": "KILLED",
    "finished": "FINISHED",
    "failed": "FAILED",
    "waiting": "SCHEDULED",
}


def log_news(
    client: Any,
    shown: Any,
    summary: Summary,
    history: Sequence[Episode],
    params: Mapping[str, str],
    tags: Mapping[str, str],
) -> None:
    """The tags go last, since they say how many episodes are there."""
    from mlflow.entities import Metric, Param, RunTag

    points = [point for line in history[episodes_in(shown) :] for point in episode_points(line)]
    points += threshold_points(summary, history, shown.data.metrics)
    metrics = [Metric(*point) for point in points]
    new_params = [Param(*param) for param in params.items() - shown.data.params.items()]
    new_tags = [RunTag(*tag) for tag in tags.items() - shown.data.tags.items()]
    while len(metrics) > _POINTS_PER_BATCH:
        client.log_batch(shown.info.run_id, metrics[:_POINTS_PER_BATCH])
        del metrics[:_POINTS_PER_BATCH]
    if metrics or new_params or new_tags:
        client.log_batch(shown.info.run_id, metrics, new_params, new_tags)


def set_status(client: Any, shown: Any, state: str, history: Sequence[Episode]) -> None:
    status = _STATUSES[state]
    if status == "RUNNING" != shown.info.status:
        client.update_run(shown.info.run_id, status)
    elif status != shown.info.status:
        client.set_terminated(shown.info.run_id, status, history[-1]["time"] if history else None)
