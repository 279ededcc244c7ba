"""What a project remembers of its commands: their overrides, a line each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grammar import written
from alsweep.composing.grid import DELETED, Point, parse_overrides
from alsweep.strategies.audit import DEFAULT_SHARE
from alsweep.utils.errors import InputError
from alsweep.utils.files import write_atomically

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
_ONE_FOLDER = "its folder is the one that you name"
_ONE_RUN = "it is one run, on this machine"
_OF_SWEEPS = {
    "name": _ONE_FOLDER,
    "output_dir": _ONE_FOLDER,
    "fresh": "it takes in corrections by itself",
    "tracking": "`alsweep project status` says how it stands",
    **dict.fromkeys(("experiment", "launcher", "hydra", "settle"), _ONE_RUN),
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
        folders = Catalogue([*self.config_dirs, *config_dirs]).user_folders
        lines = dict(self.lines)
        for text in overrides:
            ((key, values),) = parse_overrides([text], Catalogue(folders)).items()
            _check(text, key, values)
            if values[0] is DELETED and key in lines:
                del lines[key]
            else:
                lines[key] = text
        return Settings(lines, folders)

    def with_paths_fixed(self, is_path: Callable[[str, str], bool], project: Path) -> "Settings":
        """So that they hold from any working folder, and those inside the project move with it."""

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


def _check(text: str, key: str, values: Sequence[object]) -> None:
    reason = _OF_SWEEPS.get(key.replace("/", ".").partition(".")[0])
    if reason and text != "tracking.enabled=false":
        raise InputError(f"A project has no setting {key}: {reason}. Leave it out.")
    if len(values) != 1 or text == "seed=auto":
        raise InputError(
            f"{key} has several values, and a project is one run. "
            f"Give one, or write {key}=[a,b] if you mean one list."
        )
    if "\n" in text:
        raise InputError(f"The value of {key} has a line break. Write it on one line.")


def _within(path: Path, folder: Path) -> Path | None:
    return path.relative_to(folder.resolve()) if path.is_relative_to(folder.resolve()) else None
