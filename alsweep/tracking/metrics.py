"""A run's records as MLflow's metrics, params and tags."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from alsweep.runs.milestones import crossings
from alsweep.runs.records import Episode, Identity, Summary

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


def threshold_points(summary: Summary, history: Sequence[Episode]) -> Iterator[Point]:
    if not summary["full_data"] or summary["status"] != "finished" or not history:
        return
    last = history[-1]
    for split, scores in summary["full_data"].items():
        for name, score in (scores or {}).items():
            yield Point(f"full_data_{split}_{name}", score, summary["created"], 0)
    for split, levels in crossings(history, summary["full_data"]).items():
        for level, at in levels.items():
            # A miss is logged at the last episode, so that a hit in a longer run comes after it.
            when = at or last
            yield Point(f"{split}_reached_{level}", float(bool(at)), when["time"], when["episode"])
            if at:
                yield Point(f"{split}_samples_to_{level}", at["labeled"], at["time"], at["episode"])
                yield Point(f"{split}_cost_to_{level}", at["cost"], at["time"], at["episode"])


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
    return {f"alsweep.{key}": str(record[key] or "")[:1000] for key in keys}
