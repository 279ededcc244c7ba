"""OmegaConf's interpolations, cached: it takes milliseconds for each, and a grid has thousands."""

import re
from dataclasses import dataclass, field
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from omegaconf.resolvers import oc

from alsweep.composing.frozen import Config
from alsweep.config.trust import require_trust
from alsweep.utils.downloads import data_folder
from alsweep.utils.errors import InputError

setup_globals()
OmegaConf.register_new_resolver("data_folder", lambda *_: str(data_folder()), replace=True)


def _environment_variable(name: str, *default: Any) -> str | None:
    require_trust([str(name)], "read the environment variable")
    return oc.env(name, *default)


OmegaConf.register_new_resolver("oc.env", _environment_variable, replace=True)

ABSENT = object()

# A relative or a nested interpolation, or a user's resolver, may read any part of the config.
_INDIRECT = re.compile(r"\$\{(?!(?:(?:oc\.select|oc\.env|now|data_folder|hydra):)?(?!\.)[^{}:]*\})")
# The resolver `hydra:` reads a global, which may be that of an app that calls us.
_HYDRA_RESOLVER = re.compile(r"(?<!\\)\$\{\s*hydra\s*:\s*")


class MissingValue(Exception):
    """Its argument is the setting's key."""


@dataclass
class Interpolations:
    """For one command, throughout which `${now:...}` is one moment."""

    _values: dict[str, Any] = field(default_factory=dict)
    _resolvers_cache: Any = field(default_factory=lambda: OmegaConf.get_cache(OmegaConf.create()))

    def resolved(self, config: Config, *path: Any) -> Any:
        """The part of the config at this path."""
        return self._resolved(config, path, value_at(config, *path))

    def _resolved(self, config: Config, path: tuple[Any, ...], value: Any) -> Any:
        if isinstance(value, dict):
            return {k: self._resolved(config, (*path, k), part) for k, part in value.items()}
        if isinstance(value, list):
            return [self._resolved(config, (*path, n), part) for n, part in enumerate(value)]
        if value == MISSING:
            raise MissingValue(".".join(map(str, path)))
        if not isinstance(value, str) or "${" not in value:
            return value
        inputs = _nodes_read(config, value)
        if (question := repr([path, value, inputs])) not in self._values:
            self._values[question] = self._ask_omegaconf({path[0]: config[path[0]]} | inputs, path)
        return self._values[question]

    def _ask_omegaconf(self, config: Config, path: tuple[Any, ...]) -> Any:
        try:
            value: Any = OmegaConf.create(_with_hydra_as_key(config))
            OmegaConf.set_cache(value, self._resolvers_cache)
            self._resolvers_cache = OmegaConf.get_cache(value)
            for name in path:
                value = value[name]
            if OmegaConf.is_config(value):
                return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0]
            if re.search(r"hydra\.(runtime\.output_dir|sweep\.subdir)", cause):
                cause = "a run's folder is named after its settings, so only callbacks can use it."
            raise InputError(f"{'.'.join(map(str, path))}: {cause}") from None
        return value


def value_at(node: Any, *path: Any) -> Any:
    """ABSENT for a missing key. It stops early at anything but a dict, such as an interpolation."""
    for name in path:
        if isinstance(node, dict):
            node = node.get(name, ABSENT)
    return node


def _nodes_read(config: Config, text: str) -> Config:
    """The top-level nodes that the text's interpolations may read, directly or through others."""
    nodes: Config = {}
    texts = [text]
    for each in texts:
        if _INDIRECT.search(each):
            return config
        words = re.findall(r"\w+", " ".join(re.findall(r"\$\{[^}]*", each)))
        found = {key: config[key] for key in words if key in config and key not in nodes}
        nodes |= found
        texts += map(repr, found.values())
    return nodes


def _with_hydra_as_key(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_hydra_as_key(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_hydra_as_key(part) for part in value]
    return _HYDRA_RESOLVER.sub("${hydra.", value) if isinstance(value, str) else value
