"""The files of one run, which are its only record."""

import json
import os
import pickle
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from alsweep.storage.migrations.runs import CONFIG_LAYOUT, upgraded_config, upgraded_summary
from alsweep.storage.records import FORMAT, Episode, Identity, Summary
from alsweep.utils.errors import InputError
from alsweep.utils.files import is_held, lock, read_json, write_atomically, write_json

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


@dataclass(frozen=True)
class RunFolder:
    """A run's folder. It gets a config when the run is planned, and a summary when it starts."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def sweep(self) -> Path:
        return self.path.parent

    @property
    def log(self) -> Path:
        return self.path / "run.log"

    @property
    def journal(self) -> Path:
        return self.path / "episodes.jsonl"

    @property
    def job(self) -> Path:
        """Says who is to carry the run out, from its launch until it ends."""
        return self.path / ".job.json"

    def config(self) -> dict[str, Any]:
        file = self.path / "config.yaml"
        try:
            config = pickle.loads(_parsed(file.read_bytes()))
        except (FileNotFoundError, yaml.YAMLError):
            config = None
        if not isinstance(config, dict) or "identity" not in config:
            raise InputError(
                f"{file} is missing or damaged. Repeat the sweep's command to mend it."
            )
        return upgraded_config(config)

    def has_config(self) -> bool:
        try:
            return bool(self.config())
        except InputError:
            return False

    def identity(self) -> Identity:
        return self.config()["identity"]

    def summary(self) -> Summary | None:
        summary = read_json(self.path / "summary.json")
        if summary is not None and summary["format"] > FORMAT:
            raise InputError(f"{self.path} was written by a newer alsweep. Upgrade to open it.")
        return summary and upgraded_summary(summary)

    def episodes(self) -> list[Episode]:
        """Every whole line. One that a crash or a full disk tore is not part of the record."""
        episodes = []
        for number, line in enumerate(self._whole_lines().splitlines(), start=1):
            try:
                episodes.append(json.loads(line))
            except ValueError:
                raise InputError(
                    f"{self.journal}, line {number} is damaged. "
                    "Delete that line and those after it, and repeat the sweep's command."
                ) from None
        return episodes

    def episode_count(self) -> int:
        return self._whole_lines().count(b"\n")

    def write_config(self, config: dict[str, Any]) -> None:
        text = yaml.dump(
            config | {"layout": CONFIG_LAYOUT}, Dumper=_Dumper, sort_keys=False, allow_unicode=True
        )
        write_atomically(self.path / "config.yaml", text)

    def write_summary(self, summary: Summary) -> None:
        write_json(self.path / "summary.json", summary)

    def append(self, episode: Episode) -> None:
        with self.journal.open("ab") as file:
            file.truncate(len(self._whole_lines()))
            file.write(json.dumps(episode, allow_nan=False).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def attempts(self) -> list[int]:
        """When each attempt at the run began: those that were cleared, and then the present one."""
        cleared, summary = read_json(self.path / ".cleared.json") or [], self.summary()
        return [*cleared, summary["created"]] if summary else cleared

    def clear(self) -> None:
        write_json(self.path / ".cleared.json", self.attempts())
        for name in ("summary.json", "episodes.jsonl", "run.log"):
            (self.path / name).unlink(missing_ok=True)

    def lock(self, timeout: float = -1) -> FileLock:
        """Held by the one process that works on the run."""
        return lock(self.path / ".lock", timeout)

    def is_locked(self) -> bool:
        return is_held(self.path / ".lock")

    def _whole_lines(self) -> bytes:
        try:
            content = self.journal.read_bytes()
        except FileNotFoundError:
            return b""
        lines = content[: content.rfind(b"\n") + 1]
        # A power cut can leave a last line that has its end but not all that comes before it.
        last = lines[lines.rfind(b"\n", 0, -1) + 1 :]
        return lines if last.endswith(b"}\n") and b"\0" not in last else lines.removesuffix(last)


def find_runs(sweep: Path) -> list[RunFolder]:
    """The runs in a sweep's folder; a run's own folder gives that run."""
    if (sweep / "config.yaml").is_file() and (sweep / "episodes.jsonl").is_file():
        return [RunFolder(sweep)]
    return [RunFolder(file.parent) for file in sorted(sweep.glob("[!.]*/config.yaml"))]


@lru_cache(maxsize=10_000)
def _parsed(text: bytes) -> bytes:
    """YAML is slow, and a command reads each config often. Pickled, so that each gets a copy."""
    return pickle.dumps(yaml.load(text, Loader=_Loader))
