"""The config groups and their options: ours, and those in the user's folders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from alsweep.config.groups import GROUP_NAMES
from alsweep.core.tasks import TASKS
from alsweep.utils.errors import InputError, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the configs inside the package; a checkout has them beside it.
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def is_built_in(folder: Path) -> bool:
    """A checkout's conf is the built-in one, also when alsweep is installed from elsewhere."""
    return folder == BUILT_IN or (folder.parent / "alsweep/__main__.py").is_file()


@dataclass(frozen=True)
class Catalogue:
    extra_folders: Sequence[Path] = ()

    @cached_property
    def user_folders(self) -> list[Path]:
        """The folders given by --config-dir, and `conf` in the working folder."""
        for folder in self.extra_folders:
            if not folder.is_dir():
                raise InputError(f"--config-dir: there is no folder {folder}.")
        folders = [folder.resolve() for folder in (*self.extra_folders, Path("conf"))]
        return [f for f in dict.fromkeys(folders) if f.is_dir() and not is_built_in(f)]

    @cached_property
    def import_folders(self) -> list[str]:
        beside_configs = [
            place for folder in self.user_folders for place in (folder, folder.parent)
        ]
        return list(dict.fromkeys(map(str, [Path.cwd(), *beside_configs])))

    @cached_property
    def options(self) -> dict[str, dict[str, Path]]:
        options: dict[str, dict[str, Path]] = {group: {} for group in GROUP_NAMES}
        for folder in (BUILT_IN, *self.user_folders):
            for group, files in options.items():
                for file in sorted((folder / group).glob("*.yaml")):
                    if file.stem in files:
                        raise InputError(
                            f"{file} has the name of {files[file.stem]}, which would hide it. "
                            f"Rename it, as in my_{file.name}."
                        )
                    files[file.stem] = file
        return options

    def check(self, group: str, option: object) -> None:
        if option in list(self.options[group]):
            return
        elsewhere = [other for other in GROUP_NAMES if option in list(self.options[other])]
        advice = suggest(str(option), self.options[group])
        if elsewhere:
            advice = f"Did you mean {elsewhere[0]}={option}? For {group}: {advice}"
        raise InputError(f"There is no option {group}={option}. {advice}")

    @cached_property
    def defaults(self) -> set[tuple[str, str]]:
        """Each group with the option that holds unless one is named, or with one for each task."""
        config = yaml.safe_load((BUILT_IN / "config.yaml").read_bytes())
        choices = [*config["defaults"], *(task.defaults for task in TASKS.values())]
        choices += [{"recipe": "paper"}, {"recipe": "auto"}]  # for named corpora, and for others
        return {pair for each in choices if isinstance(each, dict) for pair in each.items()}

    def description(self, group: str, option: str) -> str:
        """The comment that the option's file begins with."""
        lines = (
            self.options[group][option].read_text(encoding="utf-8", errors="replace").splitlines()
        )
        first = next((line for line in lines if "@package" not in line), "")
        return first.removeprefix("#").strip() if first.startswith("#") else ""

    def options_with(self, group: str, setting: str) -> list[str]:
        return [
            option
            for option, file in self.options.get(group, {}).items()
            if any(
                line.strip().startswith(f"{setting}:")
                for line in file.read_text(encoding="utf-8", errors="replace").splitlines()
            )
        ]
