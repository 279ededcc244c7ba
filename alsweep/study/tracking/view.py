"""The saved view that opens on the comparison. Its fields are those that MLflow 3.18's UI saves."""

import json
import time
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from alsweep.storage.factors import method_key
from alsweep.storage.records import SCORED_SPLITS, THRESHOLDS
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.tracking.contents import CURVE, corpus_key
from alsweep.study.tracking.ownership import lost_runs
from alsweep.utils.files import digest
from alsweep.utils.wording import counted

KEY = "alsweep"
_VIEW, _AS_WRITTEN = f"mlflow.sharedViewState.{KEY}", "alsweep.view"
_THRESHOLDS = "Thresholds per seed; the report uses the mean curve"

Chart = dict[str, Any]
_GOAL, _OF_THE_GOAL = "Labelling the whole corpus", ("share_by_people", "goal_met")


def save_view(client: Any, experiment: str, sweep: Path) -> bool:
    """Whether there is a view to open. One that a user has changed or deleted stays so."""
    from mlflow.exceptions import MlflowException

    tags = client.get_experiment(experiment).tags
    view = json.loads(tags.get(_VIEW) or "{}")
    if tags.get(_AS_WRITTEN) == _hash(view) and (fields := _state(sweep)):
        packed = b64encode(zlib.compress(json.dumps(fields).encode())).decode()
        if view.get("state") != (state := f"deflate;{packed}"):
            now = round(time.time() * 1000)
            view = {"name": "Variants compared", "createdAt": now, "updatedAt": now, "state": state}
            try:
                client.set_experiment_tag(experiment, _VIEW, json.dumps(view))
            except MlflowException:
                return False
            client.set_experiment_tag(experiment, _AS_WRITTEN, _hash(view))
    return bool(view)


def _state(sweep: Path) -> dict[str, Any] | None:
    """The view's settings, or None if nothing is scored. They cover runs yet to start, too."""
    runs = list(filter(RunFolder.has_config, find_runs(sweep)))
    by_corpus: dict[str, list[RunFolder]] = defaultdict(list)
    for run in runs:
        by_corpus[corpus_key(run.config())].append(run)
    has_goal = any("goal" in run.identity()["choices"] for run in runs)
    if not (split := _split_of(runs)) and not has_goal:
        return None
    curves, thresholds = [], []
    for corpus, own in by_corpus.items():
        suffix, shown = f"/{corpus}" * (len(by_corpus) > 1), _split_of(own) or split
        charts = {_GOAL: list(_OF_THE_GOAL)} if has_goal else {}
        if shown:
            curves.append(_line(f"{shown}_f1{suffix}", _x_of(own)))
            charts[_THRESHOLDS] = list(_threshold_keys(shown, "spent_to", "reached"))
        for title, keys in charts.items():
            section = {"name": f"{corpus}: {title}" if suffix else title, "columns": 2}
            thresholds.append((section | {"cardHeight": 260}, [_bar(k + suffix) for k in keys]))
    curves = curves or [_line("labeled", None)]
    if len(curves) == 1 and curves[0]["xAxisKey"] == "step":
        curves.append(_line("cost", None))
    columns = len(curves) if len(by_corpus) == 1 else 1
    sections = [
        ({"name": _title(runs), "columns": columns, "cardHeight": 380}, curves),
        *thresholds,
    ]

    # The UI adds a chart for each metric that has none, not even a deleted one.
    taken = {chart["metricKey"] for _, charts in sections for chart in charts}
    deleted = [
        _bar(key) | {"deleted": True}
        for key in dict.fromkeys(_unwanted(by_corpus))
        if key not in taken
    ]
    sections.append(({"name": "Model metrics", "display": False}, deleted))
    return {
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "tag", "groupByData": CURVE}],
        },
        "runsHiddenMode": "SHOW_ALL",
        # The UI loads 100 runs at a time. In this order, the variants get the same seeds.
        "orderByKey": "params.`seed`",
        "orderByAsc": True,
        "isAccordionReordered": True,
        "compareRunSections": [
            {"uuid": f"section {number}", "display": True, "isReordered": True} | section
            for number, (section, _) in enumerate(sections)
        ],
        "compareRunCharts": [
            {"uuid": chart["metricKey"], "metricSectionId": f"section {number}"} | chart
            for number, (_, charts) in enumerate(sections)
            for chart in charts
        ],
    }


def _unwanted(corpora: Iterable[str]) -> Iterator[str]:
    """Each corpus's copies, and the metrics whose mean leaves out runs that never got there."""
    for split in SCORED_SPLITS:
        yield from _threshold_keys(split, "samples_to", "cost_to")
        copied = [f"{split}_f1", *_threshold_keys(split, "spent_to", "reached"), *_OF_THE_GOAL]
        yield from (f"{key}/{corpus}" for key in copied for corpus in corpora)


def _title(runs: list[RunFolder]) -> str:
    if lost := len(lost_runs(runs)):
        return f"{lost:,} of {counted(len(runs), 'run')} failed or died, and are in no mean"
    return "Mean over seeds"


def _split_of(runs: list[RunFolder]) -> str | None:
    first = next((history[0] for run in runs if (history := run.episodes())), None)
    return first and ("test" if first["test"] else "dev" if first["dev"] else None)


def _x_of(runs: list[RunFolder]) -> str | None:
    """MLflow averages only points with the same x, and only a budget of items gives seeds those.

    The settings decide, since the first episodes agree under any budget.
    """
    identities = {run: run.identity() for run in runs}
    if any(identity["choices"]["budget"] != "items" for identity in identities.values()):
        return None
    is_gold = all(identity["choices"]["oracle"] == "gold" for identity in identities.values())
    x, seen = "labeled" if is_gold else "cost", dict[object, float]()
    for run, identity in identities.items():  # a user's strategy may leave a batch short
        lines: list[Any] = run.episodes()
        variant = method_key(identity), len(lines)
        if any(seen.setdefault((variant, line["episode"]), line[x]) != line[x] for line in lines):
            return None
    return x


def _hash(view: dict[str, Any]) -> str | None:
    return digest(view)[:8] if view else None


def _threshold_keys(split: str, *measures: str) -> list[str]:
    return [f"{split}_{measure}_{level}" for level in THRESHOLDS for measure in measures]


def _bar(metric: str) -> Chart:
    return {"type": "BAR", "metricKey": metric}


def _line(metric: str, x: str | None) -> Chart:
    """By episode, unless `x` names a metric."""
    axis = {"xAxisKey": "metric", "selectedXAxisMetricKey": x} if x else {"xAxisKey": "step"}
    style = {"useGlobalXaxisKey": False, "lineSmoothness": 0}
    return {"type": "LINE", "metricKey": metric} | axis | style
