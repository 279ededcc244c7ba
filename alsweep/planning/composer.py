"""Hydra's composition of one point of a sweep."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from alsweep.config.building import TARGET, locate
from alsweep.config.groups import GROUP_NAMES, GROUPS
from alsweep.config.identity import parameters
from alsweep.core.wrappers import INNER
from alsweep.planning.catalogue import BUILT_IN, Catalogue
from alsweep.planning.grid import DELETED, Point
from alsweep.runs.config import Config, node_of, wraps
from alsweep.utils.downloads import data_folder
from alsweep.utils.errors import InputError

OmegaConf.register_new_resolver("data_folder", lambda *_: str(data_folder()), replace=True)


@dataclass
class Composition:
    """The chosen options' files, merged and not yet resolved."""

    config: Config
    choices: dict[str, Any]
    unused: list[str] = field(default_factory=list)  # keys that these options do not have

    def set(self, key: str, value: Any) -> None:
        *path, last = key.split(".")
        node = self.config
        for depth, name in enumerate([*path, last]):
            if not isinstance(node, dict) or not (
                name in node or self._admits(node, path[:depth], name)
            ):
                self.unused.append(key)
                return
            if depth < len(path):
                node[name] = {} if node.get(name) is None else node[name]
                node = node[name]
        if value is DELETED:
            node.pop(last, None)
        else:
            node[last] = deepcopy(value)

    def _admits(self, node: Config, path: list[str], name: str) -> bool:
        """A component takes what its class takes, and a setting that is a table takes any key."""
        if TARGET in node:
            return name in parameters(locate(node[TARGET], ".".join(path)))
        return len(path) > 2 or (len(path) == 2 and path[0] in GROUPS)

    def resolved(self, only: str | None = None) -> Any:
        try:
            config = OmegaConf.create(self.config)
            part = config[only] if only else config
            return OmegaConf.to_container(part, resolve=True, throw_on_missing=True)
        except MissingMandatoryValue as error:
            group = str(error.full_key).partition(".")[0]
            owner = f"{group}={self.choices[group]}" if group in self.choices else "This config"
            raise InputError(f"{owner} needs a value: add {error.full_key}=...") from None
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


@dataclass
class Composer:
    catalogue: Catalogue
    config_name: str = "config"
    _composed: dict[tuple[str, ...], Composition] = field(default_factory=dict)

    def compose(self, point: Point) -> Composition:
        """A group's value is an option's name, or a whole node from the Python API."""
        groups = {key: value for key, value in point.items() if key in GROUP_NAMES or "/" in key}
        nodes = {group: node for group, node in groups.items() if isinstance(node, Mapping)}
        names = {group: name for group, name in groups.items() if group not in nodes}
        if names.get("experiment", "") in (None, DELETED):
            del names["experiment"]
        for group, name in names.items():
            if name is DELETED:
                raise InputError(f"Every run needs a {group}. See its options with alsweep list.")
            if group in GROUP_NAMES:
                self.catalogue.check(group, name)

        composition = self._from_files(tuple(sorted(f"{g}={name}" for g, name in names.items())))
        for group, node in nodes.items():
            composition.config[group] = {"subpool": None} if group == "strategy" else {}
            composition.config[group] |= node
            composition.choices[group] = str(node.get(TARGET)).rpartition(".")[2].lower()
        settings = {key: value for key, value in point.items() if key not in groups}
        for group in GROUPS:
            self._wrap(composition.config.get(group) or {}, group, settings)
        for key, value in settings.items():
            composition.set(key, value)
        return composition

    def _wrap(self, node: Config, key: str, settings: Point) -> None:
        """A wrapper names an option of its own group: put that option's node in its place."""
        if not wraps(node, key):
            return
        group, key = key.partition(".")[0], f"{key}.{INNER}"
        node[INNER] = settings.pop(key, node[INNER])
        if not isinstance(node[INNER], Mapping) or TARGET not in node[INNER]:
            self.catalogue.check(group, node[INNER])
            option = self._from_files((f"{group}={node[INNER]}",))
            node[INNER] = node_of(option.config, group)
        self._wrap(node[INNER], key, settings)

    def _from_files(self, overrides: tuple[str, ...]) -> Composition:
        if overrides not in self._composed:
            self._composed[overrides] = self._ask_hydra(overrides)
        return deepcopy(self._composed[overrides])

    def _ask_hydra(self, overrides: tuple[str, ...]) -> Composition:
        folders = [BUILT_IN, *self.catalogue.user_folders]
        file = self.config_name.removesuffix(".yaml") + ".yaml"
        primary = next((folder for folder in folders if (folder / file).is_file()), None)
        if primary is None:
            raise InputError(
                f"--config-name: there is no {file}. Name its folder with --config-dir."
            )
        others = ",".join(f"'file://{folder}'" for folder in folders if folder != primary)
        callers_hydra = GlobalHydra.instance().hydra  # the API may be used inside a Hydra app
        GlobalHydra.instance().clear()
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                initialize_config_dir(str(primary), version_base="1.3"),
            ):
                composed = compose(
                    self.config_name, [*overrides, f"hydra.searchpath=[{others}]"], True
                )
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            cause = str(error).partition("Config search path")[0].strip()
            raise InputError(f"Cannot compose the config. {cause}") from None
        finally:
            GlobalHydra.instance().hydra = callers_hydra
        config: Any = OmegaConf.to_container(composed)
        hydra = config["hydra"]
        if not set(GROUP_NAMES) <= hydra["runtime"]["choices"].keys():
            raise InputError(f"{primary / file} must begin with `defaults: [config, _self_]`.")
        config["hydra"] = {
            "job": {"name": hydra["job"]["name"]},
            "mode": None,
            "launcher": {**hydra["launcher"]},
            "sweeper": {"params": hydra["sweeper"].get("params")},
        }
        config["hydra"]["launcher"].pop("submitit_folder", None)  # always <sweep>/jobs
        return Composition(config, hydra["runtime"]["choices"])
