"""The files of a project. The folder may be moved or copied."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from alsweep.storage.migrations.projects import needs_upgrade, upgrade_project
from alsweep.storage.run_folder import RunFolder
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError
from alsweep.utils.files import is_held, lock

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProjectFolder:
    path: Path

    @classmethod
    def at(cls, path: str | PathLike[str]) -> "ProjectFolder":
        return cls(Path(path).expanduser().resolve())

    @property
    def settings(self) -> Path:
        return self.path / "settings.txt"

    @property
    def store(self) -> Path:
        return self.path / "project.db"

    @property
    def status(self) -> Path:
        return self.path / "status.json"

    @property
    def page(self) -> Path:
        return self.path / "status.html"

    @property
    def certificate(self) -> Path:
        return self.path / "certificate.md"

    @property
    def lock(self) -> Path:
        return self.path / ".project.lock"

    def exists(self) -> bool:
        """Whether the folder is a project, even one that has lost its store."""
        was_started = self.settings.is_file() and self.status.is_file()
        return self.store.is_file() or was_started or needs_upgrade(self.path)

    def open_store(self) -> Store:
        if not self.exists():
            raise InputError(f"{self.path} is no project. Start one with `alsweep project new`.")
        upgrade_project(self.path, self.store, RunFolder)
        return Store(self.store)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One command at a time changes the settings or chooses items. Answers need no turn."""
        if is_held(self.lock):
            log.info("Waiting for another command that is at work on this project.")
        with lock(self.lock):
            yield
