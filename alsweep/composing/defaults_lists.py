"""Which YAML files a choice of options brings in, and in which order. Hydra decides that."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from hydra._internal.config_repository import CachingConfigRepository, IConfigRepository
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra.core.override_parser.types import Override, OverrideType, ValueType

from alsweep.utils.errors import InputError

Option: TypeAlias = str | tuple[str, ...]
Options: TypeAlias = tuple[tuple[str, Option], ...]  # each with its group


class Chosen(NamedTuple):
    files: list[tuple[str, str | None]]  # each config's path, and its package
    choices: dict[str, Any]


@dataclass
class DefaultsLists:
    """Hydra takes long over each list. But an option without defaults of its own can take the
    place of another of its kind, so most lists follow from an earlier one.
    """

    repository: IConfigRepository
    _by_shape: dict[object, DefaultsList] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.repository = CachingConfigRepository(self.repository)
        self._kind = cache(self._kind_of)

    def chosen(self, config_name: str | None, options: Options) -> Chosen:
        shape = (config_name, *(self._kind(*option) or option for option in options))
        if (listed := self._by_shape.get(shape)) is None:
            listed = self._ask_hydra(config_name, options)
            if not self._interpolates(listed):
                self._by_shape[shape] = listed
        plain = {group: option for group, option in options if self._kind(group, option)}
        paths = {group: f"{group}/{option}" for group, option in plain.items()}
        return Chosen(
            [
                (paths.get(str(d.override_key), str(d.config_path)), d.package)
                for d in listed.defaults
            ],
            listed.overrides.known_choices | plain,
        )

    def _kind_of(self, group: str, option: Option) -> tuple[object, ...] | None:
        """None for an option that may bring in other files."""
        loaded = isinstance(option, str) and self.repository.load_config(f"{group}/{option}")
        if not loaded or loaded.defaults_list:
            return None
        return group, "in package", loaded.header["package"]

    def _ask_hydra(self, config_name: str | None, options: Options) -> DefaultsList:
        overrides = [
            Override(
                OverrideType.CHANGE,
                group,
                ValueType.ELEMENT,
                option if isinstance(option, str) else list(option),
            )
            for group, option in options
        ]
        listed = create_defaults_list(self.repository, config_name, overrides, True, False)
        if listed.config_overrides:
            raise InputError(f"There is no group {listed.config_overrides[0].key_or_group}.")
        return listed

    def _interpolates(self, listed: DefaultsList) -> bool:
        """Whether a file is chosen by an option's name, as with `- tuned: ${learner}`."""
        loaded = (self.repository.load_config(str(d.config_path)) for d in listed.defaults)
        return any("${" in repr(file.defaults_list) for file in loaded if file)
