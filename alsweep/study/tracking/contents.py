"""A run's records as MLflow's metrics, params and tags."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from alsweep.storage.milestones import crossings
from alsweep.storage.records import Episode, Identity, Summary

_LONGEST_PARAM = 6000


class Point(NamedTuple):
    """The time comes from the journal, so that MLflow takes a point logged twice for the same."""

    key: str
    value: float
    timestamp: int
    step: int


def episode_points(episode: Episode) -> Iterator[Point]:
    line: Any = episode
    values = {key: line[key] for key in ("labeled", "tokens", "cost", "price") if key in line}
    if episode["abstained"]:
        values["abstained"] = episode["abstained"]
    for split in ("dev", "test"):
        values |= {f"{split}_{name}": score for name, score in (line[split] or {}).items()}
    for key, value in values.items():
        yield Point(key, value, episode["time"], episode["episode"])


def threshold_points(
    summary: Summary, history: Sequence[Episode], logged: Mapping[str, float]
) -> Iterator[Point]:
    """At step 0, which the UI draws as bars; later where a continued run turns a miss to a hit."""
    full_data = summary["full_data"]
    if not full_data or not history or summary["status"] != "finished":
        return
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
    for key, value in values.items():
        if logged.get(key) != value:
            yield Point(key, value, summary["created"], len(history) - 1 if key in logged else 0)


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
