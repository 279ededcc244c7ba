"""The files of a project. It is a sweep's folder with one run, and may be moved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alsweep.storage.run_folder import RunFolder


@dataclass(frozen=True)
class ProjectFolder:
    path: Path

    @property
    def settings(self) -> Path:
        return self.path / "settings.txt"

    @property
    def corpus(self) -> Path:
        return self.path / "kept" / "corpus.json"

    @property
    def lock(self) -> Path:
        return self.path / ".project.lock"

    @property
    def status(self) -> Path:
        return self.path / "status.json"

    @property
    def page(self) -> Path:
        return self.path / "status.html"

    @property
    def run(self) -> RunFolder:
        return _ProjectRun(self.path / "run")

    def exists(self) -> bool:
        return self.corpus.is_file()


class _ProjectRun(RunFolder):
    def config(self) -> dict[str, Any]:
        """With the corpus where the project is now."""
        config = super().config()
        config["data"]["path"] = str(ProjectFolder(self.sweep).corpus.absolute())
        return config


def run_of(path: Path) -> RunFolder | None:
    """A project's run, given its folder or the project's. None for any other folder."""
    runs = (folder.run for folder in map(ProjectFolder, (path, path.parent)) if folder.exists())
    return next((run for run in runs if path in (run.path, run.sweep)), None)
