"""A run's files, with the keys that earlier releases left out."""

from collections.abc import Mapping
from typing import Any, Protocol

from alsweep.storage.migrations.classes import with_moved_targets
from alsweep.storage.records import Episode, Summary

# A config's `layout`. The first two releases wrote none, and only the second recorded a recipe.
FIRST_RELEASE, SECOND_RELEASE, CONFIG_LAYOUT = 1, 2, 3


class StoredRun(Protocol):
    """What migrations read of a `RunFolder`. They cannot import it, since it reads through them."""

    def has_config(self) -> bool: ...
    def config(self) -> dict[str, Any]: ...
    def summary(self) -> Summary | None: ...
    def episodes(self) -> list[Episode]: ...


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    layout = SECOND_RELEASE if "recipe" in config else FIRST_RELEASE
    defaults = {"layout": layout, "recipe": {"name": "paper"}, "precision": "float32"}
    defaults["goal"] = {"_target_": "alsweep.goals.options.GoodModel"}
    return defaults | {"keep_weights": 0.0} | with_moved_targets(config)


def upgraded_summary(summary: dict[str, Any]) -> Any:
    return {"precision": "float32", "uses_precision": True, "model_commits": {}} | summary


def upgraded_cluster_map(record: Any, commits: Mapping[str, str]) -> Any:
    """A map that names no commits is assumed to come from the models that are there now."""
    return {"model_commits": commits} | record
