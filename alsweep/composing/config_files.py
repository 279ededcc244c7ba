"""What Hydra composes from the YAML files, for many choices of options.

Hydra's `compose` reads and merges every file again for each choice. Here each file is read once,
and each top-level key is merged once for each list of files that set it.
"""

import pickle
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import starmap
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from alsweep.composing.assembly import Config
from alsweep.composing.catalogue import BUILT_IN, Catalogue
from alsweep.composing.defaults_lists import DefaultsLists, Option, Options
from alsweep.composing.hydra_settings import refuse_if_unused
from alsweep.composing.spelling import TEXTS, as_declared, with_spelling, yaml_as_typed
from alsweep.config.groups import GROUP_NAMES
from alsweep.utils.errors import InputError


@dataclass(frozen=True, eq=False)
class _File:
    """Its content, in the package where it belongs."""

    content: DictConfig
    keys: list[Any]
    texts: Any  # the same, with every scalar as it was typed


class ConfigFiles:
    def __init__(self, user_folders: Sequence[Path], config_name: str) -> None:
        self.config_name = config_name
        self._file_name = config_name.removesuffix(".yaml") + ".yaml"
        folders = [BUILT_IN, *user_folders]
        primary = next((f for f in folders if (f / self._file_name).is_file()), None)
        if primary is None:
            raise InputError(
                f"--config-name: there is no {self._file_name}. Name its folder with --config-dir."
            )
        self._folders = list(dict.fromkeys([primary, *folders]))
        self._pickled = cache(self._pickled_composition)
        self._read, self._merged = cache(self._read_file), cache(_merged)

    def composed(self, names: Mapping[str, Option]) -> tuple[Config, dict[str, Any]]:
        """A config of the caller's own, and the option of each group."""
        return pickle.loads(self._pickled(tuple(sorted(names.items()))))  # the quickest deep copy

    @cached_property
    def hydras_defaults(self) -> Config:
        return self._composition(None, ())[0]["hydra"]

    @cached_property
    def loader(self) -> ConfigLoaderImpl:
        version.setbase("1.3")
        search_path = create_config_search_path(f"file://{self._folders[0]}")
        for folder in self._folders[1:]:
            search_path.prepend("user", f"file://{folder}", SearchPathQuery(provider="schema"))
        return ConfigLoaderImpl(search_path)

    @cached_property
    def _lists(self) -> DefaultsLists:
        return DefaultsLists(self.loader.repository)

    def _pickled_composition(self, names: Options) -> bytes:
        config, choices = self._composition(self.config_name, names)
        if not set(GROUP_NAMES) <= choices.keys():
            raise InputError(
                f"{self._folders[0] / self._file_name} must begin with "
                "`defaults: [config, _self_]`."
            )
        return pickle.dumps((config, choices))

    def _composition(
        self, config_name: str | None, names: Options
    ) -> tuple[Config, dict[str, Any]]:
        files_of: dict[Any, list[_File]] = {}
        with as_input_errors():
            chosen = self._lists.chosen(config_name, names)
            for file in starmap(self._read, chosen.files):
                for key in file.keys:
                    files_of.setdefault(key, []).append(file)
            config = {key: self._merged(*files)[key] for key, files in files_of.items()}
        return config, chosen.choices

    def _read_file(self, path: str, package: str | None) -> _File:
        loaded = self._lists.repository.load_config(path)
        assert loaded is not None
        content: Any = loaded.config
        file = Path(loaded.path.removeprefix("file://"), path.removesuffix(".yaml") + ".yaml")
        texts = yaml_as_typed(file.read_bytes()) if file.is_file() else None
        for name in reversed(package.split(".") if package else ()):
            content, texts = {name: content}, {name: texts}
        content = OmegaConf.create(content)
        if not isinstance(content, DictConfig):
            raise InputError(f"{file} holds a list. It should hold settings, as in `name: mine`.")
        return _File(content, list(content), texts)


def config_files(catalogue: Catalogue, config_name: str) -> ConfigFiles:
    """A user's files may be edited between two calls from Python. Ours are read only once."""
    if catalogue.user_folders:
        return ConfigFiles(catalogue.user_folders, config_name)
    return _built_in_files(config_name)


@cache
def _built_in_files(config_name: str) -> ConfigFiles:
    return ConfigFiles((), config_name)


def _merged(*files: _File) -> Config:
    merged = OmegaConf.merge(*(file.content for file in files))
    config: Any = OmegaConf.to_container(merged, enum_to_str=True)
    for file in files:
        config = with_spelling(config, file.texts)
    return as_declared(config, TEXTS)


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        if isinstance(error, MissingConfigException):  # as of a plug-in that is not installed
            refuse_if_unused(str(error.missing_cfg_file).rpartition("/")[0].replace("/", "."))
        cause = str(error).partition("Config search path")[0].strip()
        raise InputError(f"Cannot compose the config. {cause}") from None
