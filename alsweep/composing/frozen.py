"""A run's frozen config: the components that it describes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, get_args

from alsweep.budgets.options import Price
from alsweep.config.building import TARGET, build, checked_settings, converted, locate
from alsweep.config.fields import Count, Size
from alsweep.config.groups import GROUPS
from alsweep.core.corpus import Source
from alsweep.core.wrappers import Slot, Wrapper, in_role, layers
from alsweep.learners.estimator import Estimator
from alsweep.loop.components import Components
from alsweep.strategies.audit import Audit
from alsweep.strategies.base import PicksFirstBatch
from alsweep.strategies.scikit_activeml import (
    ScikitActiveml,
    is_library_strategy,
    with_default_subpool,
)
from alsweep.strategies.subpool import Subpool
from alsweep.utils.errors import InputError

Config: TypeAlias = dict[str, Any]

# Settings under `strategy` that are ours and not its component's, with their types.
OF_ANY_STRATEGY = {"subpool": Count, "audit": Size}


def node_of(config: Mapping[str, Any], group: str) -> dict[str, Any]:
    """A group's node, without the settings that are not its component's."""
    node = config[group]
    if group == "price":
        return {TARGET: f"{Price.__module__}.{Price.__name__}", **node}
    if not isinstance(node, Mapping) or TARGET not in node:
        raise InputError(f"The YAML file of this {group} needs a line `_target_: module.Class`.")
    ours = OF_ANY_STRATEGY if group == "strategy" else {}
    return {name: value for name, value in node.items() if name not in ours}


def component(config: Mapping[str, Any], group: str) -> Any:
    made = _adapted(build(node_of(config, group), group))
    for layer in layers(made) if group in GROUPS else ():
        if not callable(getattr(layer, GROUPS[group], None)):
            raise InputError(
                f"{type(layer).__name__} is no {group}: it has no method {GROUPS[group]}."
            )
    return Estimator(made) if group == "learner" and hasattr(made, "get_params") else made


def _adapted(made: Any) -> Any:
    """With each of scikit-activeml's strategies in its adapter, also inside a wrapper."""
    if is_library_strategy(made):
        return ScikitActiveml(made)
    if any(map(is_library_strategy, layers(made))):
        return replace(made, **{slot: _adapted(getattr(made, slot)) for slot in made.slots})
    return made


def source_of(config: Mapping[str, Any]) -> Source:
    return component(config, "data")


def strategy_extras(config: Config) -> dict[str, Any]:
    """Those of `OF_ANY_STRATEGY` that are set, by their keys."""
    return {
        f"strategy.{name}": converted(value, expected, f"strategy.{name}")
        for name, expected in OF_ANY_STRATEGY.items()
        if (value := config["strategy"].get(name)) is not None
    }


def parts_of(config: Config) -> dict[str, Any]:
    """The components but the data, each as its node describes it, and the price."""
    return {group: component(config, group) for group in (*GROUPS, "price") if group != "data"}


def assemble(parts: Mapping[str, Any], config: Config) -> Components:
    """Each part in its place, so that the loop need not know what kind it is."""
    components = Components(**parts, seed=config["seed"])
    if first := in_role(components.strategy, PicksFirstBatch):
        components = replace(components, warm_start=first)
    extras = strategy_extras(config)
    if size := extras.get("strategy.subpool"):
        components = replace(components, strategy=Subpool(components.strategy, size))
    components = replace(
        components,
        strategy=with_default_subpool(components.strategy),
        warm_start=with_default_subpool(components.warm_start),
    )
    if share := extras.get("strategy.audit"):
        if first:
            raise InputError("This strategy's batches are fixed. Set strategy.audit=null.")
        components = replace(
            components,
            strategy=Audit(components.strategy, share),
            warm_start=Audit(components.warm_start, share),
        )
    return components


def checked_node(config: Config, group: str) -> Config:
    """Each value in its declared type, and each path absolute, so that any machine can run it."""
    return config[group] | _checked(node_of(config, group), group)


def slots_in(node: Mapping[str, Any], key: str) -> list[Slot]:
    """If the node is a wrapper's, those of its settings that name what it wraps."""
    if TARGET not in node or node.keys().isdisjoint(get_args(Slot)):
        return []
    target = locate(node[TARGET], key)
    is_wrapper = isinstance(target, type) and issubclass(target, Wrapper)
    return [slot for slot in target.slots if slot in node] if is_wrapper else []


def node_layers(node: Config, key: str) -> Iterator[tuple[str, Config]]:
    """The node, and those of all that it wraps, each with its key."""
    yield key, node
    for slot in slots_in(node, key):
        yield from node_layers(node[slot], f"{key}.{slot}")


def _checked(node: Config, key: str) -> Config:
    settings = plain(checked_settings(node, key))
    for slot in slots_in(node, key):
        settings[slot] = _checked(node[slot], f"{key}.{slot}")
    return node | settings


def plain(value: Any) -> Any:
    """As YAML and JSON hold it."""
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return str(value) if isinstance(value, Path) else value
