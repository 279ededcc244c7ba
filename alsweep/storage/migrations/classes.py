"""Classes that stored configs and saved models name, and that have since moved or changed."""

from collections.abc import Callable
from typing import Any, TypeAlias

Node: TypeAlias = dict[str, Any]

# From the dotted path that was stored to today's.
MOVED: dict[str, str] = {}

# By today's path: from the arguments that a saved model holds to those that the class takes now.
# They are nodes of state.json. Each function must leave today's arguments as they are.
ARGUMENTS: dict[str, Callable[[Node], Node]] = {}


def with_moved_targets(node: Any) -> Any:
    """A stored config, or any part of one."""
    if isinstance(node, list):
        return list(map(with_moved_targets, node))
    if not isinstance(node, dict):
        return node
    return {
        key: MOVED.get(str(value), value) if key == "_target_" else with_moved_targets(value)
        for key, value in node.items()
    }


def upgraded_object(node: Node) -> Node:
    """An object's node in a saved model, which writes its class as `module:name`."""
    name = node["class"]
    if moved := MOVED.get(name.replace(":", ".")):
        name = ":".join(moved.rsplit(".", 1))
    upgrade = ARGUMENTS.get(name.replace(":", "."), dict)
    return node | {"class": name, "of": upgrade(node["of"])}
