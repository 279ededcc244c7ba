"""The one rule on what a stored sweep, project or model may make alsweep do.

A folder can come from anyone. It may name alsweep's components and a few libraries' classes. Any
other code, and any server or secret, needs this user's trust, which is recorded among their own
files. Nothing inside the folder can grant it.
"""

import dataclasses
import inspect
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from alsweep.config.groups import GROUPS
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest, read_json, write_json
from alsweep.utils.wording import listed

# Each library with the base class that a folder may name from it. Constructing one has no side
# effects.
_LIBRARIES = {"sklearn": "ClassifierMixin", "skactiveml": "QueryStrategy"}
_LIBRARIES |= dict.fromkeys(("hydra", "hydra_plugins"), "Plugin")  # every config names a launcher
_SAFE = ("alsweep", *_LIBRARIES)


class Untrusted(Exception):
    """Not an InputError, so that code which handles bad settings cannot swallow it."""


@dataclass
class Trust:
    folder: Path
    is_given: bool = False  # by --trust, or because this user is making the folder
    typed: Sequence[str] = ()  # the user's own words: this command's overrides
    config_dirs: Sequence[Path] = ()  # and the folders of options that it names
    used_for: list[str] = field(default_factory=list)
    _import_folders: list[str] = field(default_factory=list)

    @contextmanager
    def guarding(self) -> Iterator["Trust"]:
        """Apply the rule while the folder's settings are read, and then record what was trusted."""
        token = _guard.set(self)
        try:
            yield self
        except Untrusted as error:
            raise InputError(str(error)) from None
        finally:
            _guard.reset(token)
        remember(self.folder, self.used_for)

    def require(self, names: Iterable[str], doing: str = "run code that it names") -> None:
        names = list(names)
        if refused := [name for name in names if not self._is_trusted(name)]:
            raise Untrusted(
                f"{self.folder} would {doing}: {listed(refused)}. If you trust whoever made the "
                "folder, add --trust once, or from Python trust=True."
            )
        self.used_for += names

    def imported(self, name: str, load: Callable[[], Any], safe: Collection[str] = _SAFE) -> Any:
        """What `load` gives, which is called only if importing this name is safe.

        The components that the `safe` packages define need no trust.
        """
        package = name.partition(".")[0]
        is_harmless = package in safe or self._is_own_module(package)
        if is_harmless and "__" not in name and _belongs_to(package, found := load()):
            self.used_for += [name] * (package not in safe and self._is_trusted(name))
            return found
        self.require([name])
        _add_to_path(self._import_folders)
        return load()

    def _is_trusted(self, name: str) -> bool:
        is_own = re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", self._own_words)
        return self.is_given or bool(is_own) or name in self._recorded

    def _is_own_module(self, package: str) -> bool:
        _add_to_path(map(str, self._own_folders))
        with suppress(ImportError, ValueError):
            origin = Path(getattr(find_spec(package), "origin", None) or "/").resolve()
            place = origin.parent if origin.name == "__init__.py" else origin
            is_apart = not self._is_inside(place) and not self._path.is_relative_to(place)
            return is_apart and place.parent in self._own_folders
        return False

    def _is_inside(self, path: Path) -> bool:
        return path.is_relative_to(self._path)

    @cached_property
    def _path(self) -> Path:
        return self.folder.resolve()

    @cached_property
    def _own_conf(self) -> list[Path]:
        """The working folder is the user's own, unless it is the very folder in question."""
        folders = (folder.resolve() for folder in (Path("conf"), *self.config_dirs))
        return [folder for folder in folders if not self._is_inside(folder)]

    @cached_property
    def _own_folders(self) -> list[Path]:
        places = (place for folder in self._own_conf for place in (folder.parent, folder))
        return [place for place in places if not self._is_inside(place)]

    @cached_property
    def _own_words(self) -> str:
        files = (file for folder in self._own_conf for file in folder.rglob("*.yaml"))
        own = (file for file in files if not self._is_inside(file.resolve()))
        return "\n".join([*self.typed, *(file.read_text("utf-8", "replace") for file in own)])

    @cached_property
    def _recorded(self) -> list[str]:
        return (read_json(_record_of(self.folder)) or {}).get("names", [])


_guard: ContextVar[Trust | None] = ContextVar("trust", default=None)


def guarded_import(name: str, load: Callable[[], Any]) -> Any:
    trust = _guard.get()
    return trust.imported(name, load) if trust else load()


def require_trust(names: Iterable[str], doing: str) -> None:
    """Refuse these names unless they are trusted. It does nothing outside `Trust.guarding`."""
    if trust := _guard.get():
        trust.require(names, doing)


def import_from(folders: Iterable[str]) -> None:
    """Put the folders of users' modules on the import path.

    Folders that a stored config names are added only once one of its names is trusted, since
    libraries try to import optional packages from anywhere on the path.
    """
    if trust := _guard.get():
        trust._import_folders += folders
    else:
        _add_to_path(folders)


def remember(folder: Path, names: Iterable[str]) -> None:
    """Record that this user trusts these names for this folder."""
    if not (names := set(names)):
        return
    file = _record_of(folder)
    if not names <= (known := set((read_json(file) or {}).get("names", []))):
        with suppress(OSError):  # without a home folder, --trust is needed each time
            write_json(file, {"folder": str(folder.resolve()), "names": sorted(known | names)})


def _record_of(folder: Path) -> Path:
    return user_config_path("alsweep") / "trusted" / f"{digest(str(folder.resolve()))[:32]}.json"


def _add_to_path(folders: Iterable[str]) -> None:
    """Append them to `sys.path`, where a stray file cannot hide a library."""
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]


def _belongs_to(package: str, found: Any) -> bool:
    """Whether it is a component that the package defines, and not what the package imports."""
    if str(getattr(found, "__module__", "")).partition(".")[0] != package:
        return False
    if package == "alsweep":
        has_a_role = any(hasattr(found, method) for method in GROUPS.values())
        is_inert = has_a_role or found.__qualname__ in ("Price", "Settle")
        return inspect.isclass(found) and dataclasses.is_dataclass(found) and is_inert
    bases = [base.__name__ for base in getattr(found, "__mro__", ())]
    return package not in _LIBRARIES or _LIBRARIES[package] in bases
