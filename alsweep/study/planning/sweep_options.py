"""The settings that belong to no component."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from alsweep.composing.frozen import Config
from alsweep.config.building import TARGET, build, converted
from alsweep.config.fields import Count, NonNegative, Positive
from alsweep.config.groups import GROUPS
from alsweep.launchers.choice import Launcher, launcher_of
from alsweep.study.tracking.location import uri_for
from alsweep.utils.errors import InputError, suggest

_OF_A_RUN = (
    *GROUPS,
    "seed",
    "recipe",
    "full_data",
    "keep_weights",
    "price",
    "corpus_budget",
    "variants",
)


@dataclass(frozen=True)
class Settle:
    """When `seed=auto` stops."""

    margin: NonNegative = 1.0  # in points
    max_seeds: Annotated[int, Ge(2), Le(1000)] = 40
    minutes: Positive | None = None
    baseline: str | None = None

    @classmethod
    def of(cls, node: Any) -> "Settle":
        settings = converted(node, dict[str, Any], "settle")
        return build({TARGET: f"{cls.__module__}.{cls.__name__}", **settings}, "settle")


@dataclass(frozen=True)
class SweepOptions:
    """The same for every run of a sweep."""

    name: str
    output_dir: Path
    device: str
    precision: Literal["auto", "float32", "bfloat16"]
    threads: Count
    fresh: bool
    settle: Settle
    tracking_enabled: bool
    tracking_uri: str | None
    launcher: dict[str, Any]  # the short names
    hydra_launcher: dict[str, Any]

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^/\\.\x00-\x1f][^/\\\x00-\x1f]{0,199}", self.name):
            raise InputError(
                f"name={self.name} cannot name a folder. Use no slash or leading dot; "
                "output_dir says where the folder goes."
            )
        if files := [path for path in (self.folder, *self.folder.parents) if path.is_file()]:
            raise InputError(f"{files[0]} is a file. Choose another output_dir or name.")

    @property
    def folder(self) -> Path:
        return self.output_dir / self.name

    @cached_property
    def chosen_launcher(self) -> Launcher:
        return launcher_of(self.launcher, self.hydra_launcher)

    @property
    def mirror_uri(self) -> str | None:
        """Where MLflow's records go; None if tracking is off."""
        return uri_for(self.output_dir, self.tracking_uri) if self.tracking_enabled else None

    @classmethod
    def of(cls, config: Config, hydra_launcher: Config) -> "SweepOptions":
        tracking = converted(config.get("tracking"), dict[str, Any], "tracking")
        given = {
            **config,
            **{f"tracking_{name}": value for name, value in tracking.items()},
            "hydra_launcher": hydra_launcher,
            "settle": Settle.of(config.get("settle")),
        }
        known = [*_OF_A_RUN, "tracking", *(field.name for field in fields(cls))]
        if unknown := [key for key in given if key not in known]:
            key = unknown[0].replace("tracking_", "tracking.")
            raise InputError(f"There is no setting {key}. {suggest(key, known)}")
        return cls(
            **{
                f.name: converted(
                    given.get(f.name), f.type, f.name.replace("tracking_", "tracking.")
                )
                for f in fields(cls)
            }
        )


def sweep_keys(config: Config) -> list[str]:
    """All but those that may differ between runs."""
    return [key for key in config if key not in (*_OF_A_RUN, "hydra")]
