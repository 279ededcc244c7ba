"""What a project remembers of its commands, and the components that those settings stand for."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import urlsplit

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.compatibility import warnings_on
from alsweep.composing.configurator import Configurator, ConfiguredRun
from alsweep.composing.frozen import Config, component, node_layers
from alsweep.composing.grammar import written
from alsweep.composing.grid import DELETED, Point, parse_overrides
from alsweep.composing.ids import targets_in
from alsweep.composing.interpolation import value_at
from alsweep.config.building import converted, locate
from alsweep.config.fields import Whole
from alsweep.config.groups import GROUPS
from alsweep.config.trust import Trust, require_trust
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.launchers.choice import Launcher, launcher_of
from alsweep.launchers.slurm import Slurm
from alsweep.oracles.base import Oracle
from alsweep.strategies.audit import DEFAULT_SHARE
from alsweep.utils.errors import InputError
from alsweep.utils.files import write_atomically

log = logging.getLogger(__name__)

_DEFAULTS = (
    "data=file",
    "recipe=auto",
    "oracle=human",
    f"strategy.audit={DEFAULT_SHARE}",
    "budget.episodes=null",
)
_IMPLIED = {"oracle=escalation": "oracle.second=human"}
_HEADING = "# Edit these lines, or give new values to `alsweep project next`."
_CONFIG_DIR = "--config-dir="
_THIS_FOLDER = "${output_dir}/${name}"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_FREE_FORM = ("setup", "teardown", "python", "srun_args", "additional_parameters")  # of a launcher
_FOR_ASKING = ("strategy", "warm_start", "oracle", "stop", "budget", "goal")
_NOT_ASKING = {"strategy": "random", "warm_start": "random", "oracle": "human"}
_ONE_FOLDER = "its folder is the one that you name"
_ONE_RUN = "it is one run"
_OF_SWEEPS = {
    "name": _ONE_FOLDER,
    "output_dir": _ONE_FOLDER,
    "fresh": "it takes in corrections by itself",
    "keep_weights": "its model is fitted on the latest answers when you save it",
    "tracking": "`alsweep project status` says how it stands",
    **dict.fromkeys(("experiment", "hydra", "settle"), _ONE_RUN),
}


@dataclass(frozen=True)
class Settings:
    lines: Mapping[str, str]  # by key, as it was typed
    config_dirs: Sequence[Path] = ()

    @classmethod
    def default(cls) -> "Settings":
        return cls({}).changed_by(_DEFAULTS, [])

    @classmethod
    def open(cls, file: Path) -> "Settings":
        try:
            text = file.read_text(encoding="utf-8-sig")
            lines = [line for line in map(str.strip, text.split("\n")) if line[:1] not in "#"]
            flags = [line for line in lines if line.startswith(_CONFIG_DIR)]
            folders = [file.parent / flag.removeprefix(_CONFIG_DIR) for flag in flags]
            return cls({}).changed_by([line for line in lines if line not in flags], folders)
        except (InputError, FileNotFoundError, UnicodeError) as error:
            raise InputError(f"Mend {file}, which holds the project's settings. {error}") from error

    def save(self, file: Path) -> None:
        folders = (_within(folder, file.parent) or folder for folder in self.config_dirs)
        lines = [_HEADING, *self.lines.values(), *(f"{_CONFIG_DIR}{each}" for each in folders)]
        write_atomically(file, "\n".join(lines) + "\n")

    def changed_by(self, overrides: Sequence[str], config_dirs: Sequence[Path]) -> "Settings":
        """A key's new value takes the place of its old one, and `~key` forgets it."""
        catalogue, lines = Catalogue([*self.config_dirs, *config_dirs]), dict(self.lines)
        for text in overrides:
            ((key, values),) = parse_overrides([text], catalogue).items()
            _check(text, key, values)
            if values[0] is DELETED and key in lines:
                del lines[key]
            else:
                lines[key] = text
        return Settings(lines, catalogue.user_folders)

    def with_paths_fixed(self, is_path: Callable[[str, str], bool], project: Path) -> "Settings":
        """With paths that hold from any working folder. Those inside the project move with it."""

        def fixed(key: str, value: object) -> object:
            if isinstance(value, list):
                return [fixed(key, part) for part in value]
            if not isinstance(value, str) or "${" in value or not is_path(key, value):
                return value
            path = Path(value).expanduser().resolve()
            return f"{_THIS_FOLDER}/{inner}" if (inner := _within(path, project)) else str(path)

        paths = {key: new for key, old in self.point.items() if (new := fixed(key, old)) != old}
        lines = {key: f"{key}={written(value)}" for key, value in paths.items()}
        return replace(self, lines={**self.lines, **lines})

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.config_dirs)

    @cached_property
    def point(self) -> Point:
        implied = [_IMPLIED[line] for line in self.lines.values() if line in _IMPLIED]
        axes = parse_overrides([*implied, *self.lines.values()], self.catalogue)
        return {key: value for key, (value,) in axes.items()}


