"""What an MLflow run holds of one of ours: metrics, params, tags, a status and a description."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from alsweep.storage.factors import SPLIT_SEED
from alsweep.storage.milestones import crossings
from alsweep.storage.records import Episode, Identity, Summary
from alsweep.study.tracking.ownership import episodes_in
from alsweep.utils.files import digest
from alsweep.utils.wording import counted

CURVE = "alsweep.curve"  # the tag by which the view averages runs

_DESCRIPTION, _AS_WRITTEN = "mlflow.note.content", "alsweep.description"
_LONGEST_PARAM = 6000
_METRICS_PER_BATCH = 800  # MLflow takes 1,000 entries, params and tags included
_STATUSES = {
    "running": "RUNNING",
    "died": "KILLED",
    "finished": "FINISHED",
    "failed": "FAILED",
    "waiting": "SCHEDULED",
}
_CHARTED = re.compile(r"(dev|test)_(f1|reached_\d+|spent_to_\d+)|share_by_people|goal_met")


def corpus_key(config: Mapping[str, Any]) -> str:
    """Such as `trec-1a2b`. A chart shows one metric of all runs, so each corpus needs its own."""
    identity, data = config["identity"], config.get("data", {})
    name, place = identity["choices"]["data"], []
    if name in ("file", "hub"):
        source = data.get("path") or data.get("name", name)
        path = PurePath(source[0] if isinstance(source, list) else source)
        name, place = path.stem, [path.parent.name, path.name]
    settings = identity["settings"] | {SPLIT_SEED: None}
    of_data = {key: value for key, value in settings.items() if key.startswith("data.")}
    return re.sub(r"\W", "_", name)[:40] + "-" + digest([name, place, of_data])[:4]


def new_metrics(
    shown: Any, summary: Summary, history: Sequence[Episode], corpus: str
) -> Iterator[Any]:
    """Those that the MLflow run lacks. What the view charts is also logged under the corpus's key.

    Times come from the journal, so that MLflow takes a point that is logged twice for the same.
    """
    from mlflow.entities import Metric

    logged = shown.data.metrics
    is_known = any(key.endswith(f"/{corpus}") for key in logged)
    for line in history[episodes_in(shown) if is_known else 0 :]:
        for key, value in _with_corpus(_episode_values(line), corpus).items():
            yield Metric(key, value, line["time"], line["episode"])
    # At step 0, which the UI draws as bars; later where a continued run turns a miss into a hit.
    final = _threshold_values(summary, history) | _goal_values(summary)
    for key, value in _with_corpus(final, corpus).items():
        if logged.get(key) != value:
            yield Metric(key, value, summary["created"], len(history) - 1 if key in logged else 0)


def _with_corpus(values: dict[str, float], corpus: str) -> dict[str, float]:
    return values | {f"{k}/{corpus}": v for k, v in values.items() if _CHARTED.fullmatch(k)}


def _episode_values(episode: Any) -> dict[str, float]:
    totals = ("labeled", "tokens", "judged", "cost", "price")
    values = {key: episode[key] for key in totals if key in episode}
    if episode["abstained"]:
        values["abstained"] = episode["abstained"]
    for split in ("dev", "test"):
        values |= {f"{split}_{name}": score for name, score in (episode[split] or {}).items()}
    return values


def _threshold_values(summary: Summary, history: Sequence[Episode]) -> dict[str, float]:
    full_data = summary["full_data"]
    if not full_data or not history or summary["status"] != "finished":
        return {}
    values = {
        f"full_data_{split}_{name}": score
        for split, scores in full_data.items()
        for name, score in (scores or {}).items()
    }
    for split, levels in crossings(history, full_data).items():
        for level, at in levels.items():
            values[f"{split}_reached_{level}"] = float(bool(at))
            values[f"{split}_spent_to_{level}"] = (at or history[-1])["cost"]
            if at:
                values[f"{split}_samples_to_{level}"] = at["labeled"]
                values[f"{split}_cost_to_{level}"] = at["cost"]
    return values


def _goal_values(summary: Summary) -> dict[str, float]:
    if "goal" not in summary:
        return {}
    goal = summary["goal"]
    rows = goal["by_people"] + goal["by_model"]
    values = {"goal_met": float(goal["met"]), "share_by_people": goal["by_people"] / rows}
    return values | ({"share_wrong": goal["wrong"] / rows} if "wrong" in goal else {})


def params_of(identity: Identity) -> dict[str, str]:
    values = {**identity["choices"], "seed": identity["seed"], **identity["settings"]}
    return {
        re.sub(r"[^\w.\- /]", "_", key): (v if isinstance(v, str) else json.dumps(v))[
            :_LONGEST_PARAM
        ]
        for key, v in values.items()
    }


def tags_of(summary: Summary) -> dict[str, str]:
    record: Any = summary
    keys = ("status", "version", "device", "threads", "host", "ended", "message")
    values = {key: record[key] or "" for key in keys} | {"precision": summary["precision"]}
    values |= {k: json.dumps(record[k]) for k in ("environment", "model_commits") if record.get(k)}
    return {f"alsweep.{key}": str(value)[:1000] for key, value in values.items()}


def short_name(identity: Identity, run_id: str) -> str:
    """What tells runs apart comes first, since the UI cuts names short."""
    choices = identity["choices"]
    return f"{choices['strategy']} s{identity['seed']} {choices['learner']} {run_id[-10:-6]}"


def curve_name(variant: str, seed: int, state: str, episodes: int) -> str:
    """MLflow averages each episode over the runs that have it. So that a mean keeps its seeds from
    start to end, only finished runs of one length share a name.
    """
    if state == "finished":
        return f"{variant}, {counted(episodes, 'episode')}"
    return f"{state.upper().replace('DIED', 'KILLED')}: {variant}, seed {seed}"


def description_tags(shown: Any, text: str) -> dict[str, str]:
    """None once a user has written, changed or removed the description."""
    present, written = (shown.data.tags.get(tag) for tag in (_DESCRIPTION, _AS_WRITTEN))
    if written != (present and digest(present)[:8]):
        return {}
    return {_DESCRIPTION: text, _AS_WRITTEN: digest(text)[:8]}


def log_news(
    client: Any, shown: Any, metrics: list[Any], params: Mapping[str, str], tags: Mapping[str, str]
) -> None:
    """The tags go last, since they say how many episodes are there."""
    from mlflow.entities import Param, RunTag

    new_params = [Param(*param) for param in params.items() - shown.data.params.items()]
    new_tags = [RunTag(*tag) for tag in tags.items() - shown.data.tags.items()]
    while len(metrics) > _METRICS_PER_BATCH:
        client.log_batch(shown.info.run_id, metrics[:_METRICS_PER_BATCH])
        del metrics[:_METRICS_PER_BATCH]
    if metrics or new_params or new_tags:
        client.log_batch(shown.info.run_id, metrics, new_params, new_tags)


def set_status(client: Any, shown: Any, state: str, history: Sequence[Episode]) -> None:
    status = _STATUSES[state]
    if status == "RUNNING" != shown.info.status:
        client.update_run(shown.info.run_id, status)
    elif status != shown.info.status:
        client.set_terminated(shown.info.run_id, status, history[-1]["time"] if history else None)
