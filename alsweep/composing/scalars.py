"""Text as it was typed. Hydra and YAML read `1.10` as a number, also where a name is wanted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import yaml

from alsweep.config.building import TARGET, locate
from alsweep.config.identity import parameters
from alsweep.utils.errors import InputError

_SLURM_NAMES = dict.fromkeys(("partition", "account", "qos", "constraint"), str | None)
# The settings that are text without a component that declares them so.
TEXT_SETTINGS = {
    "name": str,
    "output_dir": Path,
    "data": {"labels": list[str]},
    "price": {"unit": str | None},
    "launcher": _SLURM_NAMES | {"cpu_partition": str | None},
    "hydra": {
        "job": {"name": str, "env_set": dict[str, str]},
        "launcher": _SLURM_NAMES,
        "sweeper": {"params": dict[str, str]},
    },
}


@dataclass(frozen=True)
class RawScalar:
    """A YAML value such as 1.10, whose spelling is lost when it is parsed."""

    text: str
    value: Any


class _TextLoader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        return (
            node.value
            if isinstance(node, yaml.ScalarNode)
            else super().construct_object(node, deep)
        )


def raw_yaml(source: bytes) -> Any:
    """With every scalar as a string."""
    with suppress(yaml.YAMLError):  # at a tag that only OmegaConf knows
        return yaml.load(source, _TextLoader)
    return None


def with_raw_text(value: Any, texts: Any) -> Any:
    """With a RawScalar wherever parsing lost the text. `texts` is the same source, unparsed."""
    if isinstance(value, dict) and isinstance(texts, dict):
        return dict(_entry_with_raw_text(key, part, texts) for key, part in value.items())
    if isinstance(value, list) and isinstance(texts, list) and len(value) == len(texts):
        return list(map(with_raw_text, value, texts))
    if isinstance(value, dict | list) or not isinstance(texts, str) or texts == "???":
        return value
    value = value.value if isinstance(value, RawScalar) else value
    return (
        value
        if texts == str(value) and not isinstance(value, bool | None)
        else RawScalar(texts, value)
    )


def _entry_with_raw_text(key: Any, value: Any, texts: dict[str, Any]) -> tuple[Any, Any]:
    if isinstance(key, str):
        return key, with_raw_text(value, texts.get(key))
    text = next((text for text in texts if _reads_as(text, as_declared(key))), None)
    return with_raw_text(key, text), with_raw_text(value, texts.get(text or ""))


def _reads_as(text: str, value: Any) -> bool:
    with suppress(yaml.YAMLError):
        return bool(yaml.safe_load(text) == value)
    return False


def as_declared(value: Any, declared: Any = Any) -> Any:
    """Each scalar as its text where the declared type is text, and otherwise as what it means."""
    if isinstance(value, dict):
        keys = next((get_args(kind)[0] for kind in _kinds(declared) if _is_table(kind)), Any)
        return {
            as_declared(key, keys): as_declared(part, type_within(declared, value, key))
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [as_declared(part, _type_of_items(declared)) for part in value]
    if type(value) in (int, float):
        value = RawScalar(str(value), value)
    if not isinstance(value, RawScalar):
        return value
    kinds = _kinds(declared)
    is_text = all(kind in (str, Path, NoneType) for kind in kinds)
    return (
        value.text if is_text and not (value.value is None and NoneType in kinds) else value.value
    )


def type_within(declared: Any, node: Any, name: Any) -> Any:
    """The declared type of one of a node's entries."""
    if isinstance(declared, dict) and name in declared:
        return declared[name]
    if isinstance(node, list):
        return _type_of_items(declared)
    if TARGET in node:
        with suppress(InputError, TypeError, ValueError):  # refused when the node is built
            return parameters(locate(node[TARGET], "")).get(name, Any)
    return next((get_args(kind)[1] for kind in _kinds(declared) if _is_table(kind)), Any)


def _type_of_items(declared: Any) -> Any:
    return next((get_args(kind)[0] for kind in _kinds(declared) if get_args(kind)), Any)


def _kinds(declared: Any) -> list[Any]:
    if get_origin(declared) is Annotated:
        return _kinds(get_args(declared)[0])
    if get_origin(declared) in (Union, UnionType):
        return [kind for member in get_args(declared) for kind in _kinds(member)]
    return [declared]


def _is_table(kind: Any) -> bool:
    return get_origin(kind) in (dict, Mapping) and bool(get_args(kind))