@dataclass(frozen=True)
class Setup:
    """A project's settings as Hydra composes them. Whatever they name must be trusted."""

    folder: Path
    settings: Settings
    trust: Trust
    given: Collection[str] = ()  # the keys on this command line

    @classmethod
    def of(
        cls,
        folder: Path,
        earlier: Settings,
        overrides: Sequence[str] = (),
        config_dirs: Sequence[Path] = (),
        *,
        trust: bool = False,
    ) -> "Setup":
        settings = earlier.changed_by(overrides, config_dirs)
        given = parse_overrides(overrides, settings.catalogue).keys()
        return cls(folder, settings, Trust(folder, trust, overrides, config_dirs), given)

    @cached_property
    def data(self) -> Config:
        """The node of that group. Its `path` may be a list."""
        with self._composing():
            node = self._configurator.node(self._point, "data")
            for name in targets_in(node):
                locate(name, "data")
            return node

    @cached_property
    def oracle(self) -> Oracle:
        with self._composing():
            node = self._configurator.node(self._point, "oracle")
            for _, layer in node_layers(node, "oracle"):
                _require_trust_in_server(layer)
            return component({"oracle": node}, "oracle")

    @property
    def has_launcher(self) -> bool:
        return any(map(_is_of_launcher, self.settings.lines))

    @cached_property
    def launcher(self) -> Launcher:
        """The launcher for encoding. SLURM's settings need trust, since a job runs their shell
        lines.
        """
        with self._composing():
            composition = self._configurator.composer.compose(self._point)
            short, node = (
                composition.resolved("launcher"),
                composition.resolved("hydra", "launcher"),
            )
            if isinstance(launcher := launcher_of(short, node), Slurm):
                free = _strings_in([launcher.settings.get(key) for key in _FREE_FORM])
                lines = [text for text in _strings_in([short, node]) if "\n" in text]
                require_trust(["slurm", *free, *lines], "submit jobs with these settings")
            return launcher

    @property
    def seed(self) -> int:
        with self._composing():
            return converted(
                self._configurator.composer.compose(self._point).resolved("seed"), Whole, "seed"
            )

    def data_keys(self, *, only_given: bool = False) -> set[str]:
        """The settings of `data` that the user has chosen."""
        keys = self.given if only_given else self.settings.lines
        return {key.split(".")[1] for key in keys if key.startswith("data.")}

    def configured(self, corpus: EncodedCorpus, *, asks: bool = True) -> ConfiguredRun:
        """Unless it `asks`, only the learner and the encoding are the project's own."""
        point = self._point
        if asks:
            _ = self.oracle, self.has_launcher and self.launcher
        else:
            point = {k: v for k, v in point.items() if k.partition(".")[0] not in _FOR_ASKING}
            point |= _NOT_ASKING
        with self._composing():
            composition = self._configurator.compose(point, corpus)
            self._configurator.composer.check_keys([composition], point)
            del composition.config["data"]  # the store has the texts
            run = self._configurator.freeze(composition, corpus, self.folder)
        for warning in warnings_on([run.context]) if asks else ():
            log.warning("Warning: %s", warning)
        return run

    def to_remember(self, config: Config) -> Settings:
        """With what was worked out once: the recipe, and where each path leads."""
        settings = self.settings
        if self._point.get("recipe") == "auto":  # so that new texts cannot change the encoder
            settings = settings.changed_by([f"recipe={config['recipe']['name']}"], [])
        return settings.with_paths_fixed(partial(_is_path, config), self.folder)

    @cached_property
    def _configurator(self) -> Configurator:
        return Configurator(self.settings.catalogue)

    @cached_property
    def _point(self) -> Point:
        with self._composing():
            place = {"output_dir": str(self.folder.parent), "name": self.folder.name}
            return self.settings.point | place

    @contextmanager
    def _composing(self) -> Iterator[None]:
        with self.trust.guarding():
            try:
                yield
            except InputError as error:
                remembered = self.settings.lines.keys() - set(self.given)
                stale = [key for key in remembered if f"no setting {key}." in str(error)]
                if not stale or "Did you mean" in str(error) or "remembers" in str(error):
                    raise
                raise InputError(f"{error} The project remembers it; add '~{stale[0]}'.") from error


def _require_trust_in_server(oracle: Config) -> None:
    if (url := str(oracle.get("url") or "")) and urlsplit(url).hostname not in _THIS_MACHINE:
        require_trust([url], "send texts, and perhaps a key, to a server that it names")
    if variable := oracle.get("key_variable"):
        require_trust([str(variable)], "send a server the environment variable")


def _strings_in(value: object) -> list[str]:
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    if isinstance(parts, list | tuple):
        return [string for part in parts for string in _strings_in(part)]
    return [value] if isinstance(value, str) else []


def _is_path(config: Config, key: str, value: str) -> bool:
    """Checking a config makes a path absolute, and names a model's folder by its content."""
    group, _, name = key.partition(".")
    owners = node_layers(config[group], group) if group in GROUPS and group in config else ()
    places = [key, *(f"{owner}.{name}" for owner, _ in owners)]  # a wrapper passes settings on
    return key == "data.path" or any(
        value_at(config, *place.split(".")) == str(Path(value).expanduser().absolute())
        or str(config["identity"]["settings"].get(place)).startswith("content:")
        for place in places
    )


def _check(text: str, key: str, values: Sequence[object]) -> None:
    reason = _OF_SWEEPS.get(key.replace("/", ".").partition(".")[0])
    if reason and text != "tracking.enabled=false" and not _is_of_launcher(key):
        raise InputError(f"A project has no setting {key}: {reason}. Leave it out.")
    if len(values) != 1 or text == "seed=auto":
        raise InputError(
            f"{key} has several values, and a project is one run. "
            f"Give one, or write {key}=[a,b] if you mean one list."
        )
    if "\n" in text:
        raise InputError(f"The value of {key} has a line break. Write it on one line.")


def _is_of_launcher(key: str) -> bool:
    return key.replace("/", ".").removeprefix("hydra.").partition(".")[0] == "launcher"


def _within(path: Path, folder: Path) -> Path | None:
    return path.relative_to(folder.resolve()) if path.is_relative_to(folder.resolve()) else None
