"""The YAML files of a choice of options, merged by Hydra."""

import pickle
import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import yaml
from hydra import initialize_config_dir
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from alsweep.composing.catalogue import BUILT_IN, Catalogue
from alsweep.composing.frozen import Config
from alsweep.composing.hydra_settings import check_file, refuse_if_unused, without_filled_in
from alsweep.composing.scalars import TEXT_SETTINGS, as_declared, raw_yaml, with_raw_text
from alsweep.config.groups import GROUP_NAMES
from alsweep.utils.errors import InputError

Option: TypeAlias = str | tuple[str, ...]  # hydra/callbacks takes several
Choices: TypeAlias = dict[str, Any]  # each group's option

_REACHES_FURTHER = re.compile(rb"@package|defaults\W*:")
# In a defaults list, as in `- optional /tuning: ${learner}`.
_CHOSEN_BY_OPTION = re.compile(rb"defaults\W*:(?:.|\n(?!\w))*\$\{")
_built_in: dict[str, "ConfigFiles"] = {}


class ConfigFiles:
    """Hydra takes a tenth of a second to compose a config, so its results are cached.

    Most options set nothing but their own group's node. A choice that differs from earlier ones
    only in such options is put together from their nodes. A grid thus costs the sum of its
    options, and not their product.
    """

    def __init__(self, catalogue: Catalogue, config_name: str) -> None:
        self.catalogue, self.config_name = catalogue, config_name
        file_name = config_name.removesuffix(".yaml") + ".yaml"
        folders = [BUILT_IN, *catalogue.user_folders]
        primary = next((folder for folder in folders if (folder / file_name).is_file()), None)
        if primary is None:
            raise InputError(
                f"--config-name: there is no {file_name}. Name its folder with --config-dir."
            )
        self._primary = primary / file_name
        self._folders = list(dict.fromkeys([primary, *folders]))
        self.hydra = _hydra_for(self._folders)
        self._local = _local_options(catalogue)
        # Configs are kept pickled, which is the quickest deep copy.
        self._bases: dict[object, tuple[bytes, Choices]] = {}
        self._nodes: dict[object, bytes] = {}

    def composed(self, options: Mapping[str, Option]) -> tuple[Config, Choices]:
        """The merged config and each group's option, as copies that the caller may change."""
        local = {group: name for group, name in options.items() if (group, name) in self._local}
        base = frozenset(local.keys() | (options.items() - local.items()))
        if base not in self._bases or self._keys(base, local).keys() - self._nodes.keys():
            config, choices = self._ask_hydra(options)
            self._bases[base] = pickle.dumps(config), choices
            for key, group in self._keys(base, local).items():
                self._nodes[key] = pickle.dumps(config[group])
        pickled, choices = self._bases[base]
        nodes = {g: pickle.loads(self._nodes[key]) for key, g in self._keys(base, local).items()}
        return pickle.loads(pickled) | nodes, choices | local

    def _keys(self, base: object, local: Mapping[str, Option]) -> dict[object, str]:
        """Each group, by what decides its node: its own option, and those that are not local."""
        choices = self._bases[base][1]
        wider = str([each for each in choices.items() if each[1] and each not in self._local])
        return {(wider, group, name): group for group, name in local.items()}

    def _ask_hydra(self, options: Mapping[str, Option]) -> tuple[Config, Choices]:
        loader = self.hydra.config_loader
        overrides = [
            f"{group}={[*name] if isinstance(name, tuple) else name!r}"
            for group, name in options.items()
        ]
        for group in options.keys() - GROUP_NAMES:
            if not loader.get_group_options(group):
                raise InputError(f"There is no group {group}.")
        with as_input_errors():
            files = list(self._raw_files(overrides)) if self.catalogue.user_folders else []
            tree = loader.load_configuration(self.config_name, overrides, RunMode.RUN)
            config: Any = OmegaConf.to_container(tree, enum_to_str=True)
        choices = config["hydra"]["runtime"]["choices"]
        if not set(GROUP_NAMES) <= choices.keys():
            raise InputError(f"{self._primary} must begin with `defaults: [config, _self_]`.")
        config["hydra"] = without_filled_in(config["hydra"])
        return as_declared(reduce(with_raw_text, files, config), TEXT_SETTINGS), choices

    def _raw_files(self, overrides: list[str]) -> Iterator[Any]:
        """Each file that Hydra will merge, in its package, with every scalar as it was typed."""
        loader = self.hydra.config_loader
        listed = loader.compute_defaults_list(self.config_name, overrides, RunMode.RUN)
        for entry in listed.defaults:
            name = entry.config_path.removesuffix(".yaml") + ".yaml"
            if file := next((f / name for f in self._folders if (f / name).is_file()), None):
                content = raw_yaml(file.read_bytes())
                for key in reversed(entry.package.split(".") if entry.package else ()):
                    content = {key: content}
                if isinstance(content, list):
                    raise InputError(f"{file} holds a list, and not settings such as `name: x`.")
                check_file(content or {})
                yield content


def config_files(catalogue: Catalogue, config_name: str) -> ConfigFiles:
    """A user's files may be edited between two calls from Python. Ours are read only once."""
    if catalogue.user_folders:
        return ConfigFiles(catalogue, config_name)
    if config_name not in _built_in:
        _built_in[config_name] = ConfigFiles(catalogue, config_name)
    return _built_in[config_name]


@cache
def hydras_defaults() -> Config:
    """The `hydra` node, where no file sets anything."""
    tree = _hydra_for([BUILT_IN]).config_loader.load_configuration(None, [], RunMode.RUN)
    node: Any = OmegaConf.to_container(tree.hydra, enum_to_str=True)
    return without_filled_in(node)


def _local_options(catalogue: Catalogue) -> set[tuple[str, Option]]:
    """The options, each with its group, that have no effect outside that group's node."""
    theirs = (file for folder in catalogue.user_folders for file in folder.rglob("*.yaml"))
    if any(_CHOSEN_BY_OPTION.search(file.read_bytes()) for file in theirs):
        return set()
    return {
        (group, name)
        for group, files in catalogue.options.items()
        for name, file in files.items()
        if not _REACHES_FURTHER.search(file.read_bytes())
    }


class _UserFolders(SearchPathPlugin):
    """Hydra's way to search further folders. It adds none unless `_hydra_for` is at work."""

    folders: ClassVar[Sequence[Path]] = ()
    lock = threading.Lock()

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.append("user", f"file://{folder}")


def _hydra_for(folders: Sequence[Path]) -> Any:
    """A Hydra instance of our own. The global one is restored, since a caller's app may use it."""
    with _UserFolders.lock:
        Plugins.instance().register(_UserFolders)
        slot = GlobalHydra.instance()
        theirs, slot.hydra, _UserFolders.folders = slot.hydra, None, folders[1:]
        try:
            initialize_config_dir(str(folders[0]), "alsweep", version_base="1.3")
            return slot.hydra
        finally:
            slot.hydra, _UserFolders.folders = theirs, ()


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        if isinstance(error, MissingConfigException):  # as of a plug-in that is not installed
            refuse_if_unused(str(error.missing_cfg_file).rpartition("/")[0].replace("/", "."))
        cause = str(error) or str(error.__cause__)
        cause = cause.partition("Config search path")[0].strip()
        raise InputError(f"Cannot compose the config. {cause}") from None
