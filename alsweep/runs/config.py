"""A run's frozen config: the components that it describes, and the id that follows from it."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from alsweep.budgets.options import Price
from alsweep.components import TARGET, build, checked_settings, converted, locate
from alsweep.data.corpus import Corpus, Source
from alsweep.errors import InputError
from alsweep.groups import GROUPS
from alsweep.identity import NamesItsInputs, deciding_settings, settings_of
from alsweep.learners.classifiers import Estimator
from alsweep.results.records import Identity
from alsweep.settings import Count
from alsweep.storage import digest
from alsweep.study import Setup
from alsweep.versions import code_version

Config: TypeAlias = dict[str, Any]

_LEFT_OUT_OF_SLUG = {"warm_start": "random", "oracle": "gold", "budget": "items", "stop": "never"}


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


def setup_of(config: Config) -> Setup:
    return Setup(
        **{group: component(config, group) for group in GROUPS if group != "data"},
        price=build(_price_node(config), "price"),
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


def identity_of(
    config: Config, choices: Mapping[str, str], setup: Setup, corpus: Corpus
) -> Identity:
    settings: dict[str, Any] = {}
    code: dict[str, str] = {}
    parts = {"data": source_of(config), **setup.components, "price": setup.price}
    for group, made in parts.items():
        node = _price_node(config) if group == "price" else node_of(config, group)
        target = locate(node[TARGET], group)
        given = checked_settings(node, group)
        if type(made) is target and not hasattr(made, "get_params"):
            # A default that the YAML file leaves out counts as much as one that it shows.
            defaults = {k: v for k, v in settings_of(made).items() if _is_plain(v)}
            given = {**defaults, **given}
        if group == "data":  # the corpus's own hash stands for its files
            given = {name: value for name, value in given.items() if not isinstance(value, Path)}
        settings |= plain(deciding_settings(target, given, group))
        if isinstance(made, NamesItsInputs):
            settings |= {f"{group}.{name}": value for name, value in made.input_names().items()}
        code[group] = "+".join(code_version(locate(name, group)) for name in _targets(node))
    if setup.subpool:
        settings["strategy.subpool"] = setup.subpool
    del code["price"]
    return {
        "seed": config["seed"],
        "choices": dict(choices),
        "settings": settings,
        "corpus": corpus.fingerprint,
        "code": code,
    }


def run_id(identity: Identity) -> str:
    names = [
        re.sub(r"\W", "_", name, flags=re.ASCII)[:24]
        for group in GROUPS
        if (name := identity["choices"][group]) != _LEFT_OUT_OF_SLUG.get(group)
    ]
    return "-".join([*names, f"s{identity['seed']}", digest(identity)[:10]])


def _price_node(config: Config) -> dict[str, Any]:
    return {TARGET: f"{Price.__module__}.{Price.__name__}", **config["price"]}


def _targets(node: Any) -> list[str]:
    if isinstance(node, Mapping):
        return ([node[TARGET]] if TARGET in node else []) + _targets(list(node.values()))
    return [name for part in node for name in _targets(part)] if isinstance(node, list) else []


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | Path)


def plain(value: Any) -> Any:
    """As YAML and JSON hold it."""
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return str(value) if isinstance(value, Path) else value
