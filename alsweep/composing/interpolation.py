"""OmegaConf's interpolations, each worked out once for each value of what it refers to."""

import re
from dataclasses import dataclass, field
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from alsweep.composing.assembly import Config
from alsweep.utils.downloads import data_folder
from alsweep.utils.errors import InputError

setup_globals()
OmegaConf.register_new_resolver("data_folder", lambda *_: str(data_folder()), replace=True)

ABSENT = object()

_REFERENCE = re.compile(r"\$\{(?:oc\.select:)?(\w[\w./]*)(?:,[\w.-]*)?\}")
_CONSTANT = re.compile(r"\$\{(?:now|data_folder|oc\.env):[^${}]*\}")


class MissingValue(Exception):
    """Its argument is the setting's key."""


@dataclass
class Interpolations:
    """For one command, throughout which `${now:...}` is one moment."""

    _known: dict[str, Any] = field(default_factory=dict)
    _resolvers_cache: Any = field(default_factory=lambda: OmegaConf.get_cache(OmegaConf.create()))

    def resolved(self, config: Config, *path: Any) -> Any:
        """The part of the config at this path."""
        return self._resolved(config, path, value_at(config, *path))

    def _resolved(self, config: Config, path: tuple[Any, ...], value: Any) -> Any:
        if isinstance(value, str):
            if value == MISSING:
                raise MissingValue(_dotted(path))
            return self._interpolated(config, path, value) if "${" in value else value
        if isinstance(value, dict):
            return {k: self._resolved(config, (*path, k), part) for k, part in value.items()}
        if isinstance(value, list):
            return [self._resolved(config, (*path, n), part) for n, part in enumerate(value)]
        return value

    def _interpolated(self, config: Config, path: tuple[Any, ...], text: str) -> Any:
        inputs = _inputs(config, text)
        if inputs is None:
            return self._ask_omegaconf(config, path)
        if (question := repr([text, inputs])) not in self._known:
            needed = {path[0], *(key.partition(".")[0] for key in inputs)} & config.keys()
            self._known[question] = self._ask_omegaconf({key: config[key] for key in needed}, path)
        return self._known[question]

    def _ask_omegaconf(self, config: Config, path: tuple[Any, ...]) -> Any:
        try:
            tree = OmegaConf.create(_with_hydra_as_key(config))
            OmegaConf.set_cache(tree, self._resolvers_cache)
            self._resolvers_cache = OmegaConf.get_cache(tree)
            value: Any = tree
            for name in path:
                value = value[name]
            if OmegaConf.is_config(value):
                return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0]
            if re.search(r"hydra\.(runtime\.output_dir|sweep\.subdir)", cause):
                cause = "a run's folder is named after its settings, so only callbacks can use it."
            raise InputError(f"{_dotted(path)}: {cause}") from None
        return value


def value_at(node: Any, *path: Any) -> Any:
    """It stops early at anything but a table, such as an interpolation."""
    for name in path:
        if isinstance(node, dict):
            node = node.get(name, ABSENT)
    return node


def _inputs(config: Config, text: str) -> dict[str, Any] | None:
    """All that the text refers to, by key. None where that is not plain to see."""
    inputs: dict[str, Any] = {}
    waiting = [text]
    while waiting:
        text = _CONSTANT.sub("", _with_hydra_as_key(waiting.pop()))
        if "${" in _REFERENCE.sub("", text):
            return None
        for key in _REFERENCE.findall(text):
            if key not in inputs:
                inputs[key] = _referent(config, key)
                waiting.append(repr(inputs[key]))
    return inputs


def _referent(node: Any, key: str) -> Any:
    """The value, or the innermost table that would hold it: its keys may be numbers."""
    for name in key.split("."):
        if not isinstance(node, dict) or (name not in node and name[:1].isdigit()):
            break
        node = node.get(name, ABSENT)
    return node


def _with_hydra_as_key(value: Any) -> Any:
    """The resolver `hydra:` reads a global, which may be that of an app that calls us."""
    if isinstance(value, dict):
        return {key: _with_hydra_as_key(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_hydra_as_key(part) for part in value]
    return (
        re.sub(r"(?<!\\)\$\{\s*hydra\s*:\s*", "${hydra.", value)
        if isinstance(value, str)
        else value
    )


def _dotted(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path))
