"""A run's frozen config: the components that it describes."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from alsweep.budgets.options import Price
from alsweep.config.building import TARGET, build, checked_settings, converted
from alsweep.config.groups import GROUPS
from alsweep.config.settings import Count
from alsweep.core.corpus import Source
from alsweep.learners.classifiers import Estimator
from alsweep.loop.context import Components
from alsweep.utils.errors import InputError

Config: TypeAlias = dict[str, Any]


def import_from(folders: Iterable[str]) -> None:
    """Where users' modules are. Appended, so that a stray file cannot hide a library."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def node_of(config: Mapping[str, Any], group: str) -> dict[str, Any]:
    """A group's node, without the one setting that is ours and not its component's."""
    node = config[group]
    if not isinstance(node, Mapping) or TARGET not in node:
        raise InputError(f"The YAML file of this {group} needs a line `_target_: module.Class`.")
    return {name: value for name, value in node.items() if (group, name) != ("strategy", "subpool")}


def component(config: Mapping[str, Any], group: str) -> Any:
    made = build(node_of(config, group), group)
    if not callable(getattr(made, GROUPS[group], None)):
        raise InputError(
            f"{config[group][TARGET]} is no {group}: it has no method {GROUPS[group]}."
        )
    return Estimator(made) if group == "learner" and hasattr(made, "get_params") else made


def source_of(config: Mapping[str, Any]) -> Source:
    return component(config, "data")


def components_of(config: Config) -> Components:
    return Components(
        **{group: component(config, group) for group in GROUPS if group != "data"},
        price=build(price_node(config), "price"),
        subpool=converted(config["strategy"].get("subpool"), Count | None, "strategy.subpool"),
        seed=config["seed"],
    )


def with_checked_settings(config: Config) -> Config:
    """Each value in its declared type, and each path absolute, so that any node can run it."""
    checked = dict(config)
    for group in GROUPS:
        settings = checked_settings(node_of(config, group), group)
        checked[group] = {**config[group], **plain(settings)}
    return checked


def price_node(config: Config) -> dict[str, Any]:
    return {TARGET: f"{Price.__module__}.{Price.__name__}", **config["price"]}


def plain(value: Any) -> Any:
    """As YAML and JSON hold it."""
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return str(value) if isinstance(value, Path) else value
