"""All that decides a run's result, and the id that follows from it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alsweep.config.building import TARGET, checked_settings, locate
from alsweep.config.groups import GROUPS
from alsweep.config.identity import NamesItsInputs, deciding_settings, settings_of
from alsweep.config.versions import code_version
from alsweep.core.corpus import Corpus
from alsweep.loop.context import Components
from alsweep.results.records import Identity
from alsweep.runs.config import Config, node_of, plain, price_node, source_of
from alsweep.utils.storage import digest

_LEFT_OUT_OF_SLUG = {"warm_start": "random", "oracle": "gold", "budget": "items", "stop": "never"}


def identity_of(
    config: Config, choices: Mapping[str, str], components: Components, corpus: Corpus
) -> Identity:
    settings: dict[str, Any] = {}
    code: dict[str, str] = {}
    parts = {"data": source_of(config), **components.by_group, "price": components.price}
    for group, made in parts.items():
        node = price_node(config) if group == "price" else node_of(config, group)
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
    if components.subpool:
        settings["strategy.subpool"] = components.subpool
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


def _targets(node: Any) -> list[str]:
    if isinstance(node, Mapping):
        return ([node[TARGET]] if TARGET in node else []) + _targets(list(node.values()))
    return [name for part in node for name in _targets(part)] if isinstance(node, list) else []


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | Path)
