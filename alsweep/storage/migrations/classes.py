"""Classes that stored configs and saved models name, and that have since moved or changed."""

from collections.abc import Callable
from typing import Any, TypeAlias

from alsweep.storage.migrations import learners

Node: TypeAlias = dict[str, Any]

# From the dotted path that was stored to today's.
MOVED: dict[str, str] = {
    "alsweep.learners.context.ContextModel": "alsweep.learners.context_crf.ContextModel",
    "alsweep.learners.label_names.NameGuess": "alsweep.learners.name_guess.NameGuess",
    "alsweep.learners.logistic.BinaryModel": "alsweep.learners.tuning.finetune.LinearHead",
    "alsweep.learners.mlp.MlpModel": "alsweep.learners.classifiers.MlpModel",
    "alsweep.learners.tuning.model.TunedModel": "alsweep.learners.tuning.tuned_model.TunedModel",
    "alsweep.encodings.standalone.PlainEncoder": "alsweep.encodings.base.CustomEncoder",
}

# By today's path: from the arguments that a saved model holds to those that the class takes now.
# They are nodes of state.json. Each function must leave today's arguments as they are.
ARGUMENTS: dict[str, Callable[[Node], Node]] = {
    "alsweep.learners.context_crf.ContextModel": learners.with_adjustments,
    "alsweep.learners.kernel_ridge.KernelModel": learners.with_adjustments,
    "alsweep.learners.network.Network": learners.with_architecture,
}

# The same, for changes that need the arguments' values, such as their arrays.
VALUES: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    "alsweep.learners.tuning.finetune.LinearHead": learners.as_linear_head,
}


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


def upgraded_values(name: str, values: dict[str, Any]) -> dict[str, Any]:
    """The unpacked arguments of an object that `upgraded_object` has given this class."""
    return VALUES.get(name.replace(":", "."), dict)(values)
