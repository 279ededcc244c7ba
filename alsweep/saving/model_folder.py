"""A saved model's folder: complete or not there, and checked before it is read."""

import hashlib
import logging
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from alsweep import __version__
from alsweep.utils.errors import InputError
from alsweep.utils.files import is_held, lock, read_json, scratch_name, write_json

log = logging.getLogger(__name__)

FORMAT = 1


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @property
    def manifest(self) -> Path:
        return self.path / "alsweep.json"

    @property
    def parts(self) -> Path:
        return self.path / "model"

    @property
    def card(self) -> Path:
        return self.path / "README.md"

    def exists(self) -> bool:
        """Whether the folder holds a saved model, even a damaged one."""
        return self.manifest.exists() or (self.parts / "state.json").exists()

    def seal(self) -> None:
        write_json(
            self.manifest, {"format": FORMAT, "alsweep": __version__, "sha256": self._sums()}
        )

    def check(self) -> None:
        if not self.exists():
            problem = "is no saved model" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {problem}. Make one with `alsweep save RUN -o DIR`.")
        match read_json(self.manifest):
            case {"format": int(format)} if format > FORMAT:
                raise InputError(f"{self.path} was saved by a newer alsweep. Upgrade to load it.")
            case {"format": 1, "sha256": dict(promised)}:
                found = self._sums()
            case _:
                raise self.damaged(f"{self.manifest.name} is missing or unreadable")
        for name in sorted(promised.keys() | found.keys()):
            if promised.get(name) != found.get(name):
                fault = "has changed" if name in promised else "does not belong to it"
                raise self.damaged(f"{name} {fault if name in found else 'is missing'}")

    def warn_of_requirements(self) -> None:
        """MLflow would ask a public index for alsweep, where that name may be anybody's."""
        file = self.path / "requirements.txt"
        if file.is_file() and re.search(rb"^alsweep\s*==", file.read_bytes(), re.MULTILINE):
            command = shlex.join(["alsweep", "save", str(self.path), "-o", str(self.path)])
            log.warning(
                "Warning: %s asks a package index for alsweep, which is not published there. "
                "Before you serve this model, run: %s --overwrite",
                file,
                command,
            )

    def damaged(self, how: str) -> InputError:
        return InputError(f"The model in {self.path} is damaged: {how}. Copy or save it again.")

    def check_vacant(self, *, overwrite: bool) -> None:
        if self.exists():
            if not overwrite:
                raise InputError(
                    f"{self.path} holds a model. Name another folder, or add --overwrite."
                )
        elif self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self.path} exists and is no saved model. Name a new folder.")

    @contextmanager
    def draft(self, *, overwrite: bool) -> Iterator["ModelFolder"]:
        """A folder to write in, which takes this one's place unless something is raised."""
        target = self.path.resolve()
        for sibling in target.parent.iterdir() if target.parent.is_dir() else ():
            was_killed = (sibling / "saving").exists() and not is_held(sibling / "saving")
            if sibling.name.startswith(f".{target.name}.") and was_killed:
                shutil.rmtree(sibling, ignore_errors=True)
        scratch = scratch_name(target)
        try:
            with lock(scratch / "saving"):
                yield (draft := ModelFolder(scratch / "new"))
                draft._make_durable()
                self.check_vacant(overwrite=overwrite)
                if self.exists():
                    target.rename(scratch / "old")
                draft.path.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _make_durable(self) -> None:
        """Flush the files to disk, with the usual permissions: safetensors sets its own."""
        for path in filter(Path.is_file, self.path.rglob("*")):
            shutil.copymode(self.manifest, path)
            with path.open("rb") as file:
                os.fsync(file.fileno())

    def _sums(self) -> dict[str, str]:
        """The card and MLflow's files are left out, since people and MLflow edit them."""
        sums = {}
        for path in sorted(filter(Path.is_file, self.parts.rglob("[!.]*"))):
            with path.open("rb") as file:
                name = path.relative_to(self.path).as_posix()
                sums[name] = hashlib.file_digest(file, "sha256").hexdigest()
        return sums
