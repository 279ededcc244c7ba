"""The saved view that opens on the comparison. Its fields are those that MLflow 3.18's UI saves."""

import json
import time
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from alsweep.storage.factors import method_key
from alsweep.storage.records import SCORED_SPLITS, THRESHOLDS, Episode
from alsweep.storage.run_folder import RunFolder
from alsweep.study.tracking.variants import VARIANT
from alsweep.utils.files import digest

KEY = "alsweep"
_VIEW, _AS_WRITTEN = f"mlflow.sharedViewState.{KEY}", "alsweep.view"


@dataclass(frozen=True)
class Comparison:
    split: str
    # MLflow averages only points with the same x. Where seeds differ in labels, episodes must do.
    by_labels: bool

    @classmethod
    def of(cls, runs: Sequence[RunFolder]) -> "Comparison | None":
        """None if nothing has been scored."""
        scored: list[Episode] = []
        labels: dict[tuple[str, int], set[int]] = defaultdict(set)
        for run in runs:
            if history := run.episodes():
                scored.append(history[0])
                variant = method_key(run.identity())
                for line in history:
                    labels[variant, line["episode"]].add(line["labeled"])
        by_labels = all(len(counts) == 1 for counts in labels.values())
        if any(line["test"] for line in scored):
            return cls("test", by_labels)
        return cls("dev", by_labels) if any(line["dev"] for line in scored) else None

    def state(self) -> dict[str, Any]:
        curves = self._curves()
        bars = [_bar(key) for key in _threshold_keys([self.split], ["spent_to", "reached"])]
        # A mean of these would leave out the runs that never got there.
        misleading = _threshold_keys(SCORED_SPLITS, ["samples_to", "cost_to"])
        sections: list[tuple[dict[str, Any], list[dict[str, Any]]]] = [
            ({"name": "Mean over seeds", "columns": len(curves), "cardHeight": 380}, curves),
            ({"name": "Thresholds", "columns": 2, "cardHeight": 260}, bars),
            # Here the UI adds a chart for each metric that has none, not even a deleted one.
            (
                {"name": "Model metrics", "display": False},
                [_bar(key) | {"deleted": True} for key in misleading],
            ),
        ]
        return {
            "groupBy": {
                "aggregateFunction": "average",
                "groupByKeys": [{"mode": "param", "groupByData": VARIANT}],
            },
            "runsHiddenMode": "SHOW_ALL",
            # The UI loads 100 runs at a time. In this order, the variants get the same seeds.
            "orderByKey": "params.`seed`",
            "orderByAsc": True,
            "isAccordionReordered": True,
            "compareRunSections": [
                {"uuid": section["name"], "display": True, "isReordered": True} | section
                for section, _ in sections
            ],
            "compareRunCharts": [
                {"uuid": chart["metricKey"], "metricSectionId": section["name"]} | chart
                for section, charts in sections
                for chart in charts
            ],
        }

    def _curves(self) -> list[dict[str, Any]]:
        f1 = _line(f"{self.split}_f1")
        if self.by_labels:
            return [f1 | {"xAxisKey": "metric", "selectedXAxisMetricKey": "labeled"}]
        return [f1, _line("labeled")]


def has_had_view(client: Any, experiment: str) -> bool:
    return _AS_WRITTEN in client.get_experiment(experiment).tags


def save_view(client: Any, experiment: str, runs: Sequence[RunFolder]) -> bool:
    """Whether there is a view to open. One that a user has changed or deleted stays so."""
    from mlflow.exceptions import MlflowException

    tags = client.get_experiment(experiment).tags
    view = json.loads(tags.get(_VIEW) or "{}")
    if tags.get(_AS_WRITTEN) == _hash(view) and (comparison := Comparison.of(runs)):
        packed = b64encode(zlib.compress(json.dumps(comparison.state()).encode())).decode()
        if view.get("state") != (state := f"deflate;{packed}"):
            now = round(time.time() * 1000)
            view = {"name": "Variants compared", "createdAt": now, "updatedAt": now, "state": state}
            try:
                client.set_experiment_tag(experiment, _VIEW, json.dumps(view))
            except MlflowException:
                return False
            client.set_experiment_tag(experiment, _AS_WRITTEN, _hash(view))
    return bool(view)


def _hash(view: dict[str, Any]) -> str | None:
    return digest(view)[:8] if view else None


def _threshold_keys(splits: Sequence[str], measures: Sequence[str]) -> list[str]:
    return [f"{s}_{measure}_{n}" for s, n, measure in product(splits, THRESHOLDS, measures)]


def _bar(metric: str) -> dict[str, Any]:
    return {"type": "BAR", "metricKey": metric}


def _line(metric: str) -> dict[str, Any]:
    axes = {"xAxisKey": "step", "useGlobalXaxisKey": False, "lineSmoothness": 0}
    return {"type": "LINE", "metricKey": metric} | axes
