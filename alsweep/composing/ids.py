"""All that decides a run's result, and the id that follows from it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from alsweep.composing.frozen import Config, node_of, plain, slots_in, source_of, strategy_extras
from alsweep.config.building import TARGET, checked_settings, locate
from alsweep.config.groups import GROUPS
from alsweep.config.identity import NamesItsInputs, deciding_settings, settings_of
from alsweep.config.versions import code_version
from alsweep.core.corpus import Corpus
from alsweep.storage.migrations.identities import identity_in
from alsweep.storage.records import Identity
from alsweep.storage.run_folder import find_runs
from alsweep.utils.files import digest

_LEFT_OUT_OF_SLUG = {"warm_start": "random", "oracle": "gold", "budget": "items", "stop": "never"}


class Description(NamedTuple):
    """A part's share of the identity, by dotted key."""

    settings: dict[str, Any]
    code: dict[str, str]
    classes: Sequence[Any]


def identity_of(config: Config, parts: Mapping[str, Any], corpus: Corpus, sweep: Path) -> Identity:
    """What a frozen config's identity would be with today's files and code."""
    parts = {"data": source_of(config), **parts}
    descriptions = [description_of(config, group, made) for group, made in parts.items()]
    return identity_from(descriptions, config, config["identity"]["choices"], corpus, sweep)


def description_of(config: Config, group: str, made: Any) -> Description:
    settings: dict[str, Any] = {}
    code: dict[str, str] = {}
    for key, layer_node, layer in _layers(node_of(config, group), made, group):
        settings |= _settings(layer_node, layer, key)
        code[key] = "+".join(code_version(locate(name, key)) for name in targets_in(layer_node))
    return Description(settings, code, [locate(name, group) for name in targets_in(config[group])])


def identity_from(
    descriptions: Sequence[Description],
    config: Config,
    choices: Mapping[str, str],
    corpus: Corpus,
    sweep: Path,
) -> Identity:
    settings = {key: value for part in descriptions for key, value in part.settings.items()}
    code = {key: version for part in descriptions for key, version in part.code.items()}
    settings |= strategy_extras(config)
    del code["price"]
    if choices.get("goal", "model") == "model":  # which is the same as having none
        choices, _ = {g: name for g, name in choices.items() if g != "goal"}, code.pop("goal")
    identity: Identity = {
        "seed": config["seed"],
        "choices": dict(choices),
        "settings": settings,
        "corpus": corpus.fingerprint,
        "code": code,
    }
    classes = chain(*(part.classes for part in descriptions))
    return identity_in(lambda: find_runs(sweep), identity, classes, corpus)


def run_id(identity: Identity) -> str:
    names = [
        re.sub(r"\W", "_", name, flags=re.ASCII)[:24]
        for group in GROUPS
        if (name := identity["choices"].get(group)) not in (None, _LEFT_OUT_OF_SLUG.get(group))
    ]
    return "-".join([*names, f"s{identity['seed']}", digest(identity)[:10]])


def _layers(node: Config, made: Any, key: str) -> Iterator[tuple[str, Config, Any]]:
    """A wrapper and what it wraps count as components of their own, unless that is neutral."""
    slots = slots_in(node, key)
    yield key, {name: value for name, value in node.items() if name not in slots}, made
    for slot in slots:
        if deciding_settings(type(made), {slot: getattr(made, slot)}, key):
            yield from _layers(node[slot], getattr(made, slot), f"{key}.{slot}")


def _settings(node: Config, made: Any, key: str) -> dict[str, Any]:
    """Those that decide the component's results."""
    target, given = locate(node[TARGET], key), checked_settings(node, key)
    if type(made) is target and not hasattr(made, "get_params"):
        # A default that the YAML file leaves out counts as much as one that it shows.
        given = {k: v for k, v in settings_of(made).items() if _is_plain(v)} | given
    if key == "data":  # the corpus's own hash stands for its files
        given = {name: value for name, value in given.items() if not isinstance(value, Path)}
    settings = plain(deciding_settings(target, given, key))
    if isinstance(made, NamesItsInputs):
        settings |= {f"{key}.{name}": value for name, value in made.input_names().items()}
    is_wrapped = "." in key
    return settings | ({key: to_snake(target.__name__)} if is_wrapped else {})


def targets_in(node: Any) -> list[str]:
    if isinstance(node, Mapping):
        return ([node[TARGET]] if TARGET in node else []) + targets_in(list(node.values()))
    return [name for part in node for name in targets_in(part)] if isinstance(node, list) else []


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | Path)
