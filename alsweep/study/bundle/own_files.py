"""The user's files behind a sweep's runs: presets, modules and inputs, and their places."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import packages_distributions, version
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from alsweep.composing.catalogue import is_built_in
from alsweep.composing.frozen import Config
from alsweep.composing.ids import targets_in
from alsweep.config.building import TARGET, locate
from alsweep.config.fields import MayBePath
from alsweep.config.groups import GROUPS
from alsweep.config.identity import parameters
from alsweep.config.versions import imported_places, is_ours, root_of
from alsweep.storage.run_folder import find_runs
from alsweep.study.bundle.manifest import MANIFEST, README, REQUIREMENTS, RESULTS

_RESERVED = (MANIFEST, README, REQUIREMENTS, RESULTS, "multirun")


@dataclass(frozen=True)
class OwnFiles:
    """The bundle stands for the working folder, so what lay inside that keeps its place."""

    configs: Sequence[Config]

    @cached_property
    def targets(self) -> dict[str, Any]:
        nodes = [config[group] for config in self.configs for group in GROUPS]
        return {name: locate(name, "a component") for name in dict.fromkeys(targets_in(nodes))}

    @cached_property
    def presets(self) -> list[Path]:
        """The YAML files that a run, its command or another of them names, and no others."""
        folders = dict.fromkeys(f for config in self.configs for f in _config_folders(config))
        left = {file for folder in folders for file in folder.rglob("[!.]*.yaml")}
        said = ([c.get("command"), c["identity"]["choices"], c["recipe"]] for c in self.configs)
        text = "\n".join({str(part).replace("--config-", "") for parts in said for part in parts})
        found: set[Path] = set()
        while new := {f for f in left - found if re.search(rf"\b{re.escape(f.stem)}\b", text)}:
            found |= new
            text = "\n".join(file.read_text("utf-8", "replace") for file in new)
        return sorted(found)

    @cached_property
    def modules(self) -> list[Path]:
        """The user's modules that define a component, and all of the user's that they import."""
        found: set[Path] = set()
        waiting = [Path(str(module.__file__)).absolute() for module in self._own_modules]
        while waiting:
            if (file := waiting.pop()).is_file() and file not in found:
                found.add(file)
                places = [p for root in self._roots for p in imported_places(file, root)]
                waiting += [place.with_suffix(".py") for place in places if place.name]
                waiting += [place / "__init__.py" for place in places]
                is_in_a_package = file.parent not in self._roots
                above = file.parents[1] if file.stem == "__init__" else file.parent
                waiting += [above / "__init__.py"] * (is_in_a_package and above not in self._roots)
        return sorted(found)

    @cached_property
    def libraries(self) -> dict[str, str]:
        """The libraries that the components come from or import, with their installed versions."""
        root = Path("imported")
        places = (place for file in self.modules for place in imported_places(file, root))
        names = {place.parts[1] for place in places if place.parent.is_relative_to(root)}
        names |= {name.partition(".")[0] for name in self.targets} - {"alsweep"}
        names -= {name for file in self.modules for name in (file.stem, file.parent.name)}
        providers = packages_distributions() if names else {}
        return {each: version(each) for name in sorted(names) for each in providers.get(name, ())}

    @cached_property
    def inputs(self) -> dict[Path, list[str]]:
        """Each with the settings that name it."""
        found: dict[Path, list[str]] = {}
        for config in self.configs:
            for key, path in inputs_of(config).items():
                found[path] = list(dict.fromkeys([*found.get(path, ()), key]))
        return found

    @cached_property
    def places(self) -> dict[Path, str]:
        """Of the folders and the inputs. Folders stay apart, as a module's neighbours are part of
        its version.
        """
        working = _working_folder(self.configs[0])
        places = {working: "."}
        for folder in sorted(self._roots, key=lambda folder: len(folder.parts)):
            if not any(map(folder.is_relative_to, places)):
                places[folder] = f"folder-{len(places)}"
        for number, path in enumerate(self.inputs, 1):
            parts = path.relative_to(working).parts if path.is_relative_to(working) else ()
            if runs := find_runs(path):  # that strategy=replay reads
                sweep = runs[0].sweep
                places[path] = Path(RESULTS, sweep.name, path.relative_to(sweep)).as_posix()
            elif parts and parts[0] not in _RESERVED:
                places[path] = "/".join(parts)
            else:
                is_taken = f"inputs/{path.name}" in places.values()
                places[path] = f"inputs/{f'{number}/' * is_taken}{path.name}"
        return places

    @property
    def import_from(self) -> list[str]:
        return list(dict.fromkeys(map(self.place_of, self._roots)))

    def place_of(self, path: Path) -> str:
        folder = next(filter(path.is_relative_to, self.places))
        return Path(self.places[folder], path.relative_to(folder)).as_posix()

    @cached_property
    def _roots(self) -> list[Path]:
        """The folders that modules are imported from."""
        folders = [
            *map(_working_folder, self.configs),
            *(Path(folder).absolute() for c in self.configs for folder in c["import_from"]),
            *(folder for config in self.configs for folder in _config_folders(config)),
            *(root_of(module).absolute() for module in self._own_modules),
        ]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    @cached_property
    def _own_modules(self) -> list[ModuleType]:
        code = (part for each in self.targets.values() for part in getattr(each, "__mro__", [each]))
        names = {part.__module__ for part in code if not is_ours(part)}
        names |= {name.rpartition(".")[0] for name in self.targets} & sys.modules.keys()
        return list(filter(_is_own, (sys.modules[name] for name in sorted(names))))


def inputs_of(config: Config) -> dict[str, Path]:
    """The files and folders that a run's settings name, by dotted key."""
    working = _working_folder(config)
    return dict(each for group in GROUPS for each in _inputs_in(config[group], group, working))


def _inputs_in(node: Any, key: str, working: Path) -> Iterator[tuple[str, Path]]:
    if not isinstance(node, dict | list):
        return
    target = locate(node[TARGET], key) if isinstance(node, dict) and TARGET in node else None
    for name, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield from _inputs_in(value, f"{key}.{name}", working)
        if target and isinstance(value, str) and name in parameters(target):
            kinds = list(_kinds(parameters(target)[name]))
            is_declared = Path in kinds or any(isinstance(kind, MayBePath) for kind in kinds)
            # A user's class may take a file's name as a plain string.
            is_likely = not is_ours(target) and re.fullmatch(r"[^\n\0]{0,200}[./][\w-]+", value)
            if (is_declared or is_likely) and (path := working / value).exists():
                yield f"{key}.{name}", Path(os.path.normpath(path))


def _kinds(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation):
        yield from _kinds(part)


def _working_folder(config: Config) -> Path:
    """The working folder of the run's command or, if that has moved, of this command."""
    folder = Path(config["import_from"][0]).absolute()
    return folder if folder.is_dir() else Path.cwd()


def _config_folders(config: Config) -> Iterable[Path]:
    words, flag = shlex.split(config.get("command", "")), "--config-dir="
    names = [*(word.removeprefix(flag) for word in words if word.startswith(flag)), "conf"]
    folders = ((_working_folder(config) / name).resolve() for name in names)
    return [folder for folder in folders if folder.is_dir() and not is_built_in(folder)]


def _is_own(module: ModuleType) -> bool:
    """Neither alsweep's, nor Python's, nor an installed library's."""
    parts = set(Path(getattr(module, "__file__", None) or "site-packages").parts)
    is_named = module.__name__.partition(".")[0] in ("alsweep", *sys.stdlib_module_names)
    return not is_named and parts.isdisjoint({"site-packages", "dist-packages"})
